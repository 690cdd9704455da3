import { and, eq, gt, inArray, isNotNull, like, ne, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { batches, type Database } from "../database.ts";
import { deliveries, destinations, notices } from "../schema.ts";
import { hurry, isParked, isPending, lockDestination } from "./line.ts";
import { signalOutbox } from "./signal.ts";

/** What must be sent with these, so that the receiver ends up with the present state. */
async function companionsOf(database: Database, ids: number[]): Promise<number[]> {
  const closings = await database
    .selectDistinct({ id: notices.closedBy })
    .from(notices)
    .where(inArray(notices.openedBy, ids));
  const parkedOpenings = await database
    .selectDistinct({ id: deliveries.id })
    .from(notices)
    .innerJoin(deliveries, eq(deliveries.id, notices.openedBy))
    .where(and(inArray(notices.closedBy, ids), isParked));
  // Blindness has no id of its own: the last word on it is what stands.
  const newer = alias(deliveries, "newer");
  const isNewerWord = and(
    eq(newer.sandboxId, deliveries.sandboxId),
    eq(newer.destination, deliveries.destination),
    gt(newer.id, deliveries.id),
    like(newer.type, "sandbox.%"),
  );
  const newerBlindness = await database
    .selectDistinct({ id: newer.id })
    .from(deliveries)
    .innerJoin(newer, isNewerWord)
    .where(and(inArray(deliveries.id, ids), like(deliveries.type, "sandbox.%")));
  return [...closings, ...parkedOpenings, ...newerBlindness].flatMap(({ id }) => id ?? []);
}

/** Enables the destination, and puts deliveries back in their old places in line. */
export function replay(
  database: Database,
  destination: string,
  which: SQL | undefined,
  now: Date,
): Promise<number> {
  return database.transaction(async (transaction) => {
    await lockDestination(transaction, destination);
    await transaction
      .update(destinations)
      .set({ disabledAt: null })
      .where(eq(destinations.name, destination));
    const asked = await transaction
      .select({ id: deliveries.id })
      .from(deliveries)
      .where(and(eq(deliveries.destination, destination), which));
    const all = new Set(asked.map(({ id }) => id));
    for (let fresh = [...all]; fresh.length > 0; ) {
      const found = new Set<number>();
      for (const batch of batches(fresh)) {
        for (const id of await companionsOf(transaction, batch)) found.add(id);
      }
      fresh = [...found].filter((id) => !all.has(id));
      for (const id of fresh) all.add(id);
    }
    const restart = { attempts: 0, backoffFrom: now, nextAttemptAt: now, deliveredAt: null };
    for (const batch of batches([...all])) {
      await transaction
        .update(deliveries)
        .set({
          ...restart,
          isSending: false,
          state: "pending",
          replays: sql`${deliveries.replays} + 1`,
        })
        .where(and(inArray(deliveries.id, batch), ne(deliveries.state, "dropped")));
    }
    await signalOutbox(transaction);
    return all.size;
  });
}

/** Gives how many deliveries will be sent again: this one and its companions. */
export async function replayDelivery(
  database: Database,
  webhookId: string,
  configured: readonly string[],
  now: Date,
): Promise<number | "unknown" | "orphaned"> {
  const isAsked = eq(deliveries.webhookId, webhookId);
  const [row] = await database.select().from(deliveries).where(isAsked);
  if (!row) return "unknown";
  if (!configured.includes(row.destination) || row.state === "dropped") return "orphaned";
  return replay(database, row.destination, isAsked, now);
}

export async function replayParked(
  database: Database,
  names: readonly string[],
  now: Date,
): Promise<number> {
  let count = 0;
  // In the order in which a new config locks them.
  for (const name of names.toSorted()) count += await replay(database, name, isParked, now);
  return count;
}

/** For a destination that may be mended: all that failed is due at once, or those among it. */
export async function retryFailed(
  database: Database,
  name: string,
  now: Date,
  among?: SQL,
): Promise<void> {
  await replay(database, name, and(isParked, isNotNull(deliveries.failingSince), among), now);
  await hurry(database, eq(deliveries.destination, name), now);
}

/** As an operator asks for it: no wait holds, not even one that the receiver asked for. */
export function retryNow(database: Database, names: readonly string[], now: Date): Promise<number> {
  const isMeant = inArray(deliveries.destination, [...names]);
  return database.transaction(async (transaction) => {
    for (const name of names.toSorted()) await lockDestination(transaction, name);
    await transaction
      .update(destinations)
      .set({ quietUntil: null })
      .where(inArray(destinations.name, [...names]));
    await hurry(transaction, isMeant, now);
    await signalOutbox(transaction);
    return transaction.$count(deliveries, and(isMeant, isPending));
  });
}
