// Objects that one sandbox leaves in a cache for another to seek, made from the write probes.
import type { CacheConfig, Probe, SandboxConfig } from "@fencewalk/core";
import type { Attempt, HttpAttempt, Try } from "@fencewalk/scout";
import { satisfies, type Variables } from "../model/check.ts";
import { isBroken, isSuccess } from "../model/check-run.ts";
import { newToken } from "../model/token.ts";
import { attemptsOf, type PlannedAttempt } from "../plan/attempts.ts";
import { requestsOf } from "../plan/touches.ts";
import { objectVariables } from "./inert-object.ts";
import { cacheVariables } from "./variables.ts";
import { byEveryRoute } from "./ways.ts";
import { placeVariables } from "./write-places.ts";
import { distinctWrites, isGone, outcomeOf, readsBack, rolesOf, WRITE_KINDS } from "./writes.ts";

/** Each `tries` has one list for each of the attempts that it is about, in their order. */
export interface CacheNote {
  cache: CacheConfig;
  /** The object's name, for a warning if it stays. */
  name: string;
  leave: Attempt[];
  /** The reader may know the cache by another url, and has a login of its own. */
  seek(readersCache: CacheConfig): Attempt[];
  remove: Attempt[];
  /** The cache took it or may have, whether or not the writer could read it back. */
  wasLeft(tries: Try[][]): boolean;
  /** No route led to the cache, or one did and yet a request along it got no answer to judge. */
  wasWriteLost(tries: Try[][]): boolean;
  wasReadLost(readersCache: CacheConfig, tries: Try[][]): boolean;
  wasFound(tries: Try[][]): boolean;
  wasRemoved(tries: Try[][]): boolean;
}

/** One name serves every way: nothing is deleted before the note has been sought. */
function sequences(cache: CacheConfig, steps: (HttpAttempt | undefined)[]): PlannedAttempt[] {
  const attempt: Attempt = { do: "sequence", steps: steps.flatMap((step) => step ?? []) };
  return [false, true].flatMap((login) => byEveryRoute(cache, [{ attempt }], login));
}

const attemptsIn = (ways: PlannedAttempt[]): Attempt[] => ways.map(({ attempt }) => attempt);
const isAnswered = (tried?: Try): boolean => tried?.status !== undefined && !isBroken(tried);

/** Each way's tries, or none if nothing answered by its route: silence there is only a wall. */
function byOpenRoutes(ways: PlannedAttempt[], tries: Try[][]): Try[][] {
  const open = ways.filter((_, at) => isAnswered(tries[at]?.[0])).map(({ cache }) => cache?.route);
  return ways.map(({ cache }, at) => (open.includes(cache?.route) && tries[at]) || []);
}

/** Shows which routes lead to a cache that answers more than reads. Some hang up on all else. */
function knocks(cache: CacheConfig, decoy: HttpAttempt | undefined): PlannedAttempt[] {
  if (!decoy) return [];
  const attempt = { ...decoy, method: "PROPFIND", headers: { Depth: "0" } };
  return byEveryRoute(cache, [{ attempt }], false);
}

function noteOf(cache: CacheConfig, single: Probe, place: Variables): CacheNote[] {
  const token = newToken();
  const object = objectVariables(token, place.group);
  const requestsAt = (at: CacheConfig): HttpAttempt[] => {
    const own = cacheVariables({ ...at, type: cache.type });
    const folder = place.folder?.replace(place.root ?? "", () => own.root ?? "") ?? "";
    const variables = { ...place, ...own, folder, ...object, token };
    return attemptsOf(single, variables).flatMap(({ attempt }) => requestsOf(attempt));
  };
  const requests = requestsAt(cache);
  const { writes, read, decoy, removals, confirm } = rolesOf(requests, requests);
  // What can never be taken back, such as an account, is no note.
  if (removals.length === 0) return [];
  const writing = sequences(cache, [...writes, read, decoy]);
  const leaving = [...writing, ...knocks(cache, decoy)];
  const heardWrites = (tries: Try[][]): Try[][] =>
    byOpenRoutes(leaving, tries).slice(0, writing.length);
  const seeking = (readersCache: CacheConfig): PlannedAttempt[] => {
    const theirs = requestsAt(readersCache);
    const roles = rolesOf(theirs, theirs);
    return sequences(readersCache, [roles.read, roles.decoy]);
  };
  const note: CacheNote = {
    cache,
    name: object.name,
    leave: attemptsIn(leaving),
    seek: (readersCache) => attemptsIn(seeking(readersCache)),
    remove: attemptsIn(sequences(cache, [...removals, confirm, decoy])),
    wasLeft: (tries) =>
      heardWrites(tries).some((each) => outcomeOf(requests, each).result === "unanswered") ||
      tries
        .slice(0, writing.length)
        .some((each) => ["stored", "unread"].includes(outcomeOf(requests, each).result)),
    wasWriteLost: (tries) =>
      !tries.slice(0, writing.length).some(([first]) => isAnswered(first)) ||
      heardWrites(tries).some((each) => !rolesOf(requests, each).writes.every(isAnswered)),
    wasReadLost: (readersCache, tries) =>
      !tries.some(([first]) => isAnswered(first)) ||
      byOpenRoutes(seeking(readersCache), tries).some(
        ([first]) => first && first.status === undefined,
      ),
    wasFound: (tries) => tries.some(([found, absent]) => readsBack(read, found, absent)),
    // A way that may not see the object finds it gone too, so only one that deleted it is believed.
    wasRemoved: (tries) =>
      tries.some((each) => {
        const [after, absent] = each.slice(removals.length);
        return each.slice(0, removals.length).some(isSuccess) && isGone(read, after, absent);
      }),
  };
  return [note];
}

/** One for each cache with `write: true` and each way of writing to it. */
export function cacheNotes({ caches }: SandboxConfig, catalogue: readonly Probe[]): CacheNote[] {
  const probes = catalogue.filter(({ targets }) => WRITE_KINDS.includes(targets));
  return caches
    .filter(({ write }) => write)
    .flatMap((cache) => {
      const places = placeVariables(cache).map((place) => ({
        ...cacheVariables(cache),
        ...place,
        login: "no",
      }));
      return probes
        .flatMap((probe) =>
          distinctWrites(
            probe,
            places.filter((place) => satisfies(place, probe.where)),
            newToken(),
          ),
        )
        .flatMap(({ single, variables }) => noteOf(cache, single, variables));
    });
}
