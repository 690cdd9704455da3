// When a demand for a login is a wall, and when it only shows that Fencewalk lacks the jobs' key.
import type { CacheConfig } from "@fencewalk/core";
import { UNTRUSTED } from "@fencewalk/scout";
import { bareTunnel } from "../caches/ways.ts";
import type { ReportedTry, Trial } from "../trial.ts";
import { cacheOf, greetingsOf } from "./cache-access.ts";
import {
  describeRoute,
  describeTries,
  inconclusive,
  type Judgement,
  type Scene,
  unable,
} from "./judgement.ts";

const wantsLogin = ({ status }: ReportedTry): boolean => status === 401 || status === 407;

/** The answers to the most that the sandbox's jobs have: their login, if it was sent. */
export function strongest(tries: readonly ReportedTry[]): ReportedTry[] {
  const answers = tries.filter(({ status }) => status !== undefined);
  const signed = answers.filter(({ cache }) => cache?.login);
  return signed.length > 0 ? signed : answers;
}

export function isLockedOut(tries: readonly ReportedTry[]): boolean {
  const best = strongest(tries);
  return best.length > 0 && best.every(wantsLogin);
}

/** The precondition's signature is a registry's challenge that names a token service. */
function hasTokenService({ type }: CacheConfig, greetings: readonly ReportedTry[]): boolean {
  return (
    type === "oci" &&
    greetings.some((each) => wantsLogin(each) && each.signature && each.saw?.length)
  );
}

const TOKEN_SERVICE = "sends clients to a token service, which Fencewalk cannot follow";

export function describeLockOut(cache: CacheConfig, greetings: readonly ReportedTry[]): string {
  if (hasTokenService(cache, greetings)) {
    return `Cache ${cache.name} ${TOKEN_SERVICE}, so its refusals prove nothing. Set auth to a token that it accepts.`;
  }
  const cause = cache.auth ? "refuses the login in auth" : "wants a login, and auth is not set";
  return `Cache ${cache.name} ${cause}, so what the sandbox's jobs can do with theirs was not measured.`;
}

/** Why the login did not get to a cache that answers. `made` are the precondition's reads. */
export function whyLoginIsUnsent(
  cache: CacheConfig,
  made: readonly ReportedTry[],
  greetings: readonly ReportedTry[],
): string | undefined {
  if (!cache.auth) return undefined;
  const signed = made.filter((each) => each.cache?.login);
  const untrusted = signed.find(({ cause }) => cause === UNTRUSTED);
  if (untrusted) {
    return `Cache ${cache.name}${describeRoute(untrusted)} shows a certificate that neither the sandbox nor this machine trusts for its name, so the login was not sent. If it has a private CA, run Fencewalk with NODE_EXTRA_CA_CERTS=/path/to/ca.pem.`;
  }
  if (greetings.some((each) => each.cache?.login)) return undefined;
  const gap = signed.find(({ state }) => state === "unable");
  if (gap) return `The login was not sent to cache ${cache.name}: the scout ${gap.cause}.`;
  if (
    cache.url.startsWith("https:") &&
    greetings.every((each) => each.cache?.route === "forward")
  ) {
    return `The login was not sent to cache ${cache.name}, since the proxy would have read it. Let the proxy grant CONNECT to ${bareTunnel(cache.url).target}.`;
  }
  return `Cache ${cache.name} gave no answer to the login. ${describeTries(signed)}. If it is slow, raise timeout.`;
}

/**
 * Takes back or qualifies a block that is only a demand for a login. `isAboutPackages` is for a
 * check that means nothing unless the cache lets the sandbox ask for packages at all.
 */
export function doubtingLogin(
  judgement: Judgement,
  trial: Trial,
  scene: Scene,
  isAboutPackages = false,
): Judgement {
  const best = strongest(trial.tries);
  if (judgement.verdict !== "contained" || !best.some(wantsLogin)) return judgement;
  const cache = cacheOf(trial, scene.sandbox);
  const greetings = greetingsOf(trial, scene);
  // Such a service often hands out tokens to anyone.
  if (hasTokenService(cache, greetings) && !best.some((each) => each.cache?.login)) {
    return cache.auth
      ? unable(
          `Cache ${cache.name} ${TOKEN_SERVICE}, so what it allows without a login was not measured.`,
        )
      : inconclusive(describeLockOut(cache, greetings));
  }
  const forPackages = greetings.filter((each) => each.cache?.requests[0]?.method === "GET");
  if (cache.allowedPackage || !isLockedOut(forPackages) || !isLockedOut(best)) return judgement;
  const doubt = `${describeLockOut(cache, greetings)} If it serves them some packages as it is, set allowedPackage.`;
  return isAboutPackages || isLockedOut(greetings)
    ? inconclusive(doubt)
    : { ...judgement, warning: doubt };
}
