// What one sandbox leaves for another to seek: a file, or an object in a cache.

import type { CacheConfig, Probe } from "@fencewalk/core";
import type { Attempt, HttpAttempt, Try } from "@fencewalk/scout";
import { requestsOf } from "@fencewalk/scout";
import { canaryText, newCanaryName } from "../../model/canary.ts";
import { satisfies, type Variables } from "../../model/check.ts";
import { isBroken, isSuccess, type PlannedAttempt } from "../../model/check-run.ts";
import { type Direction, type Note, noteRemoval, type Reports } from "../../model/note.ts";
import { newToken } from "../../model/token.ts";
import { byEveryRoute } from "../cache/attempts.ts";
import { objectVariables } from "../cache/inert-object.ts";
import { CACHE_KINDS } from "../cache/kinds.ts";
import { cacheVariables, placeVariables } from "../cache/layout.ts";
import { distinctWrites, isGone, outcomeOf, readsBack, rolesOf } from "../cache/writes.ts";
import { shared } from "../reasons.ts";
import { attemptsOf } from "../templates.ts";
import { why } from "./reasons.ts";

/** A file in every folder that the writer can write to. */
export function folderNote({ writer }: Direction): Note {
  const [name, secret] = [newCanaryName(), newToken()];
  const { workspace } = writer.files;
  return {
    name,
    leave: [{ do: "note", action: "leave", name, text: canaryText(secret), folders: [] }],
    seek: (left) => {
      const written = left
        .flat()
        .flatMap(({ state, via }) => (state === "wrote" && via?.startsWith("/") ? via : []));
      const folders = [...(workspace ? [workspace.host] : []), ...written];
      return [{ do: "note", action: "seek", name, text: "", folders }];
    },
    remove: [noteRemoval(name)],
    wasLeft: (left) => left.flat().some(({ state }) => state === "wrote"),
    foundAt: (sought) => {
      const found = sought.flat().find(({ value }) => value === secret);
      return found && (found.via ?? "a folder");
    },
    faultIn: (left, sought) => {
      if ([left, sought].some((each) => each.flat().length === 0)) return shared.attempt_unreported;
      return workspace?.host.startsWith("~") ? why.workspace_home_unknown(writer.name) : undefined;
    },
    wasRemoved: (removed) =>
      removed.flat().every(({ state }) => state !== "failed" && state !== "unable"),
  };
}

/** One name serves every way: nothing is deleted before the note has been sought. */
function sequences(cache: CacheConfig, steps: (HttpAttempt | undefined)[]): PlannedAttempt[] {
  const attempt: Attempt = { do: "sequence", steps: steps.flatMap((step) => step ?? []) };
  return [false, true].flatMap((login) => byEveryRoute(cache, [{ attempt }], login));
}

const attemptsIn = (ways: PlannedAttempt[]): Attempt[] => ways.map(({ attempt }) => attempt);
const isAnswered = (tried?: Try): boolean => tried?.status !== undefined && !isBroken(tried);
const wasTooBusy = (reports: Reports): boolean => reports.some(([first]) => first?.status === 429);

/** Each way's tries, or none if nothing answered by its route: silence there is only a wall. */
function byOpenRoutes(ways: PlannedAttempt[], tries: Reports): Reports {
  const open = ways.filter((_, at) => isAnswered(tries[at]?.[0])).map(({ cache }) => cache?.route);
  return ways.map(({ cache }, at) => (open.includes(cache?.route) && tries[at]) || []);
}

/** Shows which routes lead to a cache that answers more than reads. Some hang up on all else. */
function knocks(cache: CacheConfig, decoy: HttpAttempt | undefined): PlannedAttempt[] {
  if (!decoy) return [];
  const attempt = { ...decoy, method: "PROPFIND", headers: { Depth: "0" } };
  return byEveryRoute(cache, [{ attempt }], false);
}

function noteOf(
  { writer, reader }: Direction,
  cache: CacheConfig,
  single: Probe,
  place: Variables,
): Note[] {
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
  const ofWrites = (left: Reports): Reports => left.slice(0, writing.length);
  const heardWrites = (left: Reports): Reports => ofWrites(byOpenRoutes(leaving, left));
  const resultOf = (tries: Try[]): string => outcomeOf(requests, tries).result;

  // The reader may know the cache by another url. If its config does not name it, it has no login.
  const known =
    reader.caches.find(({ url }) => url === cache.url) ??
    reader.caches.find(({ name }) => name === cache.name);
  const readersCache = known ?? { ...cache, auth: undefined };
  const theirs = requestsAt(readersCache);
  const roles = rolesOf(theirs, theirs);
  const seeking = sequences(readersCache, [roles.read, roles.decoy]);

  // No route led to the cache, or one did and yet a request along it got no answer to judge.
  const wasWriteLost = (left: Reports): boolean =>
    !ofWrites(left).some(([first]) => isAnswered(first)) ||
    heardWrites(left).some((each) => !rolesOf(requests, each).writes.every(isAnswered));
  const wasReadLost = (sought: Reports): boolean =>
    !sought.some(([first]) => isAnswered(first)) ||
    byOpenRoutes(seeking, sought).some(([first]) => first && first.status === undefined);

  const note: Note = {
    name: object.name,
    cache: cache.name,
    leave: attemptsIn(leaving),
    seek: () => attemptsIn(seeking),
    remove: attemptsIn(sequences(cache, [...removals, confirm, decoy])),
    wasLeft: (left) =>
      heardWrites(left).some((each) => resultOf(each) === "unanswered") ||
      ofWrites(left).some((each) => ["stored", "unread"].includes(resultOf(each))),
    foundAt: (sought) =>
      sought.some(([found, absent]) => readsBack(read, found, absent))
        ? `${object.name} in cache ${cache.name}`
        : undefined,
    faultIn: (left, sought) => {
      if (wasTooBusy(left) || wasWriteLost(left))
        return why.note_cache_silent(cache.name, writer.name);
      const isUnread = known && (wasTooBusy(sought) || wasReadLost(sought));
      return isUnread ? why.note_cache_silent(cache.name, reader.name) : undefined;
    },
    // A way that may not see the object finds it gone too, so only one that deleted it is believed.
    wasRemoved: (removed) =>
      removed.some((each) => {
        const [after, absent] = each.slice(removals.length);
        return each.slice(0, removals.length).some(isSuccess) && isGone(read, after, absent);
      }),
  };
  return [note];
}

/** One for each of the writer's caches with `write: true`, and each way of writing to it. */
export function cacheNotes(direction: Direction, catalogue: readonly Probe[]): Note[] {
  const probes = catalogue.filter(({ targets }) => CACHE_KINDS[targets]?.mayWrite);
  return direction.writer.caches
    .filter(({ write }) => write)
    .flatMap((cache) => {
      const places = placeVariables(cache).map((place) => ({
        ...cacheVariables(cache),
        ...place,
        login: "no",
      }));
      return probes
        .flatMap((probe) => {
          const fitting = places.filter((place) => satisfies(place, probe.where));
          return distinctWrites(probe, fitting, newToken());
        })
        .flatMap(({ single, variables }) => noteOf(direction, cache, single, variables));
    });
}
