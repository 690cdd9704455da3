// Puts alerts in the outbox, and notes who was told of what.
import {
  type AlertEvent,
  type CauseView,
  type EventType,
  type FindingView,
  isOpening,
  mergeChanges,
  worstFirst,
} from "@fencewalk/core";
import { and, eq, inArray, isNull } from "drizzle-orm";
import { batches, type Database } from "../database.ts";
import { causesNumbered } from "../queries/causes.ts";
import { deliveries, notices, type UploadState } from "../schema.ts";
import { byIncident } from "./joining.ts";
import { hurry } from "./line.ts";
import { BLINDNESS, type Subject } from "./owed.ts";
import { signalOutbox } from "./signal.ts";

export interface Announcer {
  destinations: readonly string[];
  /** Those of them that keep incidents. */
  withIncidents?: readonly string[];
  /** By name, what tells each one's receiver from another. Only a worker has these. */
  addressMarks?: Readonly<Record<string, string>>;
  /** Whether a finding, or else blindness, is routed to a destination. By default, all is. */
  wants?(
    destination: string,
    sandbox: { name: string; profile: string | null; upload?: UploadState | null },
    finding?: Subject["finding"],
  ): boolean;
  bodyOf(event: AlertEvent): string;
}

export interface Posting extends Omit<AlertEvent, "type" | "causes" | "findings" | "changes"> {
  announcer: Announcer;
  sandboxId: number;
  /** As the outbox has it. */
  destination: string;
  hasIncidents: boolean;
}

async function causesOf(
  database: Database,
  type: EventType,
  about: readonly FindingView[],
): Promise<CauseView[]> {
  const numbers = about.flatMap(({ causeNumber }) => (causeNumber ? Number(causeNumber) : []));
  const causes = await causesNumbered(database, numbers);
  if (!isOpening(type)) return causes;
  // One that ended before anyone heard of it is told as it was, and its end follows.
  return causes.map((cause) => ({
    ...cause,
    ...{ state: "open", resolution: null, resolvedAt: null },
    openFindings: cause.openFindings || cause.findings,
  }));
}

/** Each cause, with the worst of the findings that the alert has under it. */
function topicsOf(about: readonly FindingView[]): string[] {
  const worst = new Map<string, string>();
  for (const { cause, probe, severity } of about.toSorted(worstFirst).reverse()) {
    worst.set(cause ?? probe, severity);
  }
  return about.length > 0 ? [...worst].map((pair) => pair.join(" ")).sort() : [BLINDNESS];
}

async function postOne(
  database: Database,
  posting: Posting,
  type: EventType,
  about: readonly FindingView[],
  incident?: string,
): Promise<void> {
  const { announcer, sandboxId, destination, hasIncidents: _, ...event } = posting;
  const { auditId, at } = event;
  const isNews = type === "findings.opened";
  const changes = isNews ? mergeChanges(about.flatMap((each) => each.changes)) : [];
  const causes = await causesOf(database, type, about);
  const body = announcer.bodyOf({ ...event, type, causes, findings: about, changes });
  // Or another sandbox's first escape would follow it into an old incident, and page nobody.
  const topics = incident ? [`joins ${incident}`] : topicsOf(about);
  const isInLine = and(
    eq(deliveries.sandboxId, sandboxId),
    eq(deliveries.destination, destination),
  );
  // Older alerts go first, so their long waits would now be this one's too.
  await hurry(database, isInLine, at);
  const times = { createdAt: at, backoffFrom: at, nextAttemptAt: at };
  const [row] = await database
    .insert(deliveries)
    .values({ sandboxId, auditId, type, destination, body, topics, incident, ...times })
    .returning({ id: deliveries.id });
  if (!row) throw new Error("the outbox took no row");

  const isOwn = and(eq(notices.sandboxId, sandboxId), eq(notices.destination, destination));
  for (const subjects of batches(about.length > 0 ? about.map(({ id }) => id) : [BLINDNESS])) {
    if (isOpening(type)) {
      const common = { sandboxId, destination, openedBy: row.id };
      await database.insert(notices).values(subjects.map((subject) => ({ ...common, subject })));
    } else {
      await database
        .update(notices)
        .set({ closedBy: row.id })
        .where(and(isOwn, isNull(notices.closedBy), inArray(notices.subject, subjects)));
    }
  }
  await signalOutbox(database);
}

/** `about` is empty for blindness. */
export async function post(
  database: Database,
  posting: Posting,
  type: EventType,
  about: readonly FindingView[],
): Promise<void> {
  if (type !== "findings.opened" || !posting.hasIncidents) {
    return postOne(database, posting, type, about);
  }
  for (const [incident, part] of await byIncident(database, posting, about)) {
    await postOne(database, posting, type, part, incident);
  }
}
