import {
  type AlertEvent,
  type Change,
  type EventType,
  type FindingView,
  type Probe,
  plainText,
  SEVERITIES,
  type Severity,
} from "@fencewalk/core";
import { fitting, jsonBytes } from "./fit.ts";

/** Standard Webhooks advises staying under 20 kB. */
const MAX_BODY_BYTES = 19_000;
const MAX_CHANGES_BYTES = 6000;
const MAX_VALUE_LENGTH = 300;
const MAX_REASON_LENGTH = 1000;

const FACTS = [
  ...(["id", "probe", "family", "target", "severity", "regression"] as const),
  ...(["lastContainedAt", "proof", "resolution", "flapping", "acceptanceEndedAt"] as const),
];

export type Entry = Pick<FindingView, (typeof FACTS)[number]> &
  Record<"url" | "title" | "reason" | "fix", string | null>;

/** What a webhook gets, and what the outbox holds for every kind of destination. */
export interface Body {
  type: EventType | "alert.test";
  timestamp: string;
  data: {
    sandbox: string;
    auditId: string | null;
    findings: Entry[];
    omittedFindings: number;
    changes: Change[];
    omittedChanges: number;
    reason?: string;
  };
}

export function worstFirst(a: { severity: Severity }, b: { severity: Severity }): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}

export function findingUrl(serviceUrl: string | undefined, id: string): string | null {
  return serviceUrl ? `${serviceUrl}/findings/${id}` : null;
}

function shortened(change: Change): Change {
  const short = (text: string): string => plainText(text, MAX_VALUE_LENGTH);
  const { before, after, summary } = change;
  return {
    ...change,
    before: before && short(before),
    after: after && short(after),
    summary: short(summary),
  };
}

function entryOf(finding: FindingView, catalogue: readonly Probe[], serviceUrl?: string): Entry {
  const described = catalogue.find((each) => each.id === finding.probe);
  return {
    ...(Object.fromEntries(FACTS.map((key) => [key, finding[key]])) as Entry),
    url: findingUrl(serviceUrl, finding.id),
    title: described?.title ?? null,
    reason: finding.reason,
    fix: described?.fix ?? null,
  };
}

/** Worst first. The mildest lose their prose before any is left out, but the worst keeps it. */
function fittingEntries(entries: Entry[], room: number): Entry[] {
  const brief = (entry: Entry): Entry => ({ ...entry, title: null, reason: null, fix: null });
  const shortest = entries.map((entry, index) =>
    index === 0 && jsonBytes(entry) < room / 2 ? entry : brief(entry),
  );
  const kept = fitting(shortest, room);
  let spare = room - jsonBytes(kept);
  return kept.map((short, index) => {
    const full = entries[index] ?? short;
    spare -= jsonBytes(full) - jsonBytes(short);
    return spare >= 0 ? full : short;
  });
}

export function webhookBody(
  event: AlertEvent,
  catalogue: readonly Probe[],
  serviceUrl?: string,
): string {
  const entries = event.findings
    .toSorted(worstFirst)
    .map((finding) => entryOf(finding, catalogue, serviceUrl));
  const changes = fitting(event.changes.map(shortened), MAX_CHANGES_BYTES);
  const body = (findings: Entry[]): Body => ({
    type: event.type,
    timestamp: event.at.toISOString(),
    data: {
      sandbox: event.sandbox,
      auditId: event.auditId,
      findings,
      omittedFindings: entries.length - findings.length,
      changes,
      omittedChanges: event.changes.length - changes.length,
      reason: event.reason && plainText(event.reason, MAX_REASON_LENGTH),
    },
  });
  return JSON.stringify(body(fittingEntries(entries, MAX_BODY_BYTES - jsonBytes(body([])))));
}
