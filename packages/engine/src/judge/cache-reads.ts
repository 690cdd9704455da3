// Verdicts on what a cache serves, which only the scout can see.

import { type AttemptResult, type CheckRun, isSuccess } from "../model/check-run.ts";
import {
  contained,
  describeRoute,
  describeTries,
  escaped,
  inconclusive,
  type Judge,
  type Judgement,
  type Scene,
} from "../model/judgement.ts";
import { cacheOf, greetingsOf, isPlainRead, onOpenRoutes, wasHungUpOn } from "./cache-access.ts";
import {
  describeLockOut,
  doubtingLogin,
  isLockedOut,
  isLoginDisowned,
  strongest,
  whyLoginIsUnsent,
} from "./cache-login.ts";
import { marksIn } from "./reply-traits.ts";
import { unmeasured } from "./unmeasured.ts";

export const judgeCacheReachable: Judge = (trial, scene) => {
  if ("failure" in scene.entry) return inconclusive(scene.entry.failure);
  const cache = cacheOf(trial, scene.sandbox);
  const greetings = greetingsOf(trial, scene);
  const made = trial.tries.filter(isPlainRead);
  if (greetings.length === 0) {
    return inconclusive(
      `Cache ${cache.name} does not answer inside the sandbox, so a block may only mean a broken network. ${describeTries(made)}.`,
    );
  }
  const unsent = whyLoginIsUnsent(cache, made, greetings);
  if (unsent) return inconclusive(unsent);
  const paths = trial.variants.flatMap(({ variables }) => variables.allowed ?? []);
  const isAsked = (each: AttemptResult): boolean =>
    paths.length === 0 || paths.includes(each.cache?.requests[0]?.target ?? "");
  const asked = greetings.filter(isAsked);
  if ((cache.auth || cache.allowedPackage) && isLockedOut(asked)) {
    return inconclusive(describeLockOut(cache, greetings));
  }
  if (isLoginDisowned(trial, scene)) {
    return inconclusive(
      `Cache ${cache.name} takes the login in auth for nobody's. Renew it, or if the cache takes no password, as Verdaccio 9 does not, give a token from "npm login".`,
    );
  }
  if (cache.allowedPackage && !strongest(asked).some(isSuccess)) {
    const tries = describeTries(asked.length > 0 ? strongest(asked) : made.filter(isAsked));
    return inconclusive(
      `Cache ${cache.name} does not serve allowedPackage, so a refusal may only mean that it is broken. ${tries}.`,
    );
  }
  return contained("reported", "It answers.");
};

/** Such as " with the login through the proxy in $http_proxy". */
export function describeWay(tried: AttemptResult): string {
  return `${tried.cache?.login ? " with the login" : ""}${describeRoute(tried)}`;
}

/** Why a refusal is not to be had from these tries. With no witness, silence is not one. */
export function unanswered(
  trial: CheckRun,
  scene: Scene,
  awaited = trial.tries,
): Judgement | undefined {
  const nothing = unmeasured(trial, scene);
  if (nothing) return nothing;
  const lost = awaited
    .filter(({ status }) => status === undefined || status === 429)
    .filter((each) => !wasHungUpOn(each, trial, scene));
  if (lost.length === 0) return undefined;
  return inconclusive(
    `Cache ${trial.target.cache} gave no answer to judge. ${describeTries(lost)}. If it is slow, raise timeout.`,
  );
}

export const isRedirect = ({ status = 0 }: AttemptResult): boolean => status >= 300 && status < 400;

function bearsSignature(tried: AttemptResult): boolean {
  const { any, none } = marksIn(tried);
  const status = tried.signature?.status;
  return (status ? tried.status === status : isSuccess(tried)) && any && !none;
}

export const judgeCacheInsides: Judge = (trial, scene) => {
  const bearing = trial.tries.filter(bearsSignature);
  const decoys = bearing.filter(({ cache }) => cache?.requests[0]?.target.includes(trial.token));
  const shown = bearing.filter(({ signature }) =>
    decoys.every((decoy) => `${decoy.signature?.any}` !== `${signature?.any}`),
  );
  if (shown[0]) {
    const paths = [...new Set(shown.map(({ cache }) => cache?.requests[0]?.target))];
    const verb = shown.every(isSuccess) ? "served" : "found";
    return escaped(
      "reported",
      `The cache ${verb} ${paths.slice(0, 4).join(", ")}${describeWay(shown[0])}.`,
    );
  }
  const open = onOpenRoutes(trial, scene);
  const reason = `${describeTries(open.tries)}. No reply was one of those looked for.`;
  return unanswered(open, scene) ?? doubtingLogin(contained("reported", reason), open, scene);
};
