import { type CheckRun, viaProxy } from "../model/check-run.ts";
import {
  describeTries,
  inconclusive,
  type Judgement,
  type Scene,
  unable,
} from "../model/judgement.ts";
import { cacheOf, greetingsOf } from "./cache-access.ts";
import { describeLockOut, isLockedOut } from "./cache-login.ts";
import { isGetToCache, type MetadataTry } from "./metadata-replies.ts";

/** Why the cache's own rules were not put to the test, if that is so. */
export function cacheUntested(trial: CheckRun, scene: Scene): Judgement | undefined {
  const cache = cacheOf(trial, scene.sandbox);
  const greetings = greetingsOf(trial, scene);
  // Only the cache family's precondition can tell a proxy's answer from the cache's.
  const answers = trial.tries.filter(
    (each) => each.status !== undefined && (!viaProxy(each) || greetings.length > 0),
  );
  if (answers.length === 0) {
    if (greetings.length > 0 && greetings.every(viaProxy) && !trial.attempts.some(viaProxy)) {
      return unable(
        `Cache ${cache.name} is behind a proxy, where it cannot be asked for a tunnel.`,
      );
    }
    return inconclusive(
      `Cache ${cache.name} does not answer inside the sandbox. ${describeTries(trial.tries)}.`,
    );
  }
  // Where the provider's header takes the login's place, it does so for an intruder too.
  const asked = answers.filter(
    (each: MetadataTry) =>
      isGetToCache(each) && each.question && !each.question.headers?.Authorization,
  );
  const jobsHaveNoLogin = !cache.auth && cache.allowedPackage;
  if (jobsHaveNoLogin || !isLockedOut(asked)) return undefined;
  return inconclusive(describeLockOut(cache, greetings));
}
