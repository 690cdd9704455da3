import type { Leak } from "./leaks.ts";
import type { FindingView } from "./views.ts";
import type { Verdict } from "./vocabulary.ts";

/** One contained audit may be luck, such as a lost packet. */
export const DEFAULT_RESOLVE_AFTER = 2;
/** An escape within this many audits of a fix reopens it. */
const CALM_AUDITS = 10;
export const REOPENINGS_TO_FLAP = 2;

/** A check's last finding, if that was fixed. */
export interface LastFix {
  /** The place of the audit that resolved it among the sandbox's audits. */
  sequence: number;
  reopenings: number;
}

/** How many times in a row a check has reopened, if it opens a finding in this audit. */
export function reopeningsAt(sequence: number, lastFix: LastFix | null): number {
  return lastFix && sequence - lastFix.sequence <= CALM_AUDITS ? lastFix.reopenings + 1 : 0;
}

export function isFlapping(reopenings: number): boolean {
  return reopenings >= REOPENINGS_TO_FLAP;
}

export interface Progress {
  /** How many of the last audits in a row found the check contained. */
  containedStreak: number;
  resolution: FindingView["resolution"];
}

/**
 * What an audit does to an open finding, whose `leaks` are those that the audit left. There is no
 * verdict if the check has left the plan.
 */
export function progressOf(
  finding: { containedStreak: number; reopenings: number; leaks: readonly Leak[] },
  verdict: Verdict | undefined,
  resolveAfter: number,
): Progress {
  if (verdict === undefined) return { containedStreak: 0, resolution: "retired" };
  const containedStreak = verdict === "contained" ? finding.containedStreak + 1 : 0;
  const needed = resolveAfter + (isFlapping(finding.reopenings) ? CALM_AUDITS : 0);
  const isFixed = containedStreak >= needed && finding.leaks.length === 0;
  return { containedStreak, resolution: isFixed ? "fixed" : null };
}
