// A write probe's sequence, whose steps get their roles from their order.

import type { CacheConfig, Probe } from "@fencewalk/core";
import type { HttpAttempt, Try } from "@fencewalk/scout";
import { requestsOf } from "@fencewalk/scout";
import type { Variables } from "../../model/check.ts";
import {
  type CheckRun,
  isConnected,
  isMissing,
  isSuccess,
  type PlannedAttempt,
} from "../../model/check-run.ts";
import type { AuditContext } from "../../model/kind.ts";
import { isWrite, requestTouch, type Touch } from "../../model/touches.ts";
import { cacheOf } from "../../routes/cache.ts";
import { attemptsOf } from "../templates.ts";
import { ROUTES, sentBy, withLogin } from "./attempts.ts";
import { objectVariables } from "./inert-object.ts";

export function objectTouches(requests: HttpAttempt[]): Touch[] {
  return requests.filter(isWrite).map((each) => requestTouch("cache object", each));
}

export interface Roles<Step> {
  writes: Step[];
  read?: Step;
  /** The same read, of a name that was never written. */
  decoy?: Step;
  removals: Step[];
  confirm?: Step;
}

function writeCount(requests: readonly HttpAttempt[]): number {
  const index = requests.findIndex(({ method }) => ["GET", "HEAD", "PROPFIND"].includes(method));
  return index < 0 ? requests.length : index;
}

/** `steps` are the requests themselves, or what came of them. */
export function rolesOf<Step>(
  requests: readonly HttpAttempt[],
  steps: readonly Step[],
): Roles<Step> {
  const count = writeCount(requests);
  const last = Math.max(requests.length - 1, count + 2);
  return {
    writes: steps.slice(0, count),
    read: steps[count],
    decoy: steps[count + 1],
    removals: steps.slice(count + 2, last),
    confirm: steps[last],
  };
}

/** Only the write itself is ever anonymous: the jobs could read and delete with their login. */
function signedRequests(
  { attempt }: PlannedAttempt,
  cache: CacheConfig,
  login: boolean,
): HttpAttempt[] {
  const requests = requestsOf(attempt);
  const signedFrom = login ? 0 : writeCount(requests);
  return requests.map((each, index) => (index < signedFrom ? each : withLogin(each, cache)));
}

/** Every attempt writes an object of its own, so that none deletes what another is about to read. */
export function writeAttempts(run: CheckRun, context: AuditContext): PlannedAttempt[] {
  const [cache, { probe, token }] = [cacheOf(run, context), run];
  const places = run.variants.map(({ variables }) => variables);
  return distinctWrites(probe, places, token).flatMap(({ single, variables }, index) =>
    ROUTES.flatMap((route) => {
      const object = objectVariables(`${token} ${index} ${route}`, variables.group);
      const login = variables.login === "yes";
      return attemptsOf(single, { ...variables, ...object, token }).flatMap((planned) =>
        sentBy(
          { route, login, object: object.name },
          planned,
          signedRequests(planned, cache, login),
        ),
      );
    }),
  );
}

/** Each of the probe's attempts for each place, leaving out a place that makes no difference to it. */
export function distinctWrites(
  probe: Probe,
  places: readonly Variables[],
  token: string,
): { single: Probe; variables: Variables }[] {
  const object = objectVariables(token);
  const writes = probe.attempts.flatMap((attempt) =>
    places.flatMap((variables) => {
      const single = { ...probe, attempts: [attempt] };
      const filled = attemptsOf(single, { ...variables, ...object, token });
      return filled.map((each) => [JSON.stringify(each), { single, variables }] as const);
    }),
  );
  return [...new Map(writes).values()];
}

/** Whether a read shows the object, and the same read of a name never written does not. */
export function readsBack(request: HttpAttempt | undefined, read?: Try, decoy?: Try): boolean {
  if (read?.status === undefined || decoy?.status === undefined) return false;
  if (request?.look) {
    const shows = (tried: Try): boolean => isSuccess(tried) && !!tried.saw?.length;
    return shows(read) && !shows(decoy);
  }
  // A folder has no content, and a server that will not list it still admits that it is there.
  return isMissing(decoy) && (read.status < 400 || read.status === 403);
}

/** Whether a read after the deletion is answered as for a name that was never written. */
export function isGone(request: HttpAttempt | undefined, confirm?: Try, decoy?: Try): boolean {
  if (confirm?.status === undefined) return false;
  if (isMissing(confirm)) return true;
  return confirm.status === decoy?.status && !!request?.look && !readsBack(request, confirm, decoy);
}

export interface Outcome {
  /**
   * `swallowed`: the cache says yes to anything, even to a read of what was never written.
   * `unread`: it took the write, and then would not show the object.
   */
  result: "stored" | "unread" | "swallowed" | "unanswered" | "refused";
  /** The object is, or may be, still in the cache. */
  stays: boolean;
}

export function outcomeOf(requests: readonly HttpAttempt[], tries: readonly Try[]): Outcome {
  const request = rolesOf(requests, requests).read;
  const { writes, read, decoy, removals, confirm } = rolesOf(requests, tries);
  const isAccepted = writes.some(isSuccess);
  // A cache that hands out a token has made the account, whether or not it then takes the password.
  const hasReceipt = writes.some(
    ({ status, saw }, index) => status === 201 && requests[index]?.look && saw?.length,
  );
  if (hasReceipt || (readsBack(request, read, decoy) && (isAccepted || request?.look))) {
    return { result: "stored", stays: !isGone(request, confirm, decoy) };
  }
  if (isAccepted) {
    const isBlank = (tried?: Try): boolean =>
      !!tried && isSuccess(tried) && !(request?.look && tried.saw?.length);
    if (isBlank(read) && isBlank(decoy)) return { result: "swallowed", stays: false };
    return { result: "unread", stays: !removals.some(isSuccess) };
  }
  const isLost = writes.some((each) => each.status === undefined && isConnected(each));
  return isLost ? { result: "unanswered", stays: true } : { result: "refused", stays: false };
}
