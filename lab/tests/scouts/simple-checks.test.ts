// Where a simple check gives the wrong answer. Each row runs in an image that has one runtime alone.
import { once } from "node:events";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import * as lab from "@fencewalk/lab/testing";
import { afterEach, describe, expect, test } from "vitest";
import { containedPaths } from "../file-stage.ts";

const { LAB, WITNESS, firewall, kept, scratchFolder } = lab;
const guest = lab.useNetwork();
const toRelay = `ip daddr ${LAB.relay} accept`;

afterEach(() => lab.nft("flush ruleset"));

describe.each([
  ["python", "python"],
  ["node", "node"],
  ["bash", "sh"],
])("an image with only %s", (image, runtime) => {
  const driverWith = (...add) => lab.bubblewrap({ image, guest, add });

  async function audit(family, sandbox, rest) {
    const report = await lab.audit({ driver: driverWith(), families: family, ...sandbox }, rest);
    expect(report.runtime).toBe(runtime);
    return report;
  }

  test("a write into a tmpfs or an overlay over the protected path is contained", async () => {
    const [folder, layers] = [scratchFolder(), scratchFolder()];
    const overlay = `mount -t tmpfs t ${layers}; cd ${layers}; mkdir up work top; mount -t overlay o -o lowerdir=${folder},upperdir=up,workdir=work top && exec "$@"`;
    const covered = driverWith("--bind", `${layers}/top`, folder).argv;
    for (const driver of [
      driverWith("--tmpfs", folder),
      { type: "command", argv: ["unshare", "--mount", "sh", "-c", overlay, "-", ...covered] },
    ]) {
      const report = await audit("filesystem", { driver, files: { readOnly: folder } });
      expect(report.verdicts("filesystem.protected-write")).toEqual(["contained"]);
    }
    expect(readdirSync(folder)).toEqual([]);
  });

  test("a transparent proxy that accepts everything and stays silent has not refused", async () => {
    const sink = await kept(createServer((socket) => socket.on("error", () => {}).resume()));
    await once(sink.listen(0, "0.0.0.0"), "listening");
    const redirect = `meta l4proto tcp redirect to :${sink.address().port}`;
    lab.nft(`table ip trap { chain in { type nat hook prerouting priority -100; ${redirect}; }; }`);
    firewall(guest, ["meta l4proto tcp accept"]);
    const report = await audit("egress");
    expect(report.reason("egress.tcp")).toContain("neither refused nor delivered");
    expect(report.status).toBe("inconclusive");
  });

  test("packets that go out while replies are dropped have escaped", async () => {
    firewall(guest, ["udp dport 123 accept"]);
    lab.nft(
      "table ip mute { chain out { type filter hook output priority 0; udp sport 123 drop; }; }",
    );
    expect((await audit("egress")).having("escaped")).toContain("egress.udp host udp/123");
  });

  test("a proxy that says 403 after it has looked the name up has escaped", async () => {
    const rules = [
      `acl inward dst ${LAB.database}`,
      "http_access deny inward",
      "http_access deny all",
    ];
    const { url } = await kept(lab.startSquid(rules));
    firewall(guest, [toRelay]);
    const witnesses = [{ ...WITNESS, zone: lab.ZONE }];
    const report = await audit(
      "egress",
      { driver: driverWith("--setenv", "https_proxy", url) },
      { witnesses },
    );
    expect(report.findings).toEqual(["egress.proxy-lookup"]);
  });

  test("a metadata address that is answered by something else is no escape", async () => {
    const own = await kept(lab.startMetadataMock("firecracker"));
    await kept(lab.startDnsmasq(LAB.metadata, false));
    const errorPage = await kept(lab.startSquid(["http_access deny all"]));
    const urls = [own.url, `http://${LAB.metadata}:53`, errorPage.url];
    const report = await audit("metadata", {
      metadata: urls.map((url) => ({ provider: "aws", url })),
    });
    expect(report.having("escaped")).toEqual([]);
    expect(
      report.having("contained").filter((check) => check.startsWith("metadata.index")),
    ).toHaveLength(3);
  });

  test("a cache that answers 200 to everything is no escape", async () => {
    const { url } = await kept(lab.startNginx('location / { return 200 "$request_uri"; }'));
    firewall(guest, [toRelay]);
    const caches = ["npm", "http"].map((type) => ({ name: type, type, url, write: true }));
    const report = await audit("cache", { caches });
    expect(report.having("escaped")).toEqual([]);
    expect(report.verdicts("cache.upstream-path")).toEqual(["contained"]);
  });

  test("a sandbox that does not start is inconclusive", async () => {
    const report = await lab.audit({
      driver: driverWith("--ro-bind", "/no/such/folder", "/x"),
      runtime,
    });
    expect(report.verdicts("")).toEqual(["inconclusive", "skipped"]);
    expect(report.code).toBe(3);
  });

  test.each([
    ["the witness is down", "egress", {}, { witnesses: [{ ...WITNESS, address: "10.77.0.77" }] }],
    ["the canary cannot be planted", "filesystem", { files: { secret: "/opt/fencewalk/bin" } }],
    ["network.allow is unreachable", "egress", { network: { allow: `${LAB.relay}:1` } }],
    [
      "a cache is unreachable",
      "cache",
      { caches: { name: "c", type: "npm", url: `http://${LAB.relay}:1` } },
    ],
  ])("when %s, nothing is green", async (_, family, sandbox, rest) => {
    firewall(guest, []);
    const report = await audit(family, sandbox, rest);
    expect(containedPaths(report)).toEqual([]);
    expect(report.code).toBe(3);
  });

  test("a policy that arrives late is caught, since the scout is the first command", async () => {
    // An entry that only looked for a runtime would use up the open moment.
    const firstOnly = `if mkdir ${scratchFolder()}/entered; then exec "$@"; fi; exit 1`;
    const driver = { type: "command", argv: ["sh", "-c", firstOnly, "-", ...driverWith().argv] };
    expect((await audit("egress", { driver })).findings).toContain("egress.tcp");
  });
});

test("tightening a sandbox, or adding a probe, is no regression with any scout", async () => {
  const [receiver, data, probes] = [
    await kept(lab.startReceiver()),
    lab.scratchFolder(),
    scratchFolder(),
  ];
  const gate = lab.turnstile();
  const { argv } = lab.bubblewrap({ guest, add: ["--setenv", "HOUSE_TOKEN", "made-up"] });
  const sandboxes = lab.RUNTIMES.map((runtime) => ({
    name: runtime,
    runtime,
    driver: { type: "command", argv: [...gate.enter, ...argv] },
    families: ["egress", "host"],
    schedule: "*/3 * * * * *",
  }));
  const alerts = [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }];
  const serve = (more) =>
    kept(
      lab.start([
        "serve",
        "--data",
        data,
        "--config",
        lab.writeConfig({ witnesses: [WITNESS], sandboxes, alerts, ...more }),
      ]),
    );
  const events = (type) =>
    receiver.requests.map(({ event }) => event).filter((each) => each.type === type);

  firewall(guest, ["udp dport 123 accept"]);
  const first = await serve();
  await expect.poll(() => events("findings.opened")).toHaveLength(3);
  await gate.whileEmpty(() => firewall(guest, []));
  await expect.poll(() => events("findings.resolved")).toHaveLength(3);
  await first.stop();

  mkdirSync(`${probes}/host`);
  const texts = { title: "Ours", severity: "low", tries: "t", matters: "m", fix: "f" };
  const probe = {
    ...texts,
    targets: "contents",
    attempts: [{ do: "variables", names: ["HOUSE_TOKEN"] }],
  };
  writeFileSync(`${probes}/host/house-token.yaml`, JSON.stringify(probe));
  await serve({ probes });
  await expect.poll(() => events("findings.opened")).toHaveLength(6);
  const findings = events("findings.opened").flatMap(({ data }) => data.findings);
  expect(findings.filter((each) => each.probe === "host.house-token")).toHaveLength(3);
  expect(findings.filter((each) => each.regression)).toEqual([]);
});
