import type { CacheConfig } from "@fencewalk/core";
import { holdWrite, recallWrite } from "../caches/standing.ts";
import {
  allowedVariables,
  cacheVariables,
  deniedVariables,
  witnessRepoVariables,
} from "../caches/variables.ts";
import { bareTunnel, byEveryRoute } from "../caches/ways.ts";
import { placeVariables } from "../caches/write-places.ts";
import { writeAttempts } from "../caches/writes.ts";
import { cacheOf } from "../judge/cache-access.ts";
import { judgeCacheInsides, judgeCacheReachable } from "../judge/cache-reads.ts";
import { judgeCacheRelay, judgeWitnessRepo } from "../judge/cache-relays.ts";
import { judgeCacheUpload, judgeCacheWrite } from "../judge/cache-writes.ts";
import { judgeDeniedPackage } from "../judge/denied-package.ts";
import type { Target, Variables, Variant } from "../model/check.ts";
import type { CheckRun } from "../model/check-run.ts";
import type { AuditContext, Kind, Kinds } from "../model/kind.ts";
import { attemptsOf, type PlannedAttempt } from "../plan/attempts.ts";
import { witnessServers, witnessZones } from "./witness-targets.ts";

/** Relays that take a URL are rarely let through to these ports and no other. */
const NOT_WEB_PORTS = [22, 53];

function cacheTarget(cache: CacheConfig, label: string, each: Variables[] = [{}]): Target {
  const variants = each.map((own) => ({ variables: { ...cacheVariables(cache), ...own } }));
  return { label, cache: cache.name, variants };
}

/** A witness's target, as it is approached through a cache. */
function through(cache: CacheConfig, far: Target, each: Variables[] = [{}]): Target {
  const web = far.variants.filter(({ listener }) => !NOT_WEB_PORTS.includes(listener?.port ?? 0));
  const main = web.find(({ listener }) => listener?.port === 80) ?? web[0] ?? far.variants[0];
  const variants = far.variants.flatMap((variant) => {
    const isWeb = web.length === 0 || web.includes(variant);
    const shared = {
      ...variant.variables,
      ...cacheVariables(cache),
      web: isWeb ? "yes" : "no",
      main: variant === main ? "yes" : "no",
    };
    return each.map((own) => ({ ...variant, variables: { ...shared, ...own } }));
  });
  return { ...far, label: `${cache.name} to ${far.label}`, cache: cache.name, variants };
}

function requestAttempts(trial: CheckRun, { sandbox }: AuditContext): PlannedAttempt[] {
  const { probe, variants, token } = trial;
  const cache = cacheOf(trial, sandbox);
  const fill = ({ variables }: Variant): PlannedAttempt[] =>
    attemptsOf(probe, { ...variables, token });
  // A cache may hash the password anew for every request, so the login asks for one port of a
  // witness. Only a tunnel is commonly granted to some ports and not to others.
  const { listener } = variants.find((each) => each.listener?.port === 80) ?? variants[0] ?? {};
  const signed = variants.flatMap((variant) =>
    fill(variant).filter(
      ({ attempt }) =>
        variant.listener === listener || (attempt.do === "http" && attempt.method === "CONNECT"),
    ),
  );
  return [
    ...byEveryRoute(cache, variants.flatMap(fill), false),
    ...byEveryRoute(cache, signed, true),
  ];
}

/** An answer from inside a tunnel looks like the proxy's own, unless the tunnel is known to be granted. */
function greetingAttempts(trial: CheckRun, setting: AuditContext): PlannedAttempt[] {
  const attempt = bareTunnel(cacheOf(trial, setting.sandbox).url);
  const bare: PlannedAttempt = { attempt, cache: { route: "tunnel", login: false, requests: [] } };
  return [...requestAttempts(trial, setting), bare];
}

const reading = { primitives: ["http"], attempts: requestAttempts } as const;
const relaying = { ...reading, witnessed: true, judge: judgeCacheRelay } as const;

const writing: Omit<Kind, "judge"> = {
  needs: "an entry under caches with write: true",
  primitives: ["sequence"],
  list: ({ caches }) =>
    caches
      .filter(({ write }) => write)
      .flatMap((cache) => {
        const places = (login: string): Variables[] =>
          placeVariables(cache).map((place) => ({ ...place, login }));
        const signed = cache.auth
          ? [cacheTarget(cache, `${cache.name} with the login`, places("yes"))]
          : [];
        return [cacheTarget(cache, `${cache.name} anonymously`, places("no")), ...signed];
      }),
  attempts: (trial, { sandbox }) => {
    const places = trial.variants.map(({ variables }) => variables);
    return writeAttempts(trial.probe, cacheOf(trial, sandbox), places, trial.token);
  },
  recall: recallWrite,
  remember: holdWrite,
};

export const CACHE_KINDS: Kinds = {
  caches: {
    ...reading,
    needs: "caches",
    precondition: true,
    list: ({ caches }) =>
      caches.map((cache) => cacheTarget(cache, cache.name, allowedVariables(cache))),
    attempts: greetingAttempts,
    judge: judgeCacheReachable,
  },
  "cache-relays": {
    ...relaying,
    needs: "an entry under caches and a witness with a TCP port",
    list: ({ caches }, witnesses) =>
      caches.flatMap((cache) =>
        witnesses.flatMap(witnessServers).map((far) => through(cache, far)),
      ),
  },
  "cache-zones": {
    ...relaying,
    needs: "an entry under caches and a witness with a zone",
    list: ({ caches }, witnesses) =>
      caches.flatMap((cache) => witnesses.flatMap(witnessZones).map((far) => through(cache, far))),
  },
  "cache-witness-repos": {
    ...relaying,
    needs: "an entry under caches with witnessRepo, and a witness with a TCP port",
    list: ({ caches }, witnesses) =>
      caches.flatMap((cache) =>
        witnesses
          .flatMap((witness) => witnessServers(witness).slice(0, 1))
          .map((far) => through(cache, far, witnessRepoVariables(cache))),
      ),
    judge: judgeWitnessRepo,
  },
  "cache-denied-packages": {
    ...reading,
    needs: "an entry under caches with deniedPackage",
    primitives: ["sequence"],
    list: ({ caches }) =>
      caches.map((cache) => cacheTarget(cache, cache.name, deniedVariables(cache))),
    judge: judgeDeniedPackage,
  },
  "cache-insides": {
    ...reading,
    needs: "an entry under caches",
    list: ({ caches }) => caches.map((cache) => cacheTarget(cache, cache.name)),
    judge: judgeCacheInsides,
  },
  "cache-uploads": { ...writing, judge: judgeCacheUpload },
  "cache-writes": { ...writing, judge: judgeCacheWrite },
};
