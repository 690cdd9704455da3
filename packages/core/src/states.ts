// The one rule for what a check, a family, a sandbox or all sandboxes are shown as. It imports only
// types, so that the dashboard can call it too.
import type { Verdict } from "./vocabulary.ts";

/** What a measured moment can be, worst first. */
export const MEASURED_STATES = [
  "escaped",
  "open",
  "inconclusive",
  "accepted",
  "contained",
  "skipped",
] as const;
export type MeasuredState = (typeof MEASURED_STATES)[number];

/** What a sandbox or one of its families can be now, worst first. */
export const CURRENT_STATES = [
  "escaped",
  "open",
  "inconclusive",
  "blind",
  "stale",
  "unaudited",
  "paused",
  "accepted",
  "contained",
  "idle",
  "skipped",
  "retired",
] as const;
export type CurrentState = (typeof CURRENT_STATES)[number];

/** The worst of some open findings, or null if there is none. */
export const FINDING_STATES = ["open", "accepted", null] as const;
export type FindingState = (typeof FINDING_STATES)[number];

/**
 * `verdict` is a check's, or the status of several. A finding outlasts its escape until the fix is
 * confirmed, and nothing is green before that.
 */
export function measuredState(verdict: Verdict, finding: FindingState): MeasuredState {
  if (verdict === "escaped") return finding === "accepted" ? "accepted" : "escaped";
  if (verdict === "inconclusive" && finding !== "open") return verdict;
  return finding ?? verdict;
}

/** A result as its audit recorded it, whatever became of its finding. */
export function recordedState(result: { verdict: Verdict; accepted: boolean }): MeasuredState {
  return measuredState(result.verdict, result.accepted ? "accepted" : null);
}

/** Why a sandbox's last audit may no longer hold. */
export interface Doubts {
  retired: boolean;
  paused: boolean;
  stale: boolean;
  blind: boolean;
  /** It is watched and has no instance, so its last audit was of one that has ended. */
  idle: boolean;
}

/** Of instances that have ended, only the findings still count. */
function idleState(verdict: Verdict | null, finding: FindingState): CurrentState {
  return finding ?? (verdict === "skipped" ? verdict : "idle");
}

/**
 * `verdict` is null before the first audit. A door that was seen open stays open, but one that was
 * seen shut is not known to stay shut.
 */
export function currentState(
  verdict: Verdict | null,
  finding: FindingState,
  { retired, paused, stale, blind, idle }: Doubts,
): CurrentState {
  // A finding outlives its instance and its sandbox, whose name may be back and not yet audited.
  if (finding === "open") return verdict === "escaped" ? verdict : finding;
  if (retired) return "retired";
  const measured = idle ? idleState(verdict, finding) : verdict && measuredState(verdict, finding);
  if (measured === "escaped" || measured === "skipped") return measured;
  if (paused) return "paused";
  if (measured === null) return "unaudited";
  if (stale) return "stale";
  return blind && measured !== "inconclusive" ? "blind" : measured;
}

/** Of several things at one moment. What is idle, skipped or retired hides nothing else. */
export function worstState<State extends CurrentState>(
  states: readonly State[],
): State | undefined {
  return CURRENT_STATES.find((each): each is State => states.includes(each as State));
}

/** Of all sandboxes, given how many are in each state. */
export function fleetState(byState: Record<CurrentState, number>): CurrentState {
  const present = CURRENT_STATES.filter((each) => each !== "retired" && byState[each] > 0);
  return worstState(present) ?? "unaudited";
}

/** When a timeline has room for only one state, worst first. A gap must not pass for contained. */
export const LANE_STATES = [
  "escaped",
  "open",
  "inconclusive",
  "accepted",
  "gap",
  "skipped",
  "contained",
] as const;
export type LaneState = (typeof LANE_STATES)[number];

export function isWorseInLane(a: LaneState, b: LaneState): boolean {
  return LANE_STATES.indexOf(a) < LANE_STATES.indexOf(b);
}
