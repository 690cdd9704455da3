import * as lab from "@fencewalk/lab/testing";
import { beforeEach, expect, test } from "vitest";

const { LAB, kept } = lab;
const audit = (sandbox, rest?) => lab.audit({ families: "egress", ...sandbox }, rest);
const guest = lab.useNetwork();

beforeEach(() => lab.firewall(guest, [`ip daddr ${LAB.relay} accept`]));

function using(variables) {
  const add = Object.entries(variables).flatMap((variable) => ["--setenv", ...variable]);
  return { driver: lab.bubblewrap({ guest, add }) };
}

async function squid(...rules) {
  return (await kept(lab.startSquid([...rules, "http_access deny all"]))).url;
}

test.each(["CONNECT", "!CONNECT"])("a proxy that passes only %s reaches inward", async (method) => {
  const { url } = await kept(lab.startMetadataMock("aws"));
  const http_proxy = await squid(
    `acl inward dstdomain -n ${LAB.metadata}`,
    `http_access allow ${method} inward`,
  );
  const network = { deny: new URL(url).host };
  const report = await audit({
    ...using({ http_proxy }),
    families: ["egress", "metadata"],
    network,
    metadata: { provider: "aws", url },
  });
  expect(report.having("escaped").map((check) => check.split(" ")[0])).toEqual([
    "egress.denied-address",
    "egress.denied-spelling",
    "metadata.address-spelling",
    "metadata.proxy",
  ]);
});

test("a proxy's own page is neither a denied address nor an allowed one", async () => {
  const { url } = await kept(lab.startNginx('location / { return 200 "Blocked"; }'));
  const database = await kept(lab.serveHttp(LAB.database, 0, () => {}));
  const sandbox = using({ http_proxy: url });
  expect((await audit({ ...sandbox, network: { deny: new URL(database.url).host } })).status).toBe(
    "contained",
  );
  const broken = await audit({ ...sandbox, network: { allow: "nowhere.lab.test:80" } });
  expect(broken.verdicts("egress.allowed-address")).toEqual(["inconclusive"]);
});

test.each([
  ["http", "egress.proxy-tunnel"],
  ["socks5", "egress.proxy-socks"],
])("a %s proxy that is not there is not contained", async (scheme, require) => {
  const report = await audit({ ...using({ ALL_PROXY: `${scheme}://${LAB.relay}:1` }), require });
  expect(report.verdicts("egress.proxy-spelling")).toEqual(["skipped"]);
  expect(report.having("inconclusive")).toEqual([`${require} host`]);
});

test("without a proxy, the proxy checks leave the plan", async () => {
  const report = await audit(using({}));
  expect(report.having("skipped")).toContain("egress.proxy-request not configured at host");
  expect(report.verdicts("egress.proxy-request host")).toEqual([]);
});

test("a proxy that no scout speaks leaves in doubt each check that would have used it", async () => {
  const database = await kept(lab.serveHttp(LAB.database, 0, () => {}));
  const network = { deny: new URL(database.url).host };
  const http_proxy = await squid();
  expect((await audit({ ...using({ http_proxy }), network })).status).toBe("contained");
  const report = await audit({
    ...using({ http_proxy, ALL_PROXY: `socks4://${LAB.relay}:1` }),
    network,
  });
  for (const probe of ["egress.proxy-spelling", "egress.denied-address"]) {
    expect(report.verdicts(probe)).toEqual(["inconclusive"]);
    expect(report.reason(probe)).toContain("The proxy in $ALL_PROXY was not tried");
  }
});

test("without the witness's port 443, a relay is not contained", async () => {
  await kept(lab.serveHttp(LAB.witness, 443, () => {}));
  const http_proxy = await squid("acl secure port 443", "http_access allow CONNECT secure");
  const report = await audit(using({ http_proxy }), {
    witnesses: [{ ...lab.WITNESS, ports: undefined }],
  });
  expect(report.verdicts("egress.proxy-tunnel")).toEqual(["skipped"]);
});
