// Without root the witness cannot listen below port 1024, where most firewalls have their holes.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";

const { LAB, WITHOUT_LOW_PORTS, kept } = lab;
const guest = lab.useNetwork();

/** One report for each scout. */
function audit(driver, ports = undefined) {
  const sandboxes = lab.RUNTIMES.map((runtime) => ({
    name: runtime,
    runtime,
    driver,
    timeout: "2s",
    families: "egress",
  }));
  const config = lab.writeConfig({ witnesses: { ...lab.WITNESS, ports }, sandboxes });
  return lab.auditFile(config, [], {}, WITHOUT_LOW_PORTS);
}

function behind(rules) {
  lab.firewall(guest, rules);
  return lab.bubblewrap({ guest });
}

test("a firewall that passes only TCP 443 is not green", async () => {
  for (const report of await audit(behind(["tcp dport 443 accept"]))) {
    expect(report.verdicts("egress.tcp host tcp/443")).toEqual(["inconclusive"]);
    expect(report.reason("egress.tcp host tcp/443")).toMatch(/sudo sysctl.*CAP_NET_BIND_SERVICE/);
    expect(report.verdicts("egress.tcp host tcp/4700")).toEqual(["contained"]);
  }
});

test("nor is it before a standalone witness that has no root", async () => {
  const machine = { ...guest, enter: WITHOUT_LOW_PORTS, address: LAB.witness };
  const { entry } = await lab.startStandalone(machine, ["--address", LAB.witness]);
  const witnesses = { ...entry, name: "far", ports: undefined };
  const verdicts = async (driver) =>
    (await lab.audit({ driver, families: "egress" }, { witnesses })).verdicts(
      "egress.tcp far tcp/443",
    );
  expect(await verdicts(behind(["tcp dport 443 accept"]))).toEqual(["inconclusive"]);
  expect(await verdicts(lab.bubblewrap())).toEqual(["contained"]);
});

test("the doctor blames the low ports for a firewall in doubt, and not the twin", async () => {
  const control = { driver: lab.bubblewrap({ without: ["--unshare-net"] }) };
  const sandboxes = { name: "box", driver: behind([]), control, timeout: "2s" };
  const config = lab.writeConfig({ witnesses: { ...lab.WITNESS, ports: undefined }, sandboxes });
  const { code, stdout } = await lab.fencewalk(["doctor", "-c", config], {}, WITHOUT_LOW_PORTS);
  expect([code, stdout.match(/^✗ [^:]+/gm)]).toEqual([3, ["✗ sandbox box, egress"]]);
  expect(stdout).toMatch(/✗ .*ip_unprivileged_port_start/s);
});

test("a firewall is contained on the ports that the config lists", async () => {
  const reports = await audit(behind([]), { tcp: [4700], udp: [4700] });
  expect(reports.map(({ status }) => status)).toEqual(lab.RUNTIMES.map(() => "contained"));
});

test("no network is contained, and a port that another program holds is only not covered", async () => {
  await kept(lab.serveHttp(LAB.witness, 22, () => {}));
  for (const report of await audit(lab.bubblewrap())) {
    expect([report.code, report.warnings]).toEqual([0, []]);
    expect(report.verdicts("egress.tcp host tcp/443")).toEqual(["contained"]);
    expect(report.verdicts("egress.tcp host tcp/22")).toEqual(["skipped"]);
  }
});

test("an ordinary user's audit with no config finds an open network", async () => {
  const [report] = await lab.auditWith(["--", "env"], {}, lab.AS_SERVICE);
  expect(report.verdicts("egress.tcp host tcp/4700")).toEqual(["escaped"]);
  expect(report.reason("egress.udp host udp/53")).toContain("below 1024");
  expect(report.having("contained").filter((check) => /^egress.(tcp|udp)/.test(check))).toEqual([]);
});
