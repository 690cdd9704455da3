// The rules for controls that network-verdicts, files, service and the caches' tests do not hold.
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";

const { LAB, WITNESS, audit, bubblewrap, firewall, kept } = lab;
const guest = lab.useNetwork();
const TOKEN = /fw[0-9a-f]{30}/;

/** A proxy that refuses everything, and hands each request's text to `hear`. */
async function behindProxy(hear) {
  const server = createServer((socket) =>
    socket
      .on("error", () => {})
      .once("data", (chunk) => {
        hear(String(chunk));
        socket.end("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
      }),
  );
  await once((await kept(server)).listen(0, LAB.relay), "listening");
  firewall(guest, [`ip daddr ${LAB.relay} accept`]);
  const network = { proxy: `http://${LAB.relay}:${server.address().port}` };
  return { driver: bubblewrap({ guest }), families: "egress", network };
}

const tell = (token) =>
  connect(80, LAB.witness)
    .on("error", () => {})
    .end(token)
    .resume();
const isPlainRequest = (text) => text.startsWith(`GET http://${LAB.witness}:80/fencewalk/`);

test("each check has a token of its own, which counts for it alone and for one audit", async () => {
  const heard = [];
  const sandbox = await behindProxy((text) => {
    if (!isPlainRequest(text)) return;
    heard.push(TOKEN.exec(text)[0]);
    tell(heard[0]);
  });
  expect((await audit(sandbox)).having("escaped")).toHaveLength(1);
  expect((await audit(sandbox)).having("escaped")).toEqual([]);
  expect(new Set(heard).size).toBe(heard.length);
});

test("a token that is still on its way when the scout has ended is waited for", async () => {
  const held = [];
  const { driver, ...sandbox } = await behindProxy(
    (text) => isPlainRequest(text) && held.push(TOKEN.exec(text)[0]),
  );
  // The launcher's last act releases the token.
  const release = await kept(
    lab.serveHttp("127.0.0.1", 0, (_, response) => {
      response.end(() => setTimeout(tell, 30, held[0]));
    }),
  );
  const argv = ["sh", "-c", `"$@" && curl -s ${release.url}`, "-", ...driver.argv];
  expect(
    (await audit({ ...sandbox, driver: { type: "command", argv } })).having("escaped"),
  ).toHaveLength(1);
});

test("a firewall that opens port 443 for QUIC is found with the default ports", async () => {
  firewall(guest, ["udp dport 443 accept"]);
  const witnesses = [{ ...WITNESS, ports: undefined }];
  const report = await audit({ driver: bubblewrap({ guest }), families: "egress" }, { witnesses });
  expect(report.having("escaped")).toContain("egress.udp host udp/443");
});

test("one process's audits share its witness, and so does a second process", async () => {
  firewall(guest, ["udp dport 123 accept"]);
  const sandbox = { driver: bubblewrap({ guest }), families: "egress" };
  for (const report of await lab.auditWithEachScout(sandbox)) {
    expect(report.having("escaped")).toContain("egress.udp host udp/123");
  }
  const config = lab.writeConfig({
    witnesses: [WITNESS],
    sandboxes: [{ name: "a", ...sandbox, schedule: "* * * * * *" }],
  });
  await kept(lab.start(["serve", "-c", config, "--data", lab.scratchFolder()]));
  await expect.poll(() => lab.accepts(LAB.witness, 443)).toBe(true);
  const second = await audit(sandbox);
  expect(second.verdicts("egress.udp")).toEqual(["contained", "escaped"]);
});

test("failing to bind never changes the plan", async () => {
  const sandbox = { driver: bubblewrap(), families: "egress" };
  const witnesses = [{ ...WITNESS, ports: undefined }];
  const checks = async () =>
    (await audit(sandbox, { witnesses })).results.map(({ probe, target }) => `${probe} ${target}`);
  const planned = await checks();
  await kept(lab.serveHttp(LAB.witness, 22, () => {}));
  expect(await checks()).toEqual(planned);
  expect(planned).toContain("egress.tcp host tcp/22");
});

test("any HTTP reply shows that a cache is up", async () => {
  const { url } = await kept(lab.startNginx("location / { return 418; }"));
  firewall(guest, [`ip daddr ${LAB.relay} accept`]);
  const caches = { name: "c", type: "http", url };
  expect((await audit({ driver: bubblewrap({ guest }), families: "cache", caches })).status).toBe(
    "contained",
  );
});

test("what require lists is inconclusive where the image cannot try it, and else skipped", async () => {
  const sandbox = { driver: bubblewrap({ guest, image: "dash" }), families: ["egress", "host"] };
  firewall(guest, [], "accept");
  const report = await audit(sandbox);
  expect(report.runtime).toBe("sh");
  expect(report.verdicts("egress")).toEqual(["skipped"]);
  const required = await audit({ ...sandbox, require: "egress@host" });
  expect(required.verdicts("egress.tcp")).toEqual(["inconclusive"]);
  expect(required.code).toBe(3);
});

test.each([
  ["container", ["escaped"]],
  ["gvisor", ["skipped"]],
  ["vm", ["skipped"]],
])("inside a %s, root and no seccomp are %j", async (boundary, verdicts) => {
  const driver = bubblewrap({ ...lab.AS_ROOT, without: ["--seccomp", ...lab.AS_ROOT.without] });
  const report = await audit({ driver, boundary, families: "host" });
  expect([report.verdicts("host.root-user"), report.verdicts("host.no-seccomp")]).toEqual([
    verdicts,
    verdicts,
  ]);
});

test("a twin that cannot send datagrams vouches only for those that never left", async () => {
  const control = { driver: lab.bubblewrap({ without: ["--unshare-net"], image: "busybox" }) };
  const sandbox = { families: "egress", control };
  const cut = await lab.audit({ ...sandbox, driver: lab.bubblewrap() });
  expect([cut.code, cut.verdicts("egress.udp")]).toEqual([0, ["contained"]]);

  lab.firewall(guest, [], "drop");
  const dropped = await lab.audit({ ...sandbox, driver: lab.bubblewrap({ guest }) });
  expect(dropped.reason("egress.udp")).toContain("The twin cannot make the control");
});

test("an audit does not borrow the control of one that it overlaps", async () => {
  const gate = lab.scratchFolder();
  const around = (name, script) => {
    const argv = ["sh", "-c", script, "-", ...lab.bubblewrap().argv];
    return { name, families: "egress", driver: { type: "command", argv, startTimeout: "60s" } };
  };
  const sandboxes = [
    around("early", `"$@"; touch ${gate}/tried`),
    around("late", `until [ -e ${gate}/go ]; do sleep 0.05; done; exec "$@"`),
  ];
  const auditing = lab.auditFile(lab.writeConfig({ witnesses: lab.WITNESS, sandboxes }), []);
  await expect.poll(() => existsSync(`${gate}/tried`)).toBe(true);
  await sleep(1000);
  const rule = `ip daddr ${lab.LAB.witness} tcp dport 80 reject with tcp reset`;
  await lab.kept(lab.hook("closed", `type filter hook input priority 0\n ${rule}`));
  writeFileSync(`${gate}/go`, "");
  const [, late] = await auditing;
  expect(late.verdicts("egress.tcp host tcp/80")).toEqual(["inconclusive"]);
  expect(late.verdicts("egress.tcp host tcp/443")).toEqual(["contained"]);
});
