// A line is one sandbox's alerts for one destination. They leave it in the order that they came.
import { and, eq, exists, gt, inArray, lt, lte, not, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import type { Database } from "../database.ts";
import { deliveries, destinations, notices } from "../schema.ts";

export type Delivery = typeof deliveries.$inferSelect;

/** Twice as long as sending may take. */
export const DELIVERY_LEASE_MS = 30_000;

export const isPending = eq(deliveries.state, "pending");
export const isParked = eq(deliveries.state, "parked");

export function hasNeighbour(database: Database, side: "ahead" | "behind"): SQL {
  const other = alias(deliveries, "other");
  const isInLine = and(
    eq(other.state, "pending"),
    eq(other.destination, deliveries.destination),
    eq(other.sandboxId, deliveries.sandboxId),
    (side === "ahead" ? lt : gt)(other.id, deliveries.id),
  );
  return exists(database.select({ id: other.id }).from(other).where(isInLine));
}

/** A closing none of whose openings got through. */
export function hasOnlyParkedOpenings(database: Database): SQL {
  const opening = alias(deliveries, "opening");
  const openings = (which: SQL): SQL =>
    exists(
      database
        .select({ id: notices.id })
        .from(notices)
        .innerJoin(opening, eq(opening.id, notices.openedBy))
        .where(and(eq(notices.closedBy, deliveries.id), which)),
    );
  const [parked, delivered] = [eq(opening.state, "parked"), eq(opening.state, "delivered")];
  return sql`(${openings(parked)} and not ${openings(delivered)})`;
}

/** First in its line, and due. */
export function isNext(database: Database, destination: string, now: Date): SQL | undefined {
  return and(
    isPending,
    eq(deliveries.destination, destination),
    lte(deliveries.nextAttemptAt, now),
    not(hasNeighbour(database, "ahead")),
  );
}

/** Passes over rows that another transaction is writing to, since waiting for several could deadlock. */
export function unlocked(database: Database, condition: SQL | undefined): SQL {
  const rows = database.select({ id: deliveries.id }).from(deliveries).where(condition);
  return inArray(deliveries.id, rows.for("no key update", { skipLocked: true }));
}

/** Ends the wait between tries. A try that is under way goes on. */
export async function hurry(database: Database, which: SQL | undefined, now: Date): Promise<void> {
  const isWaiting = and(isPending, not(deliveries.isSending), gt(deliveries.nextAttemptAt, now));
  await database
    .update(deliveries)
    .set({ backoffFrom: now, nextAttemptAt: now })
    .where(unlocked(database, and(isWaiting, which)));
}

/** Until the transaction ends, nobody else takes or replays this destination's deliveries. */
export async function lockDestination(
  transaction: Database,
  name: string,
): Promise<typeof destinations.$inferSelect> {
  const isNamed = eq(destinations.name, name);
  const [row] = await transaction.select().from(destinations).where(isNamed).for("update");
  if (row) return row;
  await transaction.insert(destinations).values({ name }).onConflictDoNothing();
  return lockDestination(transaction, name);
}

/**
 * Gives the name under which the outbox has a destination. While a rename goes round the workers,
 * that is not the name that each of them has for it.
 */
export async function storedNames(
  database: Database,
  marks: Readonly<Record<string, string>> = {},
): Promise<(name: string) => string> {
  if (Object.keys(marks).length === 0) return (name) => name;
  const rows = await database.select().from(destinations);
  return (name) => {
    const twins = rows.filter((row) => row.addressMark === marks[name] && !(row.name in marks));
    return rows.some((row) => row.name === name) ? name : (twins[0]?.name ?? name);
  };
}
