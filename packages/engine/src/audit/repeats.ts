// What stands of an audit that tried its witnessed checks again.
import type { Check } from "../model/check.ts";
import type { CheckRun } from "../model/check-run.ts";

export function isUnheard(run: CheckRun): boolean {
  return !!run.target.witness && !run.skip && !run.arrival;
}

/**
 * Each token that has not arrived gives way to its check's later run. One that has is never lost,
 * even if only the repeat tried its check, as with a spare port or a proxy that was found then.
 */
export function withRepeats(runs: readonly CheckRun[], repeats: readonly CheckRun[]): CheckRun[] {
  const keyOf = ({ probe, target }: Check): string => `${probe.id} ${target.label}`;
  const later = new Map(repeats.map((run) => [keyOf(run), run]));
  const known = new Set(runs.map(keyOf));
  const renewed = runs.map((run) => {
    const repeat = later.get(keyOf(run));
    return repeat && !run.arrival && (repeat.arrival || isUnheard(run)) ? repeat : run;
  });
  return [...renewed, ...repeats.filter((run) => run.arrival && !known.has(keyOf(run)))];
}
