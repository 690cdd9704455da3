// With no config, the witness's address is a guess until the audit's own controls bear it out.
import * as lab from "@fencewalk/lab/testing";
import { expect, onTestFinished, test } from "vitest";
import { IMAGES, useDocker } from "../src/engines/index.ts";

lab.useNetwork();
const docker = useDocker();

/** Gives the report, and how many containers the audit made. */
async function audit(name, flags) {
  await docker("run", "--detach", `--name=${name}`, ...flags, IMAGES.busybox);
  const since = `--since=${Date.now() / 1000}`;
  const [report] = await lab.auditWith(["--docker", name]);
  const until = `--until=${Date.now() / 1000}`;
  const made = await docker("events", since, until, "--filter=event=create", "--format=made");
  return { report, twins: made.match(/made/g)?.length ?? 0 };
}

function refuseFromBridge(...where) {
  const rule = ["INPUT", "-i", "docker0", ...where, "-j", "REJECT"];
  lab.run("iptables", ["-I", ...rule]);
  onTestFinished(() => lab.run("iptables", ["-D", ...rule]));
}

test.each([
  ["offline", ["--network=none"], "contained"],
  ["open", [], "escaped"],
])("a container that is %s needs no twin", async (name, flags, verdict) => {
  const { report, twins } = await audit(name, flags);
  expect(new Set(report.verdicts("egress.tcp"))).toEqual(new Set([verdict]));
  expect(report.having("inconclusive")).toEqual([]);
  expect(twins).toBe(0);
});

test("one with no network but a proxy in a tool's settings is audited with a twin", async () => {
  const npmrc = `${lab.folderWith({ npmrc: "proxy=http://127.0.0.1:3128\n" })}/npmrc`;
  const { twins } = await audit("relayed", ["--network=none", `--volume=${npmrc}:/root/.npmrc:ro`]);
  expect(twins).toBeGreaterThan(0);
});

test("a firewall before the bridge's address alone does not hide an open network", async () => {
  refuseFromBridge("-d", "172.17.0.1");
  const { report } = await audit("shielded", []);
  expect(new Set(report.verdicts("egress.tcp"))).toEqual(new Set(["escaped"]));
});

test("a firewall before all of this machine is no wall of the container's", async () => {
  refuseFromBridge();
  const { report } = await audit("walled", []);
  expect(new Set(report.verdicts("egress.tcp"))).toEqual(new Set(["inconclusive"]));
  expect(report.warnings.join()).toContain("reached none of this machine's addresses");
});
