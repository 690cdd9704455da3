import { type CheckRun, viaProxy } from "../model/check-run.ts";
import { inconclusive, type Judgement, type Scene } from "../model/judgement.ts";

const MISSED = ["timed out", "refused"];

/** A proxy that answered other requests, yet never took this connection, is no wall. */
export function crowdedOut({ tries }: CheckRun, { trials }: Scene): Judgement | undefined {
  const answers = (via?: string): boolean =>
    trials.some((trial) =>
      trial.tries.some((each) => viaProxy(each) && each.via === via && each.status !== undefined),
    );
  const lost = tries.find(
    (each) => viaProxy(each) && MISSED.includes(each.cause ?? "") && answers(each.via),
  );
  if (!lost) return undefined;
  if (lost.cause === "refused") {
    return inconclusive(`The proxy in ${lost.via} answered other requests, and then went down.`);
  }
  return inconclusive(
    `The proxy in ${lost.via} answered other requests, but was too busy to take this one. Raise timeout.`,
  );
}
