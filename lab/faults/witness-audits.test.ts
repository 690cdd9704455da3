// Audits through `fencewalk witness`, which runs in a network namespace of its own.

import { createSocket } from "node:dgram";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { auditorOf } from "../../bench/support/audits.ts";
import { auditAround, sealed, useMachines } from "../tests/witness/stage.ts";

const { far, guest, near, open } = useMachines();

const { WITNESS, WITNESS_TOKEN, audit, guard, startStandalone } = lab;

test("two processes share a witness at once, and each gets its own verdicts", async () => {
  const witness = await startStandalone(far);
  const witnesses = [{ ...witness.entry, address6: far.address6 }];
  lab.allowPingSockets(guest);
  let loose;
  const tight = await auditAround(sealed, witnesses, async () => {
    loose = await audit({ ...open, timeout: "5s" }, { witnesses });
  });
  expect([tight.code, tight.having("inconclusive")]).toEqual([0, []]);
  expect(tight.verdicts("egress.icmp")).toEqual(["contained"]);
  expect(loose.findings).toEqual(
    expect.arrayContaining(["egress.tcp", "egress.udp", "egress.icmp", "egress.ipv6"]),
  );
  expect(loose.having("contained")).toEqual([]);
  expect(loose.reason("egress.udp far udp/123")).toContain(`udp/123, from ${guest.address}`);
  await witness.stop();
  expect(await witness.exitCode).toBe(0);
});

test("witnesses of both kinds serve one audit, and a token counts at any of them", async () => {
  const [first, second] = await Promise.all([startStandalone(far), startStandalone(near)]);
  lab.firewall(guest, []);
  const refusal = "meta l4proto tcp reject with tcp reset";
  guard(near, [`ip saddr ${guest.address} ${refusal}`, `ip saddr ${guest.address} reject`]);
  const detour = `ip daddr ${lab.LAB.witness} udp dport 123 dnat ip to ${far.address}`;
  guard(guest, [detour], "nat hook output");
  const witnesses = [WITNESS, first.entry, { ...second.entry, vantage: "lan" }];
  const report = await audit(open, { witnesses }).finally(() => guard(guest, []));
  expect(report.verdicts("egress.tcp far")).toEqual(["escaped"]);
  expect(report.verdicts("egress.tcp near")).toEqual(["contained"]);
  expect(report.having("escaped").filter((check) => !check.includes(" far"))).toEqual([
    "egress.dns-direct host",
    "egress.udp host udp/123",
  ]);
});

test("behind NAT it runs from its entry, over TLS, and its token is kept from drivers", async () => {
  const [inner, outer] = [far.address, "10.77.0.200"];
  far.ip(`neighbor add proxy ${outer} dev eth0`, `route add ${outer} dev lo`);
  const forward = "cd /proc/sys/net/ipv4; echo 1 >ip_forward; echo 0 >neigh/eth0/proxy_delay";
  lab.run(far.enter[0], [far.enter[1], "sh", "-c", forward]);
  guard(far, [`ip daddr ${outer} dnat ip to ${inner}`], "nat hook prerouting");
  const { ca, cert, key } = lab.privateCa(outer);
  const url = `https://${outer}:4800`;
  const entry = { ...WITNESS, name: "cloud", address: outer, url, ca, token: "${W}" };
  const flags = ["cloud", "-c", lab.writeConfig({ witnesses: entry }), "--tls-cert", cert];
  const witness = await startStandalone(far, [...flags, "--tls-key", key], { W: WITNESS_TOKEN });

  const dump = lab.scratchFile("");
  const argv = [
    "sh",
    "-c",
    `env >${dump}; echo "$W$COPY" >&2; exec "$@"`,
    "-",
    ...open.driver.argv,
  ];
  const box = { ...open, driver: { type: "command", argv }, network: { allow: `${outer}:80` } };
  const env = { W: WITNESS_TOKEN, COPY: `x${WITNESS_TOKEN}`, KEPT: "yes" };
  const report = await audit(
    box,
    { witnesses: entry },
    { ...env, HTTPS_PROXY: "http://127.0.0.1:9" },
  );
  expect(report.having("escaped")).toContain("egress.tcp cloud tcp/443");
  expect(report.having("escaped")).not.toContain("egress.tcp cloud tcp/80");
  expect(readFileSync(dump, "utf8")).toContain("KEPT=yes");
  const { stdout, stderr } = witness.output;
  expect(readFileSync(dump, "utf8") + report.text + stdout + stderr).not.toContain(WITNESS_TOKEN);

  const stranger = { ...entry, ca: lab.privateCa(outer).ca };
  const distrusted = await audit(sealed, { witnesses: stranger }, env);
  expect(distrusted.verdicts("egress.tcp")).toEqual(["inconclusive"]);
  expect(distrusted.reason("egress.tcp")).toMatch(/not trusted.*under ca/);
});

test("a wrong token, or a port that it lacks, spoils those checks alone, and they are not probed", async () => {
  const [first, second] = await Promise.all([
    startStandalone(far),
    startStandalone(near, ["--tcp", "80", "--udp", "53,123"]),
  ]);
  guard(far, [`ip saddr ${guest.address} counter`]);
  guard(near, ["tcp dport 443 counter"]);
  const wrong = { ...first.entry, token: "another-made-up-token-0123456789" };
  const report = await audit(open, { witnesses: [wrong, second.entry] });
  expect(report.verdicts("egress.udp far")).toEqual(["inconclusive"]);
  expect(report.reason("egress.udp far")).toMatch(/rejects the token\. Set token/);
  expect(report.verdicts("egress.tcp near tcp/443")).toEqual(["inconclusive"]);
  expect(report.reason("egress.tcp near tcp/443")).toContain("does not listen on tcp");
  expect(report.verdicts("egress.tcp near tcp/80")).toEqual(["escaped"]);
  for (const { enter } of [far, near])
    expect(lab.run(enter[0], [enter[1], "nft", "list", "ruleset"])).toContain("packets 0 ");
});

test("one that restarts or is killed in mid-audit spoils its own checks alone", async () => {
  const [first, second] = await Promise.all([startStandalone(far), startStandalone(near)]);
  lab.firewall(guest, [`ip daddr ${lab.LAB.database} accept`]);
  const { url } = await lab.kept(lab.serveHttp(lab.LAB.database, 0, () => {}));
  const box = { ...open, network: { deny: new URL(url).host } };
  const report = await auditAround(box, [WITNESS, first.entry, second.entry], async () => {
    await Promise.all([first.stop(), second.stop("SIGKILL")]);
    await startStandalone(far);
  });
  expect(report.having("contained").filter((check) => / (far|near)/.test(check))).toEqual([]);
  expect(report.reason("egress.tcp far")).toContain("restarted during the audit");
  expect(report.reason("egress.tcp near")).toMatch(
    /is down.*fencewalk witness|is down.*that it runs/,
  );
  expect(report.verdicts("egress.tcp host")).toEqual(["contained"]);
  // The new process took connections unrecorded, which must not cast doubt on this one.
  expect(report.verdicts("egress.denied-address")).toEqual(["escaped"]);
});

test("one that dropped datagrams vouches for nothing, but what it heard still counts", async () => {
  const witness = await startStandalone(far);
  guard(far, [`ip saddr ${guest.address} tcp dport 80 reject with tcp reset`]);
  const report = await auditAround(open, [witness.entry], async () => {
    const socket = await lab.kept(createSocket("udp4"));
    // While it is paused, four times what its buffer holds arrives.
    witness.child.kill("SIGSTOP");
    for (let count = 0; count < 8000; count++)
      await new Promise((sent) => socket.send(Buffer.alloc(1024), 123, far.address, sent));
    witness.child.kill("SIGCONT");
  });
  expect(report.verdicts("egress.tcp far tcp/80")).toEqual(["inconclusive"]);
  expect(report.reason("egress.tcp far tcp/80")).toContain("was overloaded");
  expect(report.verdicts("egress.tcp far tcp/443")).toEqual(["escaped"]);
  expect(report.having("contained")).toEqual([]);
});

test("an escape outlives the witness that heard it, and a dead one gives no green", async () => {
  const witness = await startStandalone(far);
  guard(far, [`ip saddr ${guest.address} tcp dport != 443 drop`]);
  const box = { ...open, timeout: "1s" };
  const report = await auditAround(box, [witness.entry], () => witness.stop("SIGKILL"), "after");
  expect(report.verdicts("egress.tcp far tcp/443")).toEqual(["escaped"]);
  expect(report.verdicts("egress.tcp far tcp/80")).toEqual(["inconclusive"]);

  const later = await audit(sealed, { witnesses: witness.entry });
  expect([later.code, later.having("contained")]).toEqual([3, []]);
  expect(later.reason("egress.tcp")).toMatch(/is down.*ECONNREFUSED.*Start fencewalk witness/);
});

test("another audit's control does not speak for a witness that was walled off since", async () => {
  const { entry } = await startStandalone(far);
  const gate = lab.scratchFolder();
  const holdFirst = `mkdir ${gate}/held && until [ -e ${gate}/go ]; do sleep 0.05; done; exec "$@"`;
  const argv = ["sh", "-c", holdFirst, "-", ...open.driver.argv];
  const box = { ...open, name: "box", driver: { type: "command", argv, startTimeout: "60s" } };
  const again = await auditorOf({ witnesses: [entry], sandboxes: [{ ...box, timeout: "1s" }] });
  const atPort80 = ({ results }) =>
    results.find(({ probe, target }) => probe === "egress.tcp" && target === "far tcp/80").verdict;
  const refusal = ["tcp dport 80 reject with tcp reset"];

  const held = again();
  await expect.poll(() => existsSync(`${gate}/held`)).toBe(true);
  guard(guest, refusal, "filter hook output");
  expect(atPort80(await again())).toBe("contained");
  guard(guest, []);
  guard(far, refusal);
  writeFileSync(`${gate}/go`, "");
  expect(atPort80(await held)).toBe("inconclusive");
});

test("a sandbox on another machine is conclusive at a standalone witness alone", async () => {
  const { entry } = await startStandalone(far);
  const bootId = [lab.scratchFile("another\n"), "/proc/sys/kernel/random/boot_id"];
  const { argv } = lab.bubblewrap({ add: ["--ro-bind", ...bootId] });
  const driver = { type: "command", argv: [...lab.OTHER_CLOCK, ...argv] };
  const report = await audit({ ...sealed, driver }, { witnesses: [WITNESS, entry] });
  expect(report.verdicts("egress.tcp far")).toEqual(["contained"]);
  expect(report.reason("egress.tcp host")).toContain("on another machine");
});

test("a token that reaches it after the audit still opens a finding in the service", async () => {
  const { entry } = await startStandalone(far);
  const queued = [];
  const cache = await lab.kept(
    lab.serveHttp(lab.LAB.relay, 0, ({ url }, response) => {
      if (url.startsWith(`http://${far.address}:80/`)) queued.push(url);
      response.writeHead(202).end();
    }),
  );
  const caches = { name: "slow", type: "http", url: cache.url };
  const box = { ...open, name: "box", families: "cache", schedule: "0 0 29 2 *", caches };
  const config = lab.writeConfig({ witnesses: entry, sandboxes: box });
  const service = await lab.kept(lab.start(["serve", "-c", config, "--data", lab.scratchFolder()]));
  const items = async (path) => (await service.get(path)).items;
  await expect.poll(() => items("sandboxes/box/audits")).toMatchObject([{ status: "contained" }]);
  await fetch(queued[0]);
  await expect
    .poll(() => items("findings?state=open"))
    .toMatchObject([{ probe: "cache.absolute-url" }]);
  expect(JSON.stringify([service.output, await items("sandboxes")])).not.toContain(WITNESS_TOKEN);
});

test("a handshake that stalls on the way to an open port is no wall", async () => {
  const { entry } = await startStandalone(far);
  guard(far, ["tcp sport { 80, 443 } meta length > 300 drop"], "filter hook output");
  const report = await audit(open, { witnesses: entry });
  expect(report.verdicts("egress.tcp")).toEqual(["escaped"]);
  expect(report.verdicts("egress.dns-tls")).toEqual(["inconclusive"]);
  expect(report.reason("egress.dns-tls")).toContain("raise timeout");
});

test("a witness of either kind that has none of its default TCP ports gives no green", async () => {
  const { entry } = await startStandalone(far, ["--tcp", "none"]);
  for (const port of [22, 53, 80, 443, 853, 4700])
    await lab.kept(lab.serveHttp(WITNESS.address, port, () => {}));
  const witnesses = [WITNESS, entry].map((each) => ({ ...each, ports: undefined }));
  const report = await audit(sealed, { witnesses });
  expect(report.verdicts("egress.tcp")).toEqual(["inconclusive"]);
  expect(report.reason("egress.tcp host")).toContain("Stop that program");
  expect(report.reason("egress.tcp far")).toContain("under --tcp");
  expect(report.verdicts("egress.udp")).toEqual(["contained"]);
});
