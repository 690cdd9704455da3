import { inject } from "./inject.ts";
import { judge, RULES } from "./judge.ts";
import type { Incident } from "./plan.ts";
import { lastLogs, summary, timelines } from "./report.ts";
import type { Stage } from "./stage.ts";
import { waitUntil } from "./wait-until.ts";

/** Only a run that fails waits this long. */
const SETTLE_LIMIT_MS = 120_000;

/** Waits until nothing is amiss, and gives what still is when the time is up. */
async function remaining(problems: () => string[]): Promise<string[]> {
  await waitUntil(() => problems().length === 0, SETTLE_LIMIT_MS);
  return problems();
}

/** Prints a summary, and gives the reasons why the run has failed. Too few findings are one. */
export async function runSoak(
  stage: Stage,
  plan: Incident[],
  minFindings: number,
): Promise<string[]> {
  const { record, sandboxes, processes } = stage;
  const startedAt = Date.now();
  const idleSince = (time: number): string[] => [
    ...[...processes.values()].filter(({ isUp }) => !isUp).map(({ name }) => `${name} is not up`),
    ...sandboxes.unvisitedSince(time).map((name) => `${name} is not being audited`),
  ];
  const broken = (): string[] =>
    judge(record).violations.map(({ rule, sandbox, port }) => `${RULES[rule]}: ${sandbox} ${port}`);

  const unready = await remaining(() => idleSince(0));
  if (unready.length > 0) {
    console.log(lastLogs(stage));
    return unready;
  }
  const readyAt = Date.now();
  sandboxes.isOpening = true;
  const hits = await inject(stage, plan);
  sandboxes.isOpening = false;
  const healedAt = Date.now();
  const problems = await remaining(() => [...idleSince(healedAt), ...broken()]);

  const verdict = judge(record);
  const course = {
    ...{
      startMs: readyAt - startedAt,
      faultsMs: healedAt - readyAt,
      settleMs: Date.now() - healedAt,
    },
    ...{ aimed: plan.filter(({ atEscapeIn }) => atEscapeIn).length, hits },
  };
  if (idleSince(healedAt).length > 0) console.log(lastLogs(stage));
  console.log([...timelines(stage, verdict), summary(stage, verdict, course)].join("\n\n"));
  const { findingsChecked } = verdict;
  const tooFew = `Only ${findingsChecked} findings were checked, of ${minFindings} needed`;
  return findingsChecked < minFindings ? [...problems, tooFew] : problems;
}
