// Makes audits: on schedule, and on request.
import { nextDue } from "@fencewalk/core";
import { and, eq, isNull, lte, ne, sql } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { audits, prunings, sandboxes } from "../schema.ts";
import { NO_POLICY } from "./profiles.ts";

const CLAIMED_AT_ONCE = 1000;
/** How long an audit may be missing from the queue before a sweep puts it back. */
const QUEUE_LEASE_MS = 10_000;

export const isScheduled = and(
  isNull(sandboxes.retiredAt),
  isNull(sandboxes.pausedAt),
  ne(sandboxes.policyHash, NO_POLICY),
  isNull(sandboxes.upload),
);

/** A pruned audit has no row to keep its slot from being used again, as a clock set back would. */
const prunedSlot =
  sql`(select through_slot from ${prunings} where sandbox_id = sandboxes.id)`.mapWith(
    (text): Date | null => new Date(text),
  );

/** In one statement, however many there are. The caller holds the rows. */
export async function setDueTimes(
  database: Database,
  times: readonly { id: number; at: Date }[],
): Promise<void> {
  const given = sql`${JSON.stringify(times)}::text::json`;
  await database
    .update(sandboxes)
    .set({ nextAuditAt: sql`next.at` })
    .from(sql`json_to_recordset(${given}) as next (id bigint, at timestamptz)`)
    .where(eq(sandboxes.id, sql`next.id`));
}

/** Makes an audit for each due sandbox, and gives their ids. Missed slots merge into one. */
export function claimDueAudits(database: Database, now: Date): Promise<string[]> {
  return database.transaction(async (transaction) => {
    const due = await transaction
      .select({
        id: sandboxes.id,
        schedule: sandboxes.schedule,
        timezone: sandboxes.timezone,
        offsetMs: sandboxes.offsetMs,
        slot: sandboxes.nextAuditAt,
        prunedSlot,
      })
      .from(sandboxes)
      .where(and(isScheduled, lte(sandboxes.nextAuditAt, now)))
      .orderBy(sandboxes.nextAuditAt)
      .limit(CLAIMED_AT_ONCE)
      .for("no key update", { skipLocked: true });
    if (due.length === 0) return [];
    const nextTimes = due.map((each) => ({ id: each.id, at: nextDue(each, now) }));
    await setDueTimes(transaction, nextTimes);
    const unused = due.filter((each) => !each.prunedSlot || each.slot > each.prunedSlot);
    if (unused.length === 0) return [];
    const leaseUntil = later(now, QUEUE_LEASE_MS);
    const made = await transaction
      .insert(audits)
      .values(
        unused.map(({ id, slot }) => ({
          sandboxId: id,
          slot,
          leaseUntil,
          queuedAt: now,
          trigger: "schedule" as const,
        })),
      )
      .onConflictDoNothing()
      .returning({ id: audits.id });
    return made.map(({ id }) => id);
  });
}

/** The waiting audit now counts as requested, so that a pause does not drop it. */
async function joinWaitingAudit(
  database: Database,
  sandboxId: number,
): Promise<string | undefined> {
  const [waiting] = await database
    .update(audits)
    .set({ trigger: "request" })
    .where(and(eq(audits.sandboxId, sandboxId), eq(audits.state, "queued")))
    .returning({ id: audits.id });
  return waiting?.id;
}

/** The id of an audit that will start after `now`, or undefined if there is no such sandbox. */
export function requestAudit(
  database: Database,
  name: string,
  now: Date,
  trigger: "request" | "schedule" = "request",
): Promise<string | undefined> {
  return database.transaction(async (transaction) => {
    // The row is held, or a sandbox that is being retired would keep this audit, and be entered.
    const [sandbox] = await transaction
      .select({ id: sandboxes.id, prunedSlot })
      .from(sandboxes)
      .where(
        and(
          eq(sandboxes.name, name),
          isNull(sandboxes.retiredAt),
          ne(sandboxes.policyHash, NO_POLICY),
          isNull(sandboxes.upload),
        ),
      )
      .for("no key update");
    if (!sandbox) return undefined;
    const first =
      sandbox.prunedSlot && sandbox.prunedSlot >= now ? later(sandbox.prunedSlot, 1) : now;
    // It goes round again if the slot is taken.
    for (let slot = first; ; slot = later(slot, 1)) {
      const [made] = await transaction
        .insert(audits)
        .values({
          sandboxId: sandbox.id,
          slot,
          trigger,
          queuedAt: now,
          leaseUntil: later(now, QUEUE_LEASE_MS),
        })
        .onConflictDoNothing()
        .returning({ id: audits.id });
      const id = made?.id ?? (await joinWaitingAudit(transaction, sandbox.id));
      if (id) return id;
    }
  });
}

/**
 * Makes a new sandbox's first audit in the scheduler's stead, and gives its id. Call it in the
 * transaction that registers the sandbox, or a tick may make a second.
 */
export async function claimFirstAudit(
  database: Database,
  name: string,
  now: Date,
): Promise<string> {
  const [sandbox] = await database.select().from(sandboxes).where(eq(sandboxes.name, name));
  const id = await requestAudit(database, name, now, "schedule");
  if (!sandbox || !id) throw new Error("a sandbox was gone as soon as it was registered");
  await setDueTimes(database, [{ id: sandbox.id, at: nextDue(sandbox, now) }]);
  return id;
}

/** For an audit that never was in the queue. Gives its id. */
export async function addDoneAudit(
  database: Database,
  values: Omit<typeof audits.$inferInsert, "slot" | "state">,
  startedAt: Date,
): Promise<string> {
  // It goes round again if the slot is taken.
  for (let slot = startedAt; ; slot = later(slot, -1)) {
    const [made] = await database
      .insert(audits)
      .values({ ...values, slot, state: "done" })
      .onConflictDoNothing({ target: [audits.sandboxId, audits.slot] })
      .returning({ id: audits.id });
    if (made) return made.id;
  }
}
