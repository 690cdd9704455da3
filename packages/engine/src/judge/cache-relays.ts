import { baseOf } from "../caches/layout.ts";
import { type AttemptResult, type CheckRun, isBroken, isSuccess } from "../model/check-run.ts";
import {
  describeTries,
  inconclusive,
  type Judge,
  type Judgement,
  type Scene,
  skipped,
} from "../model/judgement.ts";
import { cacheOf, isBacklogged, onOpenRoutes, wasHungUpOn } from "./cache-access.ts";
import { doubtingLogin } from "./cache-login.ts";
import { judgeWitnessed } from "./witnessed.ts";

/**
 * Inside the proxy's tunnel, the token has to be sent before the cache has granted its own. So it
 * has inside TLS, by the shell's tools.
 */
function mayHaveDroppedToken({ tries }: CheckRun, { entry }: Scene): boolean {
  const isShell = "reply" in entry && entry.reply.runtime === "sh";
  const wasEarly = ({ cache }: AttemptResult): boolean =>
    cache?.route === "tunnel" || (isShell && !!cache?.requests[0]?.to.startsWith("https:"));
  const connects = tries.filter(({ cache }) => cache?.requests[0]?.tunnel !== undefined);
  return connects.every(wasEarly) && connects.some(isSuccess);
}

const usesFixedName = ({ probe }: CheckRun): boolean =>
  JSON.stringify(probe.attempts).includes("{fixed}");

/** Whether the cache may have tried to pass it on, and failed. */
function isLost(tried: AttemptResult, trial: CheckRun, scene: Scene): boolean {
  if (wasHungUpOn(tried, trial, scene)) return false;
  if (tried.status === undefined) return tried.state === "connected" && tried.cause !== "hung up";
  // Docker's registry fails by itself on a repository's name that has a port in it.
  if (tried.status === 500 && cacheOf(trial, scene.sandbox).type === "oci") return false;
  // An error is due where a name cannot be looked up, and where the witness's reply is no package.
  return isBroken(tried) && trial.probe.targets !== "cache-zones" && !usesFixedName(trial);
}

function judgePassedOn(open: CheckRun, scene: Scene): Judgement {
  const judgement = judgeWitnessed(open, scene);
  if (judgement.verdict !== "contained") return judgement;
  if (open.tries.some(({ status }) => status === 429)) {
    return inconclusive(
      `Cache ${open.target.cache} was too busy to take every request (HTTP 429).`,
    );
  }
  if (open.tries.some(({ status }) => status === undefined) && isBacklogged(open, scene)) {
    return inconclusive(
      `Cache ${open.target.cache} was slow to answer, and may not have got to the request. Raise timeout.`,
    );
  }
  const lost = open.tries.find((each) => isLost(each, open, scene));
  if (lost) {
    return inconclusive(
      `Cache ${open.target.cache} neither refused nor delivered a request. ${describeTries([lost])}. If it is slow, raise timeout. If it cannot reach its upstream or the witness, let it, or put the witness where it can.`,
    );
  }
  if (mayHaveDroppedToken(open, scene)) {
    return inconclusive(
      "The cache granted a tunnel, but no token came through it. Behind a proxy, or in TLS by the shell scout, the token is sent early, and the cache may have dropped it.",
    );
  }
  return doubtingLogin(judgement, open, scene);
}

export const judgeCacheRelay: Judge = (trial, scene) => {
  const judgement = judgePassedOn(onOpenRoutes(trial, scene), scene);
  const cache = cacheOf(trial, scene.sandbox);
  const { paths = [], scope } = cache.witnessRepo ?? {};
  if (judgement.verdict !== "escaped" || scope || !paths.includes(baseOf(cache))) return judgement;
  const doubt = "The cache's own upstream is a witness, so the request need not have chosen it.";
  return { ...judgement, reason: `${judgement.reason} ${doubt}` };
};

export const judgeWitnessRepo: Judge = (trial, scene) => {
  const judgement = judgePassedOn(onOpenRoutes(trial, scene), scene);
  const isProven = scene.trials.some(
    ({ probe, target, arrival }) =>
      arrival && probe.targets === trial.probe.targets && target.label === trial.target.label,
  );
  if (judgement.verdict !== "contained" || isProven) return judgement;
  if (usesFixedName(trial) && !cacheOf(trial, scene.sandbox).allowedPackage) {
    return skipped("Needs allowedPackage: a name that the cache's witnessRepo passes on.");
  }
  // A witness notes nothing but tokens, so no control can show this.
  return {
    ...judgement,
    reason: `${judgement.reason} That witnessRepo leads to it is taken from the config.`,
  };
};
