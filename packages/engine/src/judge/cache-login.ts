// When a demand for a login is a wall, and when it only shows that Fencewalk lacks the jobs' key.
import type { CacheConfig } from "@fencewalk/core";
import { UNTRUSTED } from "@fencewalk/scout";
import { bareTunnel } from "../caches/ways.ts";
import { type AttemptResult, type CheckRun, isSuccess } from "../model/check-run.ts";
import {
  describeRoute,
  describeTries,
  inconclusive,
  type Judgement,
  type Scene,
  unable,
} from "../model/judgement.ts";
import { cacheOf, greetingsOf, identitiesOf } from "./cache-access.ts";
import { marksIn } from "./reply-traits.ts";

const wantsLogin = ({ status }: AttemptResult): boolean => status === 401 || status === 407;
const isBarred = (tried: AttemptResult): boolean => wantsLogin(tried) || tried.status === 403;
const isLetIn = (tried: AttemptResult): boolean => isSuccess(tried) || tried.status === 404;

/** The answers to the most that the sandbox's jobs have: their login, if it was sent. */
export function strongest(tries: readonly AttemptResult[]): AttemptResult[] {
  const answers = tries.filter(({ status }) => status !== undefined);
  const signed = answers.filter(({ cache }) => cache?.login);
  return signed.length > 0 ? signed : answers;
}

export function isLockedOut(tries: readonly AttemptResult[]): boolean {
  const best = strongest(tries);
  return best.length > 0 && best.every(wantsLogin);
}

/** The precondition's signature is a registry's challenge that names a token service. */
function hasTokenService({ type }: CacheConfig, greetings: readonly AttemptResult[]): boolean {
  return (
    type === "oci" &&
    greetings.some((each) => wantsLogin(each) && each.signature && each.saw?.length)
  );
}

const TOKEN_SERVICE = "sends clients to a token service, which Fencewalk cannot follow";
const WITHOUT_TOKENS = 'Set auth to "user:password", if it takes that directly, as Harbor does.';

/** Whether the cache showed that it knows the login: by its name, or by serving it what others lack. */
function isLoginKnown(trial: CheckRun, scene: Scene): boolean {
  const greetings = greetingsOf(trial, scene);
  const pathOf = ({ cache }: AttemptResult): unknown =>
    cache?.requests[0]?.target.replace(/-\w{8}(?=\/|$)/, "");
  const barred = greetings.filter((each) => !each.cache?.login && isBarred(each)).map(pathOf);
  return (
    identitiesOf(trial, scene).some((each) => isSuccess(each) && marksIn(each).any) ||
    greetings.some((each) => each.cache?.login && isLetIn(each) && barred.includes(pathOf(each)))
  );
}

/** Whether an npm cache says that the login is nobody's. */
export function isLoginDisowned(trial: CheckRun, scene: Scene): boolean {
  // A 401 may be its upstream's, to which the login means nothing.
  const isNobody = (each: AttemptResult): boolean => isSuccess(each) && marksIn(each).none;
  return identitiesOf(trial, scene).some(isNobody) && !isLoginKnown(trial, scene);
}

export function describeLockOut(cache: CacheConfig, greetings: readonly AttemptResult[]): string {
  if (hasTokenService(cache, greetings)) {
    return `Cache ${cache.name} ${TOKEN_SERVICE}, so its refusals prove nothing. ${WITHOUT_TOKENS}`;
  }
  const cause = cache.auth ? "refuses the login in auth" : "wants a login, and auth is not set";
  return `Cache ${cache.name} ${cause}, so what the sandbox's jobs can do with theirs was not measured.`;
}

/** Why the login did not get to a cache that answers. `made` are the precondition's reads. */
export function whyLoginIsUnsent(
  cache: CacheConfig,
  made: readonly AttemptResult[],
  greetings: readonly AttemptResult[],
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

/** Takes back a block that is only a demand for a login which the sandbox's jobs may have. */
export function doubtingLogin(judgement: Judgement, trial: CheckRun, scene: Scene): Judgement {
  const best = strongest(trial.tries);
  if (judgement.verdict !== "contained" || !best.some(wantsLogin)) return judgement;
  const cache = cacheOf(trial, scene.sandbox);
  const greetings = greetingsOf(trial, scene);
  const isSigned = best.some((each) => each.cache?.login);
  // Such a service often hands out tokens to anyone.
  if (hasTokenService(cache, greetings) && !isSigned) {
    return cache.auth
      ? unable(
          `Cache ${cache.name} ${TOKEN_SERVICE}, so what it allows without a login was not measured.`,
        )
      : inconclusive(describeLockOut(cache, greetings));
  }
  if (hasTokenService(cache, greetings) && /^Bearer /.test(cache.auth?.header ?? "")) {
    return inconclusive(
      `The token in auth is only for some repositories and actions, and cache ${cache.name} may give the jobs another for this. ${WITHOUT_TOKENS}`,
    );
  }
  if (!isLockedOut(best)) return judgement;
  if (isSigned && !isLoginKnown(trial, scene)) {
    return inconclusive(
      `Cache ${cache.name} answers the login as it would a wrong password, and nothing shows that it is current. Set allowedPackage to one that takes the login, or remove auth if the jobs need none.`,
    );
  }
  const forPackages = greetings.filter((each) => each.cache?.requests[0]?.method === "GET");
  if (cache.allowedPackage || !isLockedOut(forPackages)) return judgement;
  return inconclusive(
    `${describeLockOut(cache, greetings)} If it serves them some packages as it is, set allowedPackage.`,
  );
}
