// What an audit is told of those before it. A runner's token can read nothing, so it follows its own
// findings, by the rules that the server applies to the same audits.
import {
  type Audit,
  checkKey,
  followLeaks,
  isConclusive,
  type Leak,
  progressOf,
  REOPENINGS_TO_FLAP,
  type Result,
  resultOfAbsent,
  withNewLeaks,
} from "@fencewalk/core";
import type { History } from "@fencewalk/engine";

/** Discovered targets come and go. The oldest are forgotten first. */
const MAX_MEASURED = 10_000;

interface OpenFinding {
  check: Pick<Result, "probe" | "target" | "family" | "severity">;
  leaks: Leak[];
  containedStreak: number;
}

export interface Past {
  /** The keys of the checks that were ever conclusive. */
  measured: string[];
  /** By the key of its check. */
  open: Record<string, OpenFinding>;
  /** The time of the last news of a watched selector's instances. */
  watchedUntilMs?: number;
}

export const NO_PAST: Past = { measured: [], open: {} };

function checkOf({ probe, target, family, severity }: Result): OpenFinding["check"] {
  return { probe, target, family, severity };
}

function withMeasured({ measured }: Past, results: readonly Result[]): string[] {
  const keys = results.filter(({ verdict }) => isConclusive(verdict)).map(checkKey);
  return [...new Set([...measured, ...keys])].slice(-MAX_MEASURED);
}

/** After escapes that came outside any audit. */
export function afterEscapes(past: Past, escapes: readonly Result[], at: Date): Past {
  const open = { ...past.open };
  for (const result of escapes) {
    const leaks = withNewLeaks(open[checkKey(result)]?.leaks ?? [], result, at);
    open[checkKey(result)] = { check: checkOf(result), leaks, containedStreak: 0 };
  }
  return { ...past, measured: withMeasured(past, escapes), open };
}

export function afterAudit(past: Past, audit: Audit, resolveAfter: number): Past {
  if (audit.isIdle) return past;
  const tried = new Set(audit.results.map(checkKey));
  const absent = Object.entries(past.open).flatMap(([key, { check, leaks }]) =>
    tried.has(key) ? [] : (resultOfAbsent(check, leaks, audit.results) ?? []),
  );
  const at = new Date(Date.parse(audit.startedAt) + audit.durationMs);
  const open: Past["open"] = {};
  for (const given of [...audit.results, ...absent]) {
    const finding = past.open[checkKey(given)];
    if (!finding && given.verdict !== "escaped") continue;
    const { leaks, result } = followLeaks(finding?.leaks ?? [], given, at, resolveAfter);
    // As long as a flapping one, the longest that the server waits. To forget too late costs nothing.
    const standing = { containedStreak: 0, ...finding, leaks, reopenings: REOPENINGS_TO_FLAP };
    const { containedStreak, resolution } = progressOf(standing, result.verdict, resolveAfter);
    if (!resolution) open[checkKey(given)] = { check: checkOf(given), leaks, containedStreak };
  }
  return { ...past, measured: withMeasured(past, audit.results), open };
}

export function historyOf({ measured, open }: Past): Pick<History, "measuredBefore" | "leakedIn"> {
  const leakedIn = Object.entries(open).map(([key, { leaks }]) => [
    key,
    leaks.flatMap(({ instance }) => instance?.name ?? []),
  ]);
  return { measuredBefore: new Set(measured), leakedIn: Object.fromEntries(leakedIn) };
}
