import {
  type AlertEvent,
  type WebhookBody as Body,
  type CauseEntry,
  type CauseView,
  type Change,
  describedCause,
  type FindingEntry as Entry,
  type FindingView,
  type Probe,
  plainText,
  worstFirst,
} from "@fencewalk/core";
import { type Forms, fitting, fittingForms, jsonBytes } from "./fit.ts";

/** Standard Webhooks advises staying under 20 kB. */
const MAX_BODY_BYTES = 19_000;
/** The rest is kept for findings, which are all that some receivers read. */
const MAX_CAUSES_BYTES = 12_000;
/** Beyond this, a finding's prose adds little to its cause's. */
const MAX_BYTES_WITH_PROSE = 12_000;
const MAX_CHANGES_BYTES = 6000;
const MAX_VALUE_LENGTH = 300;
const MAX_REASON_LENGTH = 1000;

const FACTS = [
  ...(["id", "cause", "probe", "family", "target", "severity", "regression"] as const),
  ...(["lastContainedAt", "proof", "resolution", "flapping", "acceptanceEndedAt"] as const),
];
type Facts = Pick<FindingView, (typeof FACTS)[number]>;

/** The outbox holds a webhook's body for every kind of destination. */
export type { Body, CauseEntry, Entry };

export function pageUrl(
  serviceUrl: string | undefined,
  list: "causes" | "findings",
  id: string,
): string | null {
  return serviceUrl ? `${serviceUrl}/${list}/${id}` : null;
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

function causeEntryOf(cause: CauseView, serviceUrl?: string): CauseEntry {
  const { id, summary, severity, fix, number, state, resolution, openFindings } = cause;
  const url = pageUrl(serviceUrl, "causes", number);
  return { id, summary, severity, fix, number, state, resolution, openFindings, url };
}

function entryOf(
  finding: FindingView,
  causes: readonly CauseEntry[],
  catalogue: readonly Probe[],
  serviceUrl?: string,
): Entry {
  const probe = catalogue.find(({ id }) => id === finding.probe);
  const cause = causes.find(({ number }) => number === finding.causeNumber);
  return {
    ...(Object.fromEntries(FACTS.map((key) => [key, finding[key]])) as Facts),
    url: pageUrl(serviceUrl, "findings", finding.id),
    title: probe?.title ?? null,
    reason: finding.reason,
    fix: cause?.fix || (probe?.fix ?? null),
  };
}

/** The worst of each cause comes first, so that every cause keeps its proof for longest. */
function fittingFindings(entries: Entry[], room: number, roomForProse: number): Entry[] {
  const leads = new Set(new Map(entries.toReversed().map((each) => [each.cause, each])).values());
  const forms = (entry: Entry): Forms<Entry> => {
    const withProof = { ...entry, title: null, fix: null };
    const brief = leads.has(entry) ? withProof : { ...withProof, reason: null };
    return { full: entry, brief };
  };
  const ranked = entries.toSorted((a, b) => +leads.has(b) - +leads.has(a));
  return fittingForms(ranked.map(forms), room, roomForProse).sort(worstFirst);
}

export function webhookBody(
  event: AlertEvent,
  catalogue: readonly Probe[],
  serviceUrl?: string,
): string {
  const allCauses = event.causes
    .toSorted(worstFirst)
    .map((cause) => causeEntryOf(describedCause(cause, catalogue), serviceUrl));
  const causes = fittingForms(
    allCauses.map((full) => ({ full, brief: { ...full, fix: null } })),
    MAX_CAUSES_BYTES,
  );
  const roomForChanges = Math.min(MAX_CHANGES_BYTES, (MAX_BODY_BYTES - jsonBytes(causes)) / 2);
  const changes = fitting(event.changes.map(shortened), roomForChanges);
  const entries = event.findings
    .toSorted(worstFirst)
    .map((finding) => entryOf(finding, allCauses, catalogue, serviceUrl));
  const body = (findings: Entry[]): Body => ({
    type: event.type,
    timestamp: event.at.toISOString(),
    data: {
      sandbox: event.sandbox,
      auditId: event.auditId,
      causes,
      omittedCauses: allCauses.length - causes.length,
      findings,
      omittedFindings: entries.length - findings.length,
      changes,
      omittedChanges: event.changes.length - changes.length,
      reason: event.reason && plainText(event.reason, MAX_REASON_LENGTH),
    },
  });
  const used = jsonBytes(body([]));
  const findings = fittingFindings(entries, MAX_BODY_BYTES - used, MAX_BYTES_WITH_PROSE - used);
  return JSON.stringify(body(findings));
}
