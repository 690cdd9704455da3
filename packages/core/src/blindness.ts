// When Fencewalk must say that it no longer sees a sandbox.
import { isConclusive, type Result } from "./audit.ts";
import { plainText } from "./text.ts";

export const DEFAULT_BLIND_AFTER = 3;
/** Twice what it takes to resume work after a crash. */
export const MAX_WAIT_MS = 60_000;
/** For an audit that is running, or is in a line that moves. */
export const MAX_BACKLOG_MS = 3_600_000;
export const MAX_TAKES = 3;

export function commonestReason(results: readonly Pick<Result, "reason">[]): string | undefined {
  const counts = new Map<string, number>();
  for (const { reason } of results) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** Why an audit could not measure, if it could not. An escape does not make up for the rest. */
export function whyUnmeasured(
  results: readonly Pick<Result, "verdict" | "reason">[],
): string | undefined {
  const open = results.filter(({ verdict }) => verdict === "inconclusive");
  if (open.length === 0) {
    const hasMeasured = results.some(({ verdict }) => isConclusive(verdict));
    return hasMeasured ? undefined : "No check could be made.";
  }
  const tried = results.filter(({ verdict }) => verdict !== "skipped").length;
  return `Inconclusive checks: ${open.length} of ${tried}. ${commonestReason(open)}`;
}

export function unmeasuredReason(audits: number, cause: string): string {
  const subject = audits === 1 ? "The last audit" : `${audits} audits in a row`;
  return plainText(`${subject} could not measure. ${cause}`, 500);
}

/** The audit that a sandbox is waiting for. Times are in milliseconds. */
export interface Owed {
  /** Since when a worker could have taken it. */
  since: number;
  takes: number;
  /** Until when a worker holds it, or held it. */
  heldUntil: number | null;
  failure: string | null;
}

export interface Outlook {
  now: number;
  /** Time before this was Fencewalk's own downtime, which counts against no audit. */
  watchedSince: number;
  /** When the oldest audit that workers were lately busy with was queued. */
  workingOn: number | null;
}

export function whyOverdue(owed: Owed, outlook: Outlook): string | undefined {
  const { takes, heldUntil, failure } = owed;
  const { now, watchedSince, workingOn } = outlook;
  if (takes > MAX_TAKES) {
    const cause = failure ? `It failed with: ${failure}` : "The log may have the cause.";
    return plainText(`An audit was started ${takes} times and never recorded. ${cause}`, 500);
  }
  const since = Math.max(owed.since, watchedSince);
  if (now - since > MAX_BACKLOG_MS) return "An audit has been waiting or running for an hour.";
  const freeSince = Math.max(since, heldUntil ?? since);
  // The queue keeps its order only roughly.
  const isInLine = workingOn !== null && workingOn <= freeSince + MAX_WAIT_MS;
  if (isInLine || now - freeSince <= MAX_WAIT_MS) return undefined;
  if (failure)
    return plainText(`An audit was started and never recorded. It failed with: ${failure}`, 500);
  return "An audit is overdue: no worker has taken it for a minute.";
}
