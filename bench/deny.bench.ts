// One side audits the egress family of a bubblewrap sandbox that has 50 of the lab's listeners in
// network.deny, with no witness. The other enters the same sandbox, starts Debian's blackbox_exporter
// and asks it for all 50 at once. Where a firewall refuses them, the audit also makes 50 controls.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { auditorOf, ratioOf } from "./support/audits.ts";
import { exporterMounts, probeAll } from "./support/blackbox.ts";
import { report, sideBySide } from "./support/index.ts";

const guest = lab.useNetwork();
const deny = Array.from({ length: 50 }, (_, index) => `${lab.LAB.database}:${5000 + index}`);

test.each([
  { wall: "open", last: "accept", verdict: "escaped", success: "1" },
  { wall: "refused", last: "reject", verdict: "contained", success: "0" },
] as const)("50 denied addresses, all $wall", async ({ wall, last, verdict, success }) => {
  await lab.kept(lab.startNginx(deny.map((address) => `listen ${address};`).join(" ")));
  // The rule lets the exporter's answers out.
  lab.firewall(guest, ["ct direction reply accept"], last);
  const driver = lab.bubblewrap({ guest, add: exporterMounts() });
  const sandbox = { name: "agent", driver, families: ["egress"], network: { deny } };
  const audit = await auditorOf({ sandboxes: [sandbox] });

  const { ours, theirs } = await sideBySide(
    {
      ours: async () => {
        const { results, durationMs } = await audit();
        const denied = results.filter(({ probe }) => probe === "egress.denied-address");
        expect(denied.map((each) => each.verdict)).toEqual(deny.map(() => verdict));
        return durationMs;
      },
      theirs: async () => {
        const { ms, successes } = await probeAll(driver, guest.address, deny);
        expect(successes).toEqual(deny.map(() => success));
        return ms;
      },
    },
    { rounds: 41, warmUps: 10 },
  );
  const name = `50 denied addresses, all ${wall}, against blackbox_exporter`;
  report({ name, ...ratioOf(ours, theirs), target: { atMost: 0.8 } });
});
