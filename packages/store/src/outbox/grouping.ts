// Which alerts share a message, and when it goes. The first of its kind goes at once. Those that
// repeat it for other sandboxes wait until the rest of the fleet has been audited too.
import { type EventType, isOpening } from "@fencewalk/core";

/** How far back an alert is looked for that another repeats, and the longest wait. */
export const GROUP_WINDOW_MS = 3_600_000;
const LEAST_WAIT_MS = 5000;

export interface Told {
  type: EventType;
  sandboxId: number;
  topics: string[];
  createdAt: Date;
  incident: string | null;
}

export interface Candidate extends Told {
  id: number;
  webhookId: string;
  /** It was tried before, or another alert of its sandbox waits behind it. */
  isUrgent: boolean;
  /** Its sandbox was audited again since, so a whole period has passed. */
  isLapped: boolean;
}

export interface Situation {
  now: Date;
  /** What the destination was sent, newest first, but for incidents that have ended. */
  told: Told[];
  /** Every sandbox that is due soon was audited at this time or later. */
  fleetAuditedAt: Date;
  groups: boolean;
  hasIncidents: boolean;
}

export interface Group {
  ids: number[];
  incident?: string;
}

function covers(wider: Told, alert: Told): boolean {
  const isKnown = (topic: string): boolean => wider.topics.includes(topic);
  return wider.type === alert.type && alert.topics.length > 0 && alert.topics.every(isKnown);
}

function forerunnerOf(alert: Candidate, { told }: Situation): Told | undefined {
  const latest = told.find((each) => covers(each, alert));
  if (!latest || latest.sandboxId === alert.sandboxId) return undefined;
  const ageMs = alert.createdAt.getTime() - latest.createdAt.getTime();
  return ageMs < GROUP_WINDOW_MS ? latest : undefined;
}

function mustWait(alert: Candidate, situation: Situation): boolean {
  const since = forerunnerOf(alert, situation)?.createdAt;
  if (!since || alert.isUrgent) return false;
  const waitedMs = situation.now.getTime() - since.getTime();
  if (waitedMs < LEAST_WAIT_MS) return true;
  return waitedMs < GROUP_WINDOW_MS && !alert.isLapped && situation.fleetAuditedAt < since;
}

/** `candidates` are each first in their line, and come longest waiting first. */
export function chooseGroup(candidates: Candidate[], situation: Situation): Group | undefined {
  const { groups, hasIncidents } = situation;
  // A resolution pages nobody, so it has no reason to wait.
  const goesAlone = ({ type }: Candidate): boolean => !groups || (hasIncidents && !isOpening(type));
  // Openings that wait must join their incident before a resolution can end it.
  const mayEndOne = hasIncidents && candidates.some(({ type }) => !isOpening(type));
  const first =
    candidates.find(({ type }) => mayEndOne && isOpening(type)) ??
    candidates.find((each) => goesAlone(each) || !mustWait(each, situation));
  if (!first) return undefined;
  const forerunner = goesAlone(first) ? undefined : forerunnerOf(first, situation);
  const incident =
    hasIncidents && isOpening(first.type)
      ? (first.incident ?? forerunner?.incident ?? first.webhookId)
      : undefined;
  const joins = (each: Candidate): boolean =>
    !goesAlone(each) &&
    covers(forerunner ?? first, each) &&
    (!incident || (each.incident ?? incident) === incident);
  const members = candidates.filter((each) => each === first || joins(each));
  return { ids: members.map(({ id }) => id), incident };
}
