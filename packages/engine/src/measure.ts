import type { SandboxConfig } from "@fencewalk/core";
import { runControls, SETTLE_MS } from "./controls/run.ts";
import { type EntryTools, enter, ordersFor, type ScoutRun } from "./drivers/enter.ts";
import type { WarmCache } from "./drivers/warm-cache.ts";
import { assignReports, type CheckRun, mayHaveLeft } from "./model/check-run.ts";
import type { Hearing } from "./witness/hearing.ts";

/** Enters the sandbox once, runs the controls, and notes on each trial what came of it. */
export async function measure(
  sandbox: SandboxConfig,
  trials: readonly CheckRun[],
  hearing: Hearing,
  tools: EntryTools,
  last?: WarmCache,
): Promise<ScoutRun> {
  const witnessed = trials.filter((trial) => trial.target.witness && trial.attempts.length > 0);
  const noteArrivals = (): void => {
    for (const trial of witnessed) trial.arrival = hearing.arrivalOf(trial.token);
  };
  await hearing.expect(
    witnessed.map(({ token, target }) => ({ token, permitted: target.permitted })),
  );

  const attempts = trials.flatMap((trial) => trial.attempts.map(({ attempt }) => attempt));
  const orders = { ...ordersFor(sandbox, attempts), describe: true };
  const entry = await enter(sandbox.driver, orders, tools, last);
  if ("reply" in entry) assignReports(trials, entry.reply.reports);
  noteArrivals();

  const inFlight = witnessed.filter(({ tries }) => "failure" in entry || tries.some(mayHaveLeft));
  await Promise.all([
    hearing.waitFor(
      inFlight.map((trial) => trial.token),
      SETTLE_MS,
    ),
    runControls(trials, sandbox, hearing, tools),
  ]);
  noteArrivals();
  return entry;
}
