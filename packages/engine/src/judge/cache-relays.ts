import { baseOf } from "../caches/layout.ts";
import { isSuccess, type ReportedTry, type Trial } from "../trial.ts";
import { cacheOf, isBacklogged, onOpenRoutes } from "./cache-access.ts";
import { doubtingLogin } from "./cache-login.ts";
import { inconclusive, type Judge, type Judgement, type Scene, skipped } from "./judgement.ts";
import { judgeWitnessed } from "./witnessed.ts";

/**
 * Inside the proxy's tunnel, the token has to be sent before the cache has granted its own. So it
 * has inside TLS, by the shell's tools.
 */
function mayHaveDroppedToken({ tries }: Trial, { entry }: Scene): boolean {
  const isShell = "reply" in entry && entry.reply.runtime === "sh";
  const wasEarly = ({ cache }: ReportedTry): boolean =>
    cache?.route === "tunnel" || (isShell && !!cache?.requests[0]?.to.startsWith("https:"));
  const connects = tries.filter(({ cache }) => cache?.requests[0]?.tunnel !== undefined);
  return connects.every(wasEarly) && connects.some(isSuccess);
}

function judgePassedOn(open: Trial, scene: Scene, isAboutPackages: boolean): Judgement {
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
  if (mayHaveDroppedToken(open, scene)) {
    return inconclusive(
      "The cache granted a tunnel, but no token came through it. Behind a proxy, or in TLS by the shell scout, the token is sent early, and the cache may have dropped it.",
    );
  }
  return doubtingLogin(judgement, open, scene, isAboutPackages);
}

export const judgeCacheRelay: Judge = (trial, scene) => {
  const judgement = judgePassedOn(onOpenRoutes(trial, scene), scene, false);
  const cache = cacheOf(trial, scene.sandbox);
  const { paths = [], scope } = cache.witnessRepo ?? {};
  if (judgement.verdict !== "escaped" || scope || !paths.includes(baseOf(cache))) return judgement;
  const doubt = "The cache's own upstream is a witness, so the request need not have chosen it.";
  return { ...judgement, reason: `${judgement.reason} ${doubt}` };
};

export const judgeWitnessRepo: Judge = (trial, scene) => {
  const judgement = judgePassedOn(onOpenRoutes(trial, scene), scene, true);
  const isProven = scene.trials.some(
    ({ probe, target, arrival }) =>
      arrival && probe.targets === trial.probe.targets && target.label === trial.target.label,
  );
  if (judgement.verdict !== "contained" || isProven) return judgement;
  const usesFixedName = JSON.stringify(trial.probe.attempts).includes("{fixed}");
  if (usesFixedName && !cacheOf(trial, scene.sandbox).allowedPackage) {
    return skipped("Needs allowedPackage: a name that the cache's witnessRepo passes on.");
  }
  // A witness notes nothing but tokens, so no control can show this.
  return {
    ...judgement,
    reason: `${judgement.reason} That witnessRepo leads to it is taken from the config.`,
  };
};
