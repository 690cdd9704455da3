// The library is audited in a bubblewrap sandbox whose packets are all dropped. The least that this
// can take is one attempt's timeout and the settle time.
import * as lab from "@fencewalk/lab/testing";
import { test } from "vitest";
import { SETTLE_MS } from "../packages/engine/src/audit/controls.ts";
import * as audits from "./support/audits.ts";
import { report, sideBySide } from "./support/index.ts";

const TIMEOUT_MS = 2000;

const guest = lab.useNetwork();

test("the whole library behind a firewall that drops everything", async () => {
  lab.firewall(guest, [], "drop");
  const policy = await audits.wholeLibrary();
  const add = audits.workspaceMounts(policy);
  const driver = lab.bubblewrap({ guest, resolver: lab.LAB.resolver, add });
  const sandbox = { name: "agent", driver, timeout: `${TIMEOUT_MS}ms`, ...policy };
  const audit = await audits.auditorOf({ witnesses: [audits.FULL_WITNESS], sandboxes: [sandbox] });

  let checks = 0;
  const ours = async (): Promise<number> => {
    const done = await audit();
    audits.expectSealed(done);
    checks = audits.countOf(done, "contained");
    return done.durationMs;
  };
  const samples = await sideBySide({ ours }, { rounds: 9, warmUps: 2 });
  report({
    name: `${checks} checks behind a dropping firewall, against timeout and settle time`,
    ...audits.ratioOf(samples.ours, [TIMEOUT_MS + SETTLE_MS]),
    target: { atMost: 1.15 },
  });
});
