// Puts alerts in the outbox, and notes who was told of what.
import {
  type AlertEvent,
  type EventType,
  type FindingView,
  isOpening,
  mergeChanges,
} from "@fencewalk/core";
import { and, desc, eq, inArray, isNotNull, isNull, sql } from "drizzle-orm";
import { batches, type Database } from "../database.ts";
import { checks, deliveries, findings, notices } from "../schema.ts";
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
    sandbox: { name: string; profile: string | null },
    finding?: Subject["finding"],
  ): boolean;
  bodyOf(event: AlertEvent): string;
}

export interface Posting extends Omit<AlertEvent, "type" | "findings" | "changes"> {
  announcer: Announcer;
  sandboxId: number;
  /** As the outbox has it. */
  destination: string;
  hasIncidents: boolean;
}

/**
 * Acceptances are revoked one by one. The findings of one audit then share an incident again, as
 * they did when they opened.
 */
async function incidentOfSiblings(
  database: Database,
  { sandboxId, destination, hasIncidents }: Posting,
  [first, ...others]: readonly FindingView[],
): Promise<string | undefined> {
  const isAlike = (each: FindingView): boolean =>
    each.acceptanceEndedAt !== null && each.auditId === first?.auditId;
  if (!first || !hasIncidents) return undefined;
  if (![first, ...others].every(isAlike)) return undefined;
  const siblings = database
    .select({ id: sql`${findings.id}::text` })
    .from(findings)
    .innerJoin(checks, eq(checks.id, findings.checkId))
    .where(
      and(
        eq(checks.sandboxId, sandboxId),
        isNull(findings.resolvedAt),
        eq(findings.auditId, first.auditId),
        isNotNull(findings.acceptanceEndedAt),
      ),
    );
  const [opening] = await database
    .select({ incident: deliveries.incident, webhookId: deliveries.webhookId })
    .from(notices)
    .innerJoin(deliveries, eq(deliveries.id, notices.openedBy))
    .where(
      and(
        eq(notices.sandboxId, sandboxId),
        eq(notices.destination, destination),
        isNull(notices.closedBy),
        eq(notices.standing, "told"),
        inArray(notices.subject, siblings),
      ),
    )
    .orderBy(desc(notices.id))
    .limit(1);
  return opening && (opening.incident ?? opening.webhookId);
}

/** `about` is empty for blindness. */
export async function post(
  database: Database,
  posting: Posting,
  type: EventType,
  about: readonly FindingView[],
): Promise<void> {
  const { announcer, sandboxId, destination, hasIncidents: _, ...event } = posting;
  const { auditId, at } = event;
  const isNews = type === "findings.opened";
  const changes = isNews ? mergeChanges(about.flatMap((each) => each.changes)) : [];
  const body = announcer.bodyOf({ ...event, type, findings: about, changes });
  const kinds = about.map(({ probe, severity }) => `${probe} ${severity}`);
  const topics = about.length > 0 ? [...new Set(kinds)].sort() : [BLINDNESS];
  const incident = isNews ? await incidentOfSiblings(database, posting, about) : undefined;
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
