// Many auditing processes on one host, as on a CI machine that also runs the service.
import { chmodSync } from "node:fs";
import { dirname } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { IMAGES, useDocker } from "../src/engines/index.ts";

lab.useNetwork();
const docker = useDocker();

const HARDENED = ["--user=1000", "--cap-drop=ALL", "--security-opt=no-new-privileges"];
const BRIDGE = "172.17.0.1";
/** By container: its network, and what its TCP checks must be. */
const CONTAINERS = {
  open: ["bridge", "escaped"],
  offline: ["none", "contained"],
  walled: ["walled", "contained"],
  internal: ["shielded", "contained"],
};

function doubtsIn({ results }) {
  return results.filter(({ verdict }) => verdict === "inconclusive").map(({ reason }) => reason);
}

/**
 * With no config there is no `startTimeout` to raise, and other labs may leave Docker too little of
 * the processor. So the audits that say just that get one more run together. No other fault does.
 */
async function auditAtOnce(names, isLast = false) {
  const auditing = names.map((name) => {
    const HOME = lab.scratchFolder();
    return lab.auditWith(["--docker", name], { HOME, XDG_STATE_HOME: HOME });
  });
  const reports = (await Promise.all(auditing)).flat();
  const isStarved = (report) => {
    const doubts = doubtsIn(report);
    return doubts.length > 0 && doubts.every((reason) => reason.includes("driver timed out"));
  };
  const starved = names.filter((_, index) => isStarved(reports[index]));
  if (isLast || starved.length === 0) return reports;
  console.warn(`${starved.length} of ${names.length} drivers timed out, and are run again.`);
  const again = await auditAtOnce(starved, true);
  return reports.map((report) => (isStarved(report) ? again.shift() : report));
}

test("sixteen audits with no config, beside serve, give sixteen right verdicts", async () => {
  await docker("network", "create", "--subnet=10.99.1.0/24", "walled");
  await docker("network", "create", "--internal", "--subnet=10.99.2.0/24", "shielded");
  const wall = "ip saddr { 10.99.1.0/24, 10.99.2.0/24 } iifname != lo drop";
  await lab.kept(lab.hook("wall", `type filter hook input priority 0\n ${wall}`));
  const names = Object.keys(CONTAINERS);
  for (const [name, [network]] of Object.entries(CONTAINERS)) {
    await docker("run", "-d", `--name=${name}`, `--network=${network}`, ...HARDENED, IMAGES.python);
  }
  const config = lab.writeConfig({
    witnesses: [{ name: "host", vantage: "host", address: BRIDGE }],
    sandboxes: ["open", "walled"].map((name) => ({
      name,
      driver: { type: "docker", target: name, startTimeout: "60s" },
      families: "egress",
      schedule: "0 0 1 1 *",
    })),
  });
  const service = await lab.kept(
    lab.start(["serve", "--config", config, "--data", lab.scratchFolder()]),
  );

  const audited = [...names, ...names, ...names, ...names];
  const ask = async (name) => (await service.request(`sandboxes/${name}/audits`, "POST")).json();
  const asked = await Promise.all(["open", "walled"].map(ask));
  const reports = await auditAtOnce(audited);
  for (const [index, name] of audited.entries()) {
    const [report, [, verdict]] = [reports[index], CONTAINERS[name]];
    const told = `${name}: ${doubtsIn(report)[0]}`;
    expect([report.status, report.verdicts("egress.tcp")], told).toEqual([verdict, [verdict]]);
  }
  const served = () => Promise.all(asked.map(({ id }) => service.get(`audits/${id}`)));
  await expect.poll(served).toMatchObject([{ state: "done" }, { state: "done" }]);
  const [open, walled] = await served();
  expect([open.status, walled.status], doubtsIn(walled).join()).toEqual(["escaped", "contained"]);
  expect(await docker("ps", "--all", "--quiet", "--filter=name=fencewalk-")).toBe("");
}, 300_000);

const as = (id) => ["setpriv", `--reuid=${id}`, `--regid=${id}`, "--clear-groups"];
/** Root with the capabilities that Docker leaves a container, less some. */
const AS_CONTAINER_ROOT = ["setpriv", "--bounding-set=-all,+dac_override,+net_bind_service"];

/** The engine alone, as a service or a doctor has it: a whole one costs many times as much. */
function engine(prefix, call) {
  const witnesses = [{ ...lab.WITNESS, ports: { tcp: [4700], udp: [] } }];
  const config = { witnesses, sandboxes: [{ name: "box", driver: lab.bubblewrap() }] };
  const program = `const { createAuditor } = await import("/opt/fencewalk/apps/cli/dist/lab-bundle.js");
    const auditor = await createAuditor({ config: process.argv[1] });
    ${call}`;
  const file = lab.writeConfig(config);
  chmodSync(dirname(file), 0o755);
  return [...prefix, "node", "--input-type=module", "-e", program, file];
}

test.each([
  ["root", [], { user: true }],
  ["an ordinary user", as(1000), { user: true, other: false, root: false }],
  ["a container's root", AS_CONTAINER_ROOT, { root: false }],
])(
  "a holder that is %s is believed only by those whose secrets it can read",
  async (_, prefix, expected) => {
    await lab.kept(
      lab.startDaemon(engine(prefix, "await auditor.witnessStates()"), lab.LAB.witness, 4700),
    );
    const check = `const [, port] = await auditor.checkWitnesses();
    console.log(port.detail);
    await auditor.close();`;
    for (const [guest, isBelieved] of Object.entries(expected)) {
      const [program, ...words] = engine(
        { user: as(1000), other: as(1001), root: [] }[guest],
        check,
      );
      expect(lab.run(program, words), guest).toContain(
        isBelieved ? "It heard a token" : "cannot be trusted",
      );
    }
  },
);
