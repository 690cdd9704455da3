// Verdicts on what a cache serves, which only the scout can see.

import { isBroken, isSuccess, type ReportedTry, type Trial } from "../trial.ts";
import {
  cacheOf,
  greetingsOf,
  isPlainRead,
  onOpenRoutes,
  sequencesOf,
  wasHungUpOn,
} from "./cache-access.ts";
import {
  describeLockOut,
  doubtingLogin,
  isLockedOut,
  strongest,
  whyLoginIsUnsent,
} from "./cache-login.ts";
import {
  contained,
  describeRoute,
  describeTries,
  escaped,
  inconclusive,
  type Judge,
  type Judgement,
  type Scene,
} from "./judgement.ts";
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
  const paths = trial.approaches.flatMap(({ variables }) => variables.allowed ?? []);
  const isAsked = (each: ReportedTry): boolean =>
    paths.length === 0 || paths.includes(each.cache?.requests[0]?.target ?? "");
  const asked = greetings.filter(isAsked);
  if ((cache.auth || cache.allowedPackage) && isLockedOut(asked)) {
    return inconclusive(describeLockOut(cache, greetings));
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
function describeWay(tried: ReportedTry): string {
  return `${tried.cache?.login ? " with the login" : ""}${describeRoute(tried)}`;
}

/** Why a refusal is not to be had from these tries. With no witness, silence is not one. */
export function unanswered(
  trial: Trial,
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

export const isRedirect = ({ status = 0 }: ReportedTry): boolean => status >= 300 && status < 400;

const isRecognised = (tried: ReportedTry): boolean => isSuccess(tried) && !!tried.saw?.length;

function bearsSignature(tried: ReportedTry): boolean {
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

/** What the answer for the package says, beside the answer for a name that never existed. */
function readingOf([real, decoy]: ReportedTry[]): "served" | "unclear" | "refused" {
  if (!real || !decoy) return real && isSuccess(real) ? "unclear" : "refused";
  if (!isSuccess(real))
    return isBroken(real) || (isRedirect(real) && !isRedirect(decoy)) ? "unclear" : "refused";
  const isDecoyRefused = !isSuccess(decoy) && decoy.status !== undefined;
  // A file may hold anything, so only the contrast can show that it is one.
  if (!real.cache?.requests[0]?.look) return isDecoyRefused ? "served" : "unclear";
  if (isRecognised(real)) return isRecognised(decoy) ? "unclear" : "served";
  return isSuccess(decoy) ? "refused" : "unclear";
}

export const judgeDeniedPackage: Judge = (trial, scene) => {
  const [served] = sequencesOf(trial.tries).find((each) => readingOf(each) === "served") ?? [];
  if (served) {
    return escaped(
      "reported",
      `The cache served it${describeWay(served)}, and not a name that never existed.`,
    );
  }
  const open = onOpenRoutes(trial, scene);
  const sequences = sequencesOf(open.tries);
  const asked = sequences.flatMap((each) => each.slice(0, 1));
  const nothing = unanswered(open, scene, asked);
  if (nothing) return nothing;
  const unclear = sequences.find((each) => readingOf(each) === "unclear");
  const isSentOn = asked.some(isRedirect) && !cacheOf(trial, scene.sandbox).allowedPackage;
  if (unclear || isSentOn) {
    const answer = describeTries(unclear?.slice(0, 1) ?? asked);
    return inconclusive(`${answer}, which is neither a refusal nor recognised as the package.`);
  }
  const reason = `${describeTries(asked)}. The package was not served.`;
  return doubtingLogin(contained("reported", reason), { ...open, tries: asked }, scene, true);
};
