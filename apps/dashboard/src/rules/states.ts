import { measuredState } from "@fencewalk/core/states";
import type { AuditSummary, CauseView, HealthView, ProcessView } from "@fencewalk/core/views";

export type Tone = "bad" | "warn" | "good" | "accepted" | "plain";
export type Shape =
  "cross" | "check" | "query" | "alert" | "dash" | "ring" | "wave" | "pause" | "dots";

export interface Look {
  word: string;
  tone: Tone;
  shape: Shape;
}

const look = (word: string, tone: Tone, shape: Shape): Look => ({ word, tone, shape });

const LOOKS = {
  escaped: look("Escaped", "bad", "cross"),
  contained: look("Contained", "good", "check"),
  inconclusive: look("Inconclusive", "warn", "query"),
  skipped: look("Skipped", "plain", "dash"),
  stale: look("Stale", "warn", "alert"),
  unaudited: look("Not audited", "plain", "ring"),
  gap: look("No audit", "plain", "ring"),
  accepted: look("Accepted", "accepted", "wave"),
  blind: look("Blind", "warn", "alert"),
  paused: look("Paused", "plain", "pause"),
  idle: look("Idle", "plain", "dots"),
  unmeasured: look("Unmeasured", "warn", "ring"),
  open: look("Open", "bad", "cross"),
  fixed: look("Fixed", "good", "check"),
  retired: look("Retired", "plain", "dash"),
  closed: look("Closed", "plain", "dash"),
  regrouped: look("Regrouped", "plain", "dash"),
  queued: look("Queued", "plain", "ring"),
  running: look("Running", "plain", "ring"),
  delivered: look("Delivered", "good", "check"),
  pending: look("Pending", "plain", "ring"),
  parked: look("Parked", "warn", "alert"),
  dropped: look("Dropped", "plain", "dash"),
  failing: look("Failing", "bad", "cross"),
  active: look("Active", "good", "check"),
  disabled: look("Disabled", "warn", "alert"),
  revoked: look("Revoked", "plain", "dash"),
  expired: look("Expired", "plain", "dash"),
  up: look("Up", "good", "check"),
  down: look("Down", "bad", "cross"),
  ailing: look("Ailing", "warn", "alert"),
  unknown: look("Unknown", "plain", "query"),
};

export type State = keyof typeof LOOKS;

/** Good news that may be out of date is told as past, and without its colour. */
export function lookOf(state: State, isDoubted = false): Look {
  const known = LOOKS[state];
  if (!isDoubted || known.tone !== "good") return known;
  return look(`Was ${known.word.toLowerCase()}`, "plain", "query");
}

/** As it was recorded, whatever has been accepted or revoked since. */
export function auditState({ state, status, hasAcceptedEscape, isIdle }: AuditSummary): State {
  if (isIdle) return "idle";
  if (!status) return state === "queued" ? "queued" : "running";
  return measuredState(status, hasAcceptedEscape && status !== "escaped" ? "accepted" : null);
}

/** A cause has the states of a finding, and may also be regrouped. */
export function findingState(finding: Pick<CauseView, "resolution" | "accepted">): State {
  return finding.resolution ?? (finding.accepted ? "accepted" : "open");
}

/** A worker with another config than the one in use takes no audit whose policy differs. */
export function processState(process: ProcessView, config: HealthView["config"]): State {
  if (!process.alive) return "down";
  const hasOtherConfig = config !== null && process.configHash !== config.hash;
  return process.reachesQueue && !hasOtherConfig ? "up" : "ailing";
}
