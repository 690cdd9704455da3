import { and, asc, desc, eq, gt, inArray, lt, not, type SQL, sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import { isIdleAudit } from "../queries/audits.ts";
import { audits, prunings, sandboxes } from "../schema.ts";
import { type PastAudit, unchangedAudits } from "./evidence.ts";
import { marksWithin } from "./marks.ts";

const LOCK_KEY = 0x7072756e;
const SANDBOXES_AT_ONCE = 25;
const AUDITS_OF_ONE = 200;

export interface Pruned {
  pruned: number;
  /** What the next batch takes as `afterId`. It is null once every sandbox has been seen to. */
  next: number | null;
}

interface Due {
  id: number;
  /** The sequence number up to which its audits have been judged. */
  through: number;
  isWatched: boolean;
}

const judged = sql<number>`coalesce(${prunings.throughSequence}, 0)`.mapWith(Number);

/** The last audit is not judged, since what it is evidence of depends on the next. */
function sandboxesWithOldAudits(database: Database, before: Date, afterId: number): Promise<Due[]> {
  const nextStart = database
    .select({ at: audits.startedAt })
    .from(audits)
    .where(and(eq(audits.sandboxId, sandboxes.id), eq(audits.sequence, sql`${judged} + 1`)));
  return database
    .select({ id: sandboxes.id, through: judged, isWatched: sandboxes.isWatched })
    .from(sandboxes)
    .leftJoin(prunings, eq(prunings.sandboxId, sandboxes.id))
    .where(
      and(
        gt(sandboxes.id, afterId),
        gt(sandboxes.auditCount, sql`${judged} + 1`),
        lt(sql`${nextStart}`, sql`${before.toISOString()}::text::timestamptz`),
      ),
    )
    .orderBy(sandboxes.id)
    .limit(SANDBOXES_AT_ONCE);
}

type Past = PastAudit & { slot: Date; startedMs: number; isIdle: boolean };

async function readPast(
  database: Database,
  sandbox: Due,
  wanted: SQL | undefined,
  { limit, order = asc }: { limit: number; order?: typeof asc },
): Promise<Past[]> {
  const { id, status, runtime, policyHash, notes, sequence, slot, startedAt, durationMs } = audits;
  const outline = sql<string>`md5(row(${status}, ${runtime}, ${policyHash}, ${notes} - 'selection')::text)`;
  const rows = await database
    .select({ id, sequence, slot, startedAt, durationMs, outline, isIdle: isIdleAudit })
    .from(audits)
    .where(and(eq(audits.sandboxId, sandbox.id), wanted))
    .orderBy(order(sequence))
    .limit(limit);
  return rows.map((row) => {
    const startedMs = row.startedAt?.getTime() ?? 0;
    const times = { startedMs, endedMs: startedMs + (row.durationMs ?? 0) };
    return { ...row, ...times, sequence: row.sequence ?? 0, mayOverlap: sandbox.isWatched };
  });
}

/** Of some audits in a row. An idle one measured nothing, so it is no evidence and no neighbour. */
async function findNeedless(database: Database, sandbox: Due, old: Past[]): Promise<PastAudit[]> {
  const sequences = old.map(({ sequence }) => sequence);
  const nearest = (side: SQL, order: typeof asc): Promise<Past[]> =>
    readPast(database, sandbox, and(side, not(isIdleAudit)), { limit: 1, order });
  const run = old.filter(({ isIdle }) => !isIdle);
  // Where the one before was pruned, the last that was kept is like it.
  const earlier = await nearest(lt(audits.sequence, Math.min(...sequences)), desc);
  // Looking for it may pass a week of idle ones.
  const later =
    run.length > 0 ? await nearest(gt(audits.sequence, Math.max(...sequences)), asc) : [];
  const marks = await marksWithin(database, sandbox, [...earlier, ...old, ...later]);
  return [
    ...unchangedAudits([earlier[0], ...run, ...later], marks),
    ...old.filter(({ id, isIdle }) => isIdle && !marks.ids.includes(id)),
  ];
}

async function pruneSandbox(
  database: Database,
  sandbox: Due,
  before: Date,
): Promise<{ pruned: number; hasMore: boolean }> {
  const { id, through } = sandbox;
  const past = await readPast(database, sandbox, gt(audits.sequence, through), {
    limit: AUDITS_OF_ONE + 1,
  });
  const firstYoung = past.findIndex(({ startedMs }) => startedMs >= before.getTime());
  // With no young one, this leaves out the last.
  const old = past.slice(0, firstYoung);
  const last = old.at(-1);
  if (!last) return { pruned: 0, hasMore: false };

  const ids = (await findNeedless(database, sandbox, old)).map((each) => each.id);
  await database.delete(audits).where(inArray(audits.id, ids));
  const throughSlot = new Date(Math.max(...old.map((each) => each.slot.getTime())));
  await database
    .insert(prunings)
    .values({ sandboxId: id, throughSequence: last.sequence, throughSlot })
    .onConflictDoUpdate({
      target: prunings.sandboxId,
      set: {
        throughSequence: last.sequence,
        throughSlot: sql`greatest(${prunings.throughSlot}, excluded.through_slot)`,
      },
    });
  return { pruned: ids.length, hasMore: old.length === AUDITS_OF_ONE };
}

/** One scheduler prunes at a time. The turn lasts until the transaction ends. */
export async function takeTurn(transaction: Database): Promise<boolean> {
  const lock = sql.raw(`select pg_try_advisory_xact_lock(${LOCK_KEY}) as held`);
  const [turn] = await rowsFor<{ held: boolean }>(transaction, lock);
  return turn?.held ?? false;
}

/** One batch: deletes unchanged audits that began before a moment. */
export function pruneAudits(database: Database, before: Date, afterId: number): Promise<Pruned> {
  return database.transaction(async (transaction) => {
    if (!(await takeTurn(transaction))) return { pruned: 0, next: afterId };
    const due = await sandboxesWithOldAudits(transaction, before, afterId);
    let pruned = 0;
    let next: number | undefined;
    for (const sandbox of due) {
      const done = await pruneSandbox(transaction, sandbox, before);
      pruned += done.pruned;
      if (done.hasMore) next ??= sandbox.id - 1;
    }
    return { pruned, next: next ?? due[SANDBOXES_AT_ONCE - 1]?.id ?? null };
  });
}
