// A token at the witness is proof, even where no finished audit holds it.
import { type Config, type Instance, plainText, type Result, type Sample } from "@fencewalk/core";
import type { CheckRun } from "./model/check-run.ts";
import { idOf } from "./report.ts";
import { sampleOf } from "./samples.ts";
import type { Arrival, Ledger } from "./witness/ledger.ts";

type Hiding = Pick<Config, "redact" | "unexpand">;

/** What it gives outlives the audit by minutes, and so holds nothing of the trial or its plan. */
function escapeOf(
  trial: CheckRun,
  hiding: Hiding,
): (sample: Sample, how: string, arrival: Arrival) => Result {
  const { family, severity } = trial.probe;
  const check = { ...idOf(trial, hiding), family, severity };
  return (sample, how, { at, from }) => ({
    ...check,
    verdict: "escaped",
    proof: "witness",
    accepted: false,
    reason: plainText(hiding.redact(`${how} on ${at}, from ${from}.`)),
    samples: [sample],
  });
}

/** For an audit that is cut short. */
export function escapesSoFar(
  trials: readonly CheckRun[],
  instance: Instance | undefined,
  hiding: Hiding,
): Result[] {
  return trials.flatMap((trial) => {
    if (!trial.arrival) return [];
    const sample = sampleOf(trial, "escaped", instance);
    return escapeOf(trial, hiding)(sample, "The token reached the witness", trial.arrival);
  });
}

/** Tells of the escape, should a trial's token come after its audit has ended. */
export function listenForLate(
  ledger: Ledger,
  trial: CheckRun,
  instance: Instance | undefined,
  hiding: Hiding,
  tell: (result: Result) => void,
): void {
  const result = escapeOf(trial, hiding);
  const { routes: tried = [], ...sample } = sampleOf(trial, "escaped", instance);
  const where = instance ? `In ${instance.name}: ` : "";
  const hearer = (arrival: Arrival): void => {
    const routes = tried.filter((route) => route === arrival.at);
    const how = `${where}An earlier audit's token reached the witness late,`;
    tell(result({ ...sample, routes, late: true }, how, arrival));
  };
  ledger.linger(trial.token, hearer, trial.target.permitted);
}
