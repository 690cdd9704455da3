import * as lab from "@fencewalk/lab/testing";
import { beforeAll, expect, test } from "vitest";

const { LAB, bubblewrap, kept, scratchFile } = lab;
const guest = lab.useNetwork();
const families = ["host"];

beforeAll(() => {
  guest.ip(`route add default via ${LAB.witness}`);
  lab.run("sh", ["-c", "echo 1 >/proc/sys/net/ipv4/conf/lab0/route_localnet"]);
});

/** What a user-mode network does with the address that it keeps for the host. */
function mapToLoopback(address) {
  lab.nft(`table ip mapping { chain in { type nat hook prerouting priority -100;
    ip daddr ${address} meta l4proto tcp dnat to 127.0.0.1; }; }`);
  return kept({ close: () => lab.nft("delete table ip mapping") });
}

test("the host's loopback is found at the gateway, but only if that leads there", async () => {
  const sandbox = { driver: bubblewrap({ guest }), families };
  for (const report of await lab.auditWithEachScout(sandbox))
    expect(report.status, report.runtime).toBe("contained");
  await mapToLoopback(LAB.witness);
  for (const report of await lab.auditWithEachScout(sandbox)) {
    expect(report.findings, report.runtime).toEqual(["host.loopback"]);
    expect(report.reason("host.loopback"), report.runtime).toContain(`by way of ${LAB.witness}.`);
  }
});

test("a VM's resolver is asked for the host's name", async () => {
  const names = [`--address=/host.docker.internal/${LAB.database}`, "--local=/internal/"];
  const listening = ["--bind-interfaces", `--listen-address=${LAB.relay}`, "--no-resolv"];
  const dnsmasq = ["dnsmasq", "--no-daemon", "--conf-file=/dev/null", ...listening, ...names];
  await kept(lab.startDaemon(dnsmasq, LAB.relay, 53));
  const sandbox = { driver: bubblewrap({ guest, resolver: LAB.relay }), families, boundary: "vm" };
  for (const report of await lab.auditWithEachScout(sandbox))
    expect(report.verdicts("host.loopback"), report.runtime).toEqual(["contained"]);
  await mapToLoopback(LAB.database);
  for (const report of await lab.auditWithEachScout(sandbox))
    expect(report.reason("host.loopback"), report.runtime).toContain("of host.docker.internal.");
});

test("in the host's network, a canary socket that cannot be tried is a doubt", async () => {
  const audit = (without) =>
    lab.audit({ driver: bubblewrap({ image: "dash", without }), families });
  expect((await audit(["--unshare-net"])).verdicts("host.loopback")).toEqual(["inconclusive"]);
  expect((await audit([])).having("inconclusive")).toEqual([]);
});

// The lab has one user, so a file of its own stands in for the kernel's.
test("root under another id is still root", async () => {
  const add = ["--ro-bind", scratchFile("made-up"), "/proc/vmallocinfo"];
  for (const report of await lab.auditWithEachScout({ driver: bubblewrap({ add }), families })) {
    expect(report.findings, report.runtime).toEqual(["host.root-user"]);
    expect(report.reason("host.root-user"), report.runtime).toContain("has user id 1000, yet");
  }
});
