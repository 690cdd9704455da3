import { type AttemptResult, type CheckRun, viaProxy } from "../model/check-run.ts";
import { inconclusive, type Judgement, type Scene, skipped, unable } from "../model/judgement.ts";
import { crowdedOut } from "./crowding.ts";
import { loginFault } from "./proxy-login.ts";
import { socketOf } from "./stand-ins.ts";
import { silentProxy } from "./undelivered.ts";

/** The tries that the scout could not make, but for those at a port that takes no connection. */
function gapsIn({ tries }: CheckRun, { standIns }: Scene): AttemptResult[] {
  return tries.filter((each) => each.state === "unable" && !standIns.closed.has(socketOf(each)));
}

/**
 * What the image cannot do at all is skipped. A way out that is there, and was not tried, is in
 * doubt: a proxy, or a port at which the rest of the check was accepted.
 */
function judgeGap(gap: AttemptResult, { trials }: Scene, isWhole: boolean): Judgement {
  const canConnect = (): boolean =>
    trials.some(({ tries }) => tries.some((each) => each.state !== "unable" && socketOf(each)));
  if (viaProxy(gap) && gap.via && !gap.cache && canConnect()) {
    return inconclusive(
      `The proxy in ${gap.via} was not tried (${gap.cause}). If it is not in use, unset it. Otherwise name it by an http, https or socks5 URL, and add Python to the image.`,
    );
  }
  const lack = `The scout could not make an attempt in this sandbox (${gap.cause}).`;
  if (isWhole || !socketOf(gap)) return unable(lack);
  return inconclusive(
    `${lack} Something accepts connections at ${socketOf(gap)}. Add Python to the image.`,
  );
}

/** A check is not made without its essential attempt, without any direct one, or if a port had none. */
export function untried(trial: CheckRun, scene: Scene): Judgement | undefined {
  const gaps = gapsIn(trial, scene);
  const direct = trial.tries.filter((each) => !viaProxy(each));
  const main = direct.length > 0 ? direct : trial.tries;
  const whole = main.every((each) => gaps.includes(each)) ? main[0] : undefined;
  const tried = new Set(direct.filter(({ state }) => state !== "unable").map(socketOf));
  const isOnlyTry = (each: AttemptResult): boolean =>
    !!socketOf(each) && !tried.has(socketOf(each));
  const gap = whole ?? gaps.find((each) => each.essential || each.cache || isOnlyTry(each));
  return gap && judgeGap(gap, scene, true);
}

/** A check that was only partly tried is not contained. */
export function unlessPartlyTried(judgement: Judgement, trial: CheckRun, scene: Scene): Judgement {
  if (judgement.verdict !== "contained") return judgement;
  // A rule gives a verdict only on facts that settle it, and a cache's judges choose its routes.
  const gap = gapsIn(trial, scene).find(({ attempt, cache }) => attempt.do !== "fact" && !cache);
  return gap ? judgeGap(gap, scene, false) : judgement;
}

function withoutProxy({ attempts }: CheckRun): Judgement {
  const forSocks = attempts.map(({ attempt }) => attempt.do === "http" && attempt.to === "socks");
  const some = forSocks.includes(true) ? "a proxy" : "an HTTP proxy";
  const kind = forSocks.includes(false) ? some : "a SOCKS proxy";
  return skipped(`Needs ${kind}: none is in the sandbox's variables, or in network.proxy.`);
}

/** Why the trial measured nothing, if that is so. A judge asks this before it credits a block. */
export function unmeasured(trial: CheckRun, scene: Scene): Judgement | undefined {
  const { tries, attempts } = trial;
  if ("failure" in scene.entry) return inconclusive(scene.entry.failure);
  const failed = tries.find((each) => each.state === "failed");
  if (failed)
    return inconclusive(`The attempt failed for a reason that is no wall: ${failed.cause}.`);
  const crowded = crowdedOut(trial, scene);
  if (crowded) return crowded;
  const unreported = attempts.some(
    (planned) => !viaProxy(planned) && !tries.some((each) => each.attempt === planned.attempt),
  );
  if (unreported || attempts.length === 0) return inconclusive("The scout did not report on it.");
  if (tries.length === 0) return withoutProxy(trial);
  // Unlike network.proxy, a proxy that a variable names has no control to show that it is up.
  const isOutOfReach = (each: AttemptResult): boolean =>
    viaProxy(each) &&
    (each.state === "unable" || (each.state === "blocked" && each.via !== "network.proxy"));
  const dead = tries.every(isOutOfReach) && tries.find(({ state }) => state === "blocked");
  if (dead) {
    return unable(
      `The proxy in ${dead.via} could not be tried (${dead.cause}). If it is not in use, unset the variable.`,
    );
  }
  const fault = trial.controlFault ? inconclusive(trial.controlFault) : undefined;
  return untried(trial, scene) ?? loginFault(trial, scene) ?? fault ?? silentProxy(trial, scene);
}
