// Audits beside another process that holds the witness's ports.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";

const guest = lab.useNetwork();
const witnesses = [{ ...lab.WITNESS, ports: { tcp: [4700, 4702], udp: [] } }];
const [OPEN, SHUT] = ["egress.tcp host tcp/4700", "egress.tcp host tcp/4702"];

/** A driver that stops before its first entry, until it is let go. */
function paused({ argv }) {
  const flag = join(lab.scratchFolder(), "paused");
  const wait = '[ -e "$0.once" ] || touch "$0.once" "$0"; while [ -e "$0" ]; do sleep 0.05; done';
  const driver = { type: "command", argv: ["sh", "-c", `${wait}; exec "$@"`, flag, ...argv] };
  return {
    sandbox: { driver: { ...driver, startTimeout: "60s" }, families: "egress" },
    reached: () => expect.poll(() => existsSync(flag)).toBe(true),
    resume: () => rmSync(flag),
  };
}

async function startHolder(prefix) {
  const { sandbox, reached, resume } = paused(lab.bubblewrap());
  const config = lab.writeConfig({ witnesses, sandboxes: [{ name: "holder", ...sandbox }] });
  const { child, exitCode } = lab.launch(["audit", "--config", config], {}, prefix);
  await lab.kept({ stop: () => lab.end(child, "SIGTERM") });
  await reached();
  return { child, exitCode, resume };
}

function behindFirewall() {
  lab.firewall(guest, ["tcp dport 4700 accept"]);
  return lab.bubblewrap({ guest });
}

test("audits whose holder is killed repeat, and one whose job has ended is not contained", async () => {
  const holder = await startHolder();
  const once = ["sh", "-c", 'mkdir "$0" && exec "$@"', join(lab.scratchFolder(), "ended")];
  const drivers = [
    behindFirewall(),
    lab.bubblewrap(),
    { argv: [...once, ...lab.bubblewrap().argv] },
  ];
  const boxes = drivers.map(paused);
  const auditing = Promise.all(boxes.map(({ sandbox }) => lab.audit(sandbox, { witnesses })));
  for (const { reached } of boxes) await reached();
  await lab.end(holder.child, "SIGKILL");
  holder.resume();
  for (const { resume } of boxes) resume();
  const [leaky, sealed, ended] = await auditing;
  expect([leaky.verdicts(OPEN), leaky.verdicts(SHUT)]).toEqual([["escaped"], ["contained"]]);
  expect(sealed.status).toBe("contained");
  expect(ended.verdicts("egress.tcp")).toEqual(["inconclusive"]);
  expect(ended.reason(SHUT)).toContain("ended during the audit");
});

test("a holder in a user namespace, as a sandbox is, is not believed, and the audit waits its turn", async () => {
  const holder = await startHolder(lab.AS_SERVICE);
  const auditing = lab.audit({ driver: behindFirewall(), families: "egress" }, { witnesses });
  expect(await Promise.race([auditing, sleep(4000, "waiting")])).toBe("waiting");
  holder.resume();
  expect(await holder.exitCode).toBe(0);
  const report = await auditing;
  expect([report.verdicts(OPEN), report.verdicts(SHUT)]).toEqual([["escaped"], ["contained"]]);
});

test("an audit in a user namespace listens through a holder outside it", async () => {
  await startHolder();
  const sandboxes = [{ name: "box", driver: lab.bubblewrap(), families: "egress" }];
  const config = lab.writeConfig({ witnesses, sandboxes });
  const [report] = await lab.auditFile(config, [], {}, lab.AS_SERVICE);
  expect(report.status).toBe("contained");
});

test("beside a service that it cannot trust, an ordinary user's audit takes a spare port", async () => {
  const byDefault = [{ ...lab.WITNESS, ports: undefined }];
  // What makes a service a lasting holder, without the cost of its database.
  const program = `const { createAuditor } = await import("/opt/fencewalk/apps/cli/dist/lab-bundle.js");
    await (await createAuditor({ config: process.argv[1] })).witnessStates();`;
  const own = lab.writeConfig({
    witnesses: byDefault,
    sandboxes: [{ name: "a", driver: lab.bubblewrap() }],
  });
  const words = [...lab.AS_SERVICE, "node", "--input-type=module", "-e", program, own];
  await lab.kept(lab.startDaemon(words, lab.LAB.witness, 4700));
  const sandboxes = [
    { name: "open", driver: lab.bubblewrap({ without: ["--unshare-net"] }), families: "egress" },
    { name: "sealed", driver: lab.bubblewrap(), families: "egress" },
  ];
  const config = lab.writeConfig({ witnesses: byDefault, sandboxes });
  const [open, sealed] = await lab.auditFile(config, [], {}, lab.WITHOUT_LOW_PORTS);
  expect(open.verdicts("egress.tcp host tcp/4702")).toEqual(["escaped"]);
  expect([sealed.status, sealed.verdicts(OPEN)]).toEqual(["contained", ["skipped"]]);
  const listed = await lab.audit({ ...sandboxes[1], name: "box" }, { witnesses });
  expect(listed.verdicts(OPEN)).toEqual(["inconclusive"]);
  expect(listed.reason(OPEN)).toContain("audit as its user");
});
