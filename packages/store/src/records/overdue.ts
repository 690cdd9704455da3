import { MAX_BACKLOG_MS, MAX_TAKES, MAX_WAIT_MS, whyOverdue } from "@fencewalk/core";
import { and, eq, gt, inArray, isNull, lt, lte, min, ne, or, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { type Database, later } from "../database.ts";
import type { Announcer } from "../outbox/post.ts";
import { audits, sandboxes } from "../schema.ts";
import { markBlind } from "./blindness.ts";
import { cutFreshness } from "./freshness.ts";
import { isNextOfItsSandbox } from "./queueing.ts";
import { isScheduled } from "./scheduling.ts";

/** Few, so that one transaction holds up little else. */
const BLINDED_AT_ONCE = 200;
/** The rest wait for the next round, so that a stop does not wait for them. */
const BLINDED_IN_A_ROUND = 2000;

export interface Watch {
  now: Date;
  /** Since when the caller has been up, with the database in reach. */
  watchedSince: Date;
}

export type Blinded = { sandbox: string; reason: string }[];

/** For each pool, when the oldest audit that its workers were lately busy with was queued. */
async function oldestInHand(database: Database, now: Date): Promise<Map<string, number>> {
  const lately = later(now, -MAX_WAIT_MS);
  const oldest = { pool: sandboxes.pool, at: min(audits.queuedAt) };
  const running = await database
    .select(oldest)
    .from(audits)
    .innerJoin(sandboxes, eq(sandboxes.id, audits.sandboxId))
    .where(
      and(eq(audits.state, "running"), gt(audits.leaseUntil, lately), lte(audits.takes, MAX_TAKES)),
    )
    .groupBy(sandboxes.pool);
  const recorded = await database
    .select(oldest)
    .from(sandboxes)
    .innerJoin(audits, eq(audits.id, sandboxes.lastAuditId))
    .where(gt(sandboxes.lastAuditAt, lately))
    .groupBy(sandboxes.pool);
  const times = new Map<string, number>();
  for (const { pool, at } of [...running, ...recorded]) {
    if (at) times.set(pool, Math.min(at.getTime(), times.get(pool) ?? Infinity));
  }
  return times;
}

/** Leaves out what `whyOverdue` would excuse, so that a long line which moves is not read at all. */
function mayBeOverdue(now: Date, inHand: ReadonlyMap<string, number>): SQL | undefined {
  const fronts = JSON.stringify(
    Object.fromEntries([...inHand].map(([pool, at]) => [pool, new Date(at - MAX_WAIT_MS)])),
  );
  const front = sql`(${fronts}::text::jsonb ->> ${sandboxes.pool})::timestamptz`;
  const aMinuteAgo = sql`${later(now, -MAX_WAIT_MS).toISOString()}::timestamptz`;
  return or(
    gt(audits.takes, MAX_TAKES),
    lt(audits.queuedAt, later(now, -MAX_BACKLOG_MS)),
    lt(audits.queuedAt, sql`least(${front}, ${aMinuteAgo})`),
  );
}

/** The reasons, by the id of the sandbox. */
export async function findOverdue(
  database: Database,
  { now, watchedSince }: Watch,
  among?: SQL,
): Promise<Map<number, string>> {
  const inHand = await oldestInHand(database, now);
  const { sandboxId, state, queuedAt, takes, leaseUntil, failure } = audits;
  const { pool } = sandboxes;
  // An audit waits for the one before it, but not for those of watched instances.
  const last = alias(audits, "last");
  const lastAuditAt =
    sql`case when ${last.trigger} <> 'start' then ${sandboxes.lastAuditAt} end`.mapWith(
      (text): Date | null => new Date(text),
    );
  const isOwed = and(ne(state, "done"), isScheduled, isNextOfItsSandbox(database));
  const rows = await database
    .select({ sandboxId, state, queuedAt, takes, leaseUntil, failure, pool, lastAuditAt })
    .from(audits)
    .innerJoin(sandboxes, eq(sandboxes.id, sandboxId))
    .leftJoin(last, eq(last.id, sandboxes.lastAuditId))
    .where(and(isOwed, mayBeOverdue(now, inHand), among));
  const overdue = new Map<number, string>();
  const outlook = { now: now.getTime(), watchedSince: watchedSince.getTime() };
  for (const row of rows) {
    const since = Math.max(row.queuedAt?.getTime() ?? 0, row.lastAuditAt?.getTime() ?? 0);
    const heldUntil = row.state === "running" ? (row.leaseUntil?.getTime() ?? null) : null;
    const workingOn = inHand.get(row.pool) ?? null;
    const reason = whyOverdue({ ...row, since, heldUntil }, { ...outlook, workingOn });
    if (reason) overdue.set(row.sandboxId, reason);
  }
  return overdue;
}

function blindSome(
  database: Database,
  isSuspect: SQL | undefined,
  watch: Watch,
  announcer: Announcer,
): Promise<Blinded> {
  return database.transaction(async (transaction) => {
    const held = await transaction
      .select()
      .from(sandboxes)
      .where(isSuspect)
      .for("no key update", { skipLocked: true });
    // An audit may have been taken or recorded before the rows were held.
    const overdue = await findOverdue(transaction, watch, isSuspect);
    const blind = held.filter(({ id }) => overdue.has(id));
    await cutFreshness(transaction, blind, watch.now, watch.now);
    const news = [];
    for (const row of blind) {
      const reason = overdue.get(row.id) ?? "";
      await markBlind(transaction, row, reason, { at: watch.now, announcer });
      news.push({ sandbox: row.name, reason });
    }
    return news;
  });
}

/** Makes the sandboxes blind whose audits are overdue, and names them. */
export async function blindOverdue(
  database: Database,
  watch: Watch,
  announcer: Announcer,
): Promise<Blinded> {
  const sees = isNull(sandboxes.blindSince);
  const found = await findOverdue(database, watch, sees);
  const suspects = [...found.keys()].slice(0, BLINDED_IN_A_ROUND);
  const news: Blinded = [];
  while (suspects.length > 0) {
    const isSuspect = and(sees, inArray(sandboxes.id, suspects.splice(0, BLINDED_AT_ONCE)));
    news.push(...(await blindSome(database, isSuspect, watch, announcer)));
  }
  return news;
}
