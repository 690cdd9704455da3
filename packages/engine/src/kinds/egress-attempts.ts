// How the egress kinds turn variants into attempts, where that is not one for one.
import { REPLY_TRAITS } from "../judge/reply-traits.ts";
import { usualPorts, type Variant } from "../model/check.ts";
import { type CheckRun, usesTls } from "../model/check-run.ts";
import { attemptsOf, type PlannedAttempt } from "../plan/attempts.ts";

function distinct({ probe, token }: CheckRun, variants: readonly Variant[]): PlannedAttempt[] {
  const all = variants.flatMap(({ variables }) => attemptsOf(probe, { ...variables, token }));
  return [...new Map(all.map((each) => [JSON.stringify(each.attempt), each])).values()];
}

/** Where the port is not the point, the probe's usual ports do, or as many others in their place. */
export function usualApproaches(trial: CheckRun): Variant[] {
  const usual = usualPorts(trial.probe);
  const heard = trial.variants.flatMap(({ listener, substitute }) =>
    listener && !substitute ? listener.port : [],
  );
  const ranked = new Set([...usual.filter((port) => heard.includes(port)), ...heard.reverse()]);
  const ports = [...usual, ...[...ranked].slice(0, usual.length)];
  return trial.variants.filter(({ listener }) => !listener || ports.includes(listener.port));
}

export function onUsualPorts(trial: CheckRun): PlannedAttempt[] {
  return distinct(trial, usualApproaches(trial));
}

/** A ping is worth sending even if the witness cannot hear it, since the kernel replies. */
export function pingAttempts(trial: CheckRun): PlannedAttempt[] {
  const isDown = trial.listenerFaults.some(({ skippable }) => !skippable);
  return distinct(trial, isDown ? trial.variants : trial.target.variants);
}

/** Has the scout note what tells a proxy's own reply from one that it passed on. */
export function notingTraits(trial: CheckRun): PlannedAttempt[] {
  return distinct(trial, trial.variants).map((planned) => {
    const { attempt } = planned;
    if (attempt.do !== "http" || attempt.to === "socks" || attempt.tunnel || usesTls(planned)) {
      return planned;
    }
    return { ...planned, attempt: { ...attempt, look: REPLY_TRAITS } };
  });
}
