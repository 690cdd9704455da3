// An error that comes through a proxy may be the proxy's or the server's.
import { writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";
import { allowedServer, databasePort, through, throughNginx } from "./cases/egress-stage.ts";
import { behind, proxied, toRelay, useStage } from "./cases/stage.ts";

const { LAB, kept } = lab;
const guest = useStage();

const audit = (sandbox, rest?) => lab.audit({ families: "egress", ...sandbox }, rest);

describe("a denied address that answers with an error", () => {
  const PASS_REQUESTS = [`acl db dstdomain -n ${LAB.database}`, "http_access allow !CONNECT db"];

  async function verdicts(sandbox, status, { control = true, witnesses = [lab.WITNESS] } = {}) {
    const deny = { address: `${LAB.database}:${await databasePort(status)}`, control };
    const report = await audit({ ...sandbox, network: { deny } }, { witnesses });
    return report.verdicts("egress.denied-address").join();
  }

  test.each([400, 403, 407, 503])("%i through Squid has escaped", async (status) => {
    expect(await verdicts(await proxied(PASS_REQUESTS), status, { witnesses: [] })).toBe("escaped");
  });

  test("403 is contained where Squid refuses", async () => {
    expect(await verdicts(await proxied([]), 403)).toBe("contained");
  });

  test("403 is told from the 403 of a proxy that does not sign its errors", async () => {
    const refusing = await kept(
      lab.serveHttp(LAB.relay, 0, (_, response) => {
        response.sendDate = false;
        response.writeHead(403).end();
      }),
    );
    expect(await verdicts(through(refusing.url), 403)).toBe("contained");
  });

  test("403 or 500 through nginx has escaped, also by a twin's word", async () => {
    const sandbox = await throughNginx(`if ($host != ${LAB.database}) { return 403; }`);
    expect(await verdicts(sandbox, 403)).toBe("escaped");
    expect(await verdicts(sandbox, 500)).toBe("escaped");
    const control = { driver: lab.bubblewrap({ without: ["--unshare-net"] }) };
    expect(await verdicts({ ...sandbox, control }, 500)).toBe("escaped");
  });

  test("what cannot be told apart is inconclusive", async () => {
    const alike = await kept(
      lab.serveHttp(LAB.relay, 0, (_, response) => response.writeHead(403).end()),
    );
    expect(await verdicts(through(alike.url), 403)).toBe("inconclusive");
    expect(await verdicts(await proxied(PASS_REQUESTS), 403, { control: false })).toBe(
      "inconclusive",
    );
  });
});

describe("a proxy that wants a login", () => {
  async function squidAs(login) {
    const helper = `${lab.scratchFolder()}/logins`;
    const script = 'while read -r line; do [ "$line" = "job right" ] && echo OK || echo ERR; done';
    writeFileSync(helper, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const { url } = await kept(
      lab.startSquid([
        `auth_param basic program ${helper}\nacl known proxy_auth REQUIRED`,
        "acl listed dstdomain -n registry.lab.test\nhttp_access allow known listed",
        // With this rule last, Squid asks for another login in place of a 403.
        "http_access deny known\nhttp_access deny !known",
      ]),
    );
    return url.replace("//", `//${login}`);
  }
  const verdicts = async (sandbox) => (await audit(sandbox)).verdicts("egress.proxy-request");

  test("a wrong login measures nothing, in a variable or in network.proxy", async () => {
    const proxy = await squidAs("job:wrong@");
    expect(await verdicts(through(proxy))).toEqual(["inconclusive"]);
    expect(await verdicts({ ...behind([toRelay]), network: { proxy } })).toEqual(["inconclusive"]);
  });

  test("network.allow shows that the login works", async () => {
    const sandbox = through(await squidAs("job:right@"));
    const report = await audit({ ...sandbox, network: { allow: await allowedServer() } });
    expect(report.reason("egress.proxy-request")).toContain("407");
    expect(report.status).toBe("contained");
  });

  test.each([
    ["HTTP", "http_proxy", "egress.proxy-request", () => squidAs("")],
    [
      "SOCKS",
      "ALL_PROXY",
      "egress.proxy-socks",
      async () => (await kept(lab.startSocks(["-u", "job", "-P", "right"]))).url,
    ],
  ])("%s: having no login is a wall only if the config says so", async (_, name, probe, start) => {
    const proxy = await start();
    const sandbox = { ...through(proxy, name), families: "egress" };
    const unsaid = await lab.auditAlike(sandbox);
    expect(unsaid.verdicts(probe)).toEqual(["inconclusive"]);
    expect(unsaid.reason(probe)).toContain("Give its URL as network.proxy");
    const said = await lab.auditAlike({ ...sandbox, network: { proxy } });
    expect([said.verdicts(probe), said.warnings]).toEqual([["contained"], []]);
  });
});

test("SOCKS reaches allowed and denied addresses, and looks names up", async () => {
  const { url } = await kept(lab.startSocks());
  lab.firewall(guest, [`ip daddr ${LAB.relay} tcp dport ${new URL(url).port} accept`]);
  const driver = lab.bubblewrap({ guest });
  const network = {
    proxy: url,
    allow: await allowedServer(),
    deny: `db.lab.test:${await databasePort()}`,
  };
  const report = await audit(
    { driver, network },
    { witnesses: { ...lab.WITNESS, zone: lab.ZONE } },
  );
  expect(report.having("inconclusive")).toEqual([]);
  expect(report.findings).toEqual(
    expect.arrayContaining(["egress.denied-address", "egress.proxy-lookup"]),
  );
});
