// What it means for the outbox that a destination is new, renamed, moved or gone.
import {
  and,
  eq,
  inArray,
  isNotNull,
  isNull,
  ne,
  notExists,
  notInArray,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { batches, type Database } from "../database.ts";
import { lockSandbox } from "../records/lock-sandbox.ts";
import { deliveries, destinations, findings, notices } from "../schema.ts";
import { tellOfEnded } from "./in-step.ts";
import { isParked, isPending, lockDestination } from "./line.ts";
import { BLINDNESS } from "./owed.ts";
import type { Announcer } from "./post.ts";
import { replay, retryFailed } from "./replay.ts";

async function rename(database: Database, from: string, to: string): Promise<void> {
  await database
    .update(deliveries)
    .set({ destination: to })
    .where(eq(deliveries.destination, from));
  await database.update(notices).set({ destination: to }).where(eq(notices.destination, from));
  await database.delete(destinations).where(eq(destinations.name, from));
}

/** The new receiver gets what is still in line, and has heard nothing of what the old one got. */
async function startAfresh(database: Database, name: string, now: Date): Promise<void> {
  const delivered = database
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(and(eq(deliveries.destination, name), eq(deliveries.state, "delivered")));
  const wasHeard = or(isNull(notices.openedBy), inArray(notices.openedBy, delivered));
  await database
    .update(notices)
    .set({ standing: "lapsed" })
    .where(and(eq(notices.destination, name), isNull(notices.closedBy), wasHeard));
  await database.update(destinations).set({ quietUntil: null }).where(eq(destinations.name, name));
  // A try that is under way went to the old one.
  await replay(database, name, or(isParked, and(isPending, deliveries.isSending)), now);
}

/** Gives their ids. */
async function drop(database: Database, which: SQL | undefined, why: string): Promise<number[]> {
  const rows = await database
    .update(deliveries)
    .set({ state: "dropped", nextAttemptAt: null, failingSince: null, lastOutcome: why })
    .where(which)
    .returning({ id: deliveries.id });
  const ids = rows.map(({ id }) => id);
  for (const batch of batches(ids)) {
    await database
      .update(notices)
      .set({ standing: "lapsed" })
      .where(inArray(notices.openedBy, batch));
  }
  return ids;
}

/** By sandbox, the ended findings of these openings that no other alert has named. */
async function untoldOf(database: Database, dropped: number[]): Promise<Map<number, string[]>> {
  const other = alias(notices, "other");
  const toldElsewhere = database
    .select({ id: other.id })
    .from(other)
    .where(
      and(
        eq(other.sandboxId, notices.sandboxId),
        eq(other.subject, notices.subject),
        ne(other.standing, "lapsed"),
      ),
    );
  const untold = new Map<number, string[]>();
  for (const batch of batches(dropped)) {
    const rows = await database
      .select({ sandboxId: notices.sandboxId, subject: notices.subject })
      .from(notices)
      .innerJoin(findings, eq(findings.id, sql`nullif(${notices.subject}, ${BLINDNESS})::bigint`))
      .where(
        and(
          inArray(notices.openedBy, batch),
          isNotNull(findings.resolvedAt),
          notExists(toldElsewhere),
        ),
      );
    for (const { sandboxId, subject } of rows) {
      untold.set(sandboxId, [...(untold.get(sandboxId) ?? []), subject]);
    }
  }
  return untold;
}

async function dropOrphans(database: Database, at: Date, announcer: Announcer): Promise<void> {
  const isGone = notInArray(deliveries.destination, [...announcer.destinations]);
  const why = "its destination is no longer in the config";
  const isOwed = or(isPending, and(isParked, isNotNull(deliveries.failingSince)));
  const owed = await drop(database, and(isOwed, isGone), why);
  const dropped = [...owed, ...(await drop(database, and(isParked, isGone), why))];
  // Should the destination come back, it is still owed these ends.
  for (const batch of batches(dropped)) {
    await database.update(notices).set({ closedBy: null }).where(inArray(notices.closedBy, batch));
  }
  for (const [sandboxId, subjects] of await untoldOf(database, owed)) {
    await lockSandbox(database, sandboxId);
    await tellOfEnded(database, sandboxId, subjects, { at, announcer });
  }
}

/**
 * Takes up the destinations of the config in use. Only a worker can, since it has their addresses.
 * `catchUpAlerts` then tells each what it lacks.
 */
export function adoptDestinations(
  database: Database,
  now: Date,
  announcer: Announcer,
): Promise<void> {
  return database.transaction(async (transaction) => {
    const { addressMarks = {} } = announcer;
    const names = Object.keys(addressMarks).sort();
    for (const name of names) {
      const addressMark = addressMarks[name] ?? "";
      const before = await lockDestination(transaction, name);
      const isMoved = ![addressMark, ""].includes(before.addressMark);
      if (isMoved) await startAfresh(transaction, name, now);
      const formers = await transaction
        .select()
        .from(destinations)
        .where(and(eq(destinations.addressMark, addressMark), notInArray(destinations.name, names)))
        .for("update");
      for (const former of formers) await rename(transaction, former.name, name);
      await transaction
        .update(destinations)
        .set({ addressMark })
        .where(eq(destinations.name, name));
      // The restart or reload may have mended it, as with a new secret.
      if (isMoved || !before.disabledAt) await retryFailed(transaction, name, now);
    }
    await dropOrphans(transaction, now, announcer);
  });
}

/**
 * For alerts that a working receiver keeps refusing, which would leave it failing for good. One that
 * tells of something still open stays parked.
 */
export async function dropRefused(database: Database, ids: number[], why: string): Promise<void> {
  const stillOpen = database
    .select({ id: notices.id })
    .from(notices)
    .where(
      and(
        eq(notices.openedBy, deliveries.id),
        isNull(notices.closedBy),
        eq(notices.standing, "told"),
      ),
    );
  await drop(database, and(isParked, inArray(deliveries.id, ids), notExists(stillOpen)), why);
}
