// The instances of a watched selector. Whoever changes them holds the sandbox's row.
import {
  freshUntil,
  type Instance,
  type InstanceNews,
  instanceKey,
  plainText,
  type Result,
  type Unentered,
} from "@fencewalk/core";
import {
  and,
  desc,
  eq,
  gt,
  inArray,
  isNotNull,
  isNull,
  lt,
  lte,
  notInArray,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import { batches, type Database, later } from "../database.ts";
import { textList, timeAt } from "../queries/fragments.ts";
import { instances, type SandboxRow, sandboxes, statusSpans } from "../schema.ts";

type Row = typeof instances.$inferInsert;

const IDENTITY = [instances.sandboxId, instances.engineId];
/** A pod's container starts a while before the pod is listed as running. */
const LISTING_LAG_MS = 30_000;

export const engineIdOf = (instance: Instance): string => plainText(instanceKey(instance));

/** An instance that had ended before this start is running again. */
const isRestart = sql`${instances.endedAt} < excluded.seen_at`;
const statusAtEnd = sql`case ${instances.status} when 'pending' then 'unmeasured' else ${instances.status} end`;

function rowOf(sandboxId: number, instance: Instance, seenAt: Date): Omit<Row, "status"> {
  return { sandboxId, engineId: engineIdOf(instance), name: plainText(instance.name), seenAt };
}

function isRunningIn(sandboxId: number): SQL | undefined {
  return and(eq(instances.sandboxId, sandboxId), isNull(instances.endedAt));
}

/** One statement may not change a row twice. */
function distinct(rows: Row[]): Row[] {
  return [...new Map(rows.map((row) => [row.engineId, row])).values()];
}

/** Says whether the instance is the caller's to audit, since every worker of a pool sees it start. */
export async function claimInstance(
  database: Database,
  sandboxId: number,
  { instance, at, isCatchingUp }: { instance: Instance; at: Date; isCatchingUp: boolean },
): Promise<boolean> {
  // The worker that claimed one may have died. The end before a restart may not be recorded yet.
  const isFree = isCatchingUp
    ? or(isRestart, eq(instances.status, "pending"))
    : lt(instances.seenAt, at);
  const status = sql`case ${instances.status} when 'escaped' then 'escaped' else 'pending' end`;
  const claimed = await database
    .insert(instances)
    .values({ ...rowOf(sandboxId, instance, at), status: "pending" })
    .onConflictDoUpdate({
      target: IDENTITY,
      set: { seenAt: at, endedAt: null, status },
      setWhere: isFree,
    })
    .returning({ id: instances.id });
  return claimed.length > 0;
}

/** `auditId` is that of the audit which brought the news. Call `settleIdleness` afterwards. */
export async function recordInstances(
  database: Database,
  sandboxId: number,
  { at: time, running, audited, ended }: InstanceNews,
  auditId?: string,
): Promise<void> {
  const at = new Date(time);
  const results = audited.map(({ instance, status, doubt }) => ({
    ...{ ...rowOf(sandboxId, instance, at), status, auditId },
    doubt: doubt ? { checks: doubt.checks, reason: plainText(doubt.reason, 600) } : null,
  }));
  for (const batch of batches(distinct(results))) {
    const endedAt = sql`case when ${isRestart} then null else ${instances.endedAt} end`;
    const taken = { status: sql`excluded.status`, auditId, doubt: sql`excluded.doubt` };
    await database
      .insert(instances)
      .values(batch)
      .onConflictDoUpdate({ target: IDENTITY, set: { ...taken, endedAt } });
  }
  const end = { endedAt: at, status: statusAtEnd, doubt: null };
  const gone = ended.map((each) => ({
    ...rowOf(sandboxId, each, at),
    endedAt: at,
    status: "unmeasured" as const,
  }));
  const isEnding = and(isNull(instances.endedAt), lte(instances.seenAt, at));
  for (const batch of batches(distinct(gone))) {
    await database
      .insert(instances)
      .values(batch)
      .onConflictDoUpdate({ target: IDENTITY, set: end, setWhere: isEnding });
  }
  if (!running) return;
  const isOld = lte(instances.seenAt, auditId ? later(at, -LISTING_LAG_MS) : at);
  const isMissing = and(isOld, notInArray(instances.engineId, textList(running.map(engineIdOf))));
  await database
    .update(instances)
    .set(end)
    .where(and(isRunningIn(sandboxId), isMissing));
}

/** For escapes that came outside an audit, such as a late token of a job that had seemed contained. */
export async function markEscaped(
  database: Database,
  sandboxId: number,
  escapes: readonly Result[],
  at: Date,
): Promise<void> {
  const leakers = escapes
    .flatMap(({ samples = [] }) => samples)
    .flatMap(({ verdict, instance }) => (verdict === "escaped" && instance) || []);
  // One that has no row was lost with its audit, and the next listing says whether it runs.
  const status = "escaped" as const;
  const rows = leakers.map((each) => ({ ...rowOf(sandboxId, each, at), endedAt: at, status }));
  for (const batch of batches(distinct(rows))) {
    await database
      .insert(instances)
      .values(batch)
      .onConflictDoUpdate({ target: IDENTITY, set: { status } });
  }
}

/** For an audit that is being recorded, after its own instances. `entered` has their names. */
export async function readUnentered(
  database: Database,
  sandboxId: number,
  entered: readonly string[],
  leakers: readonly Instance[],
): Promise<Unentered> {
  const isUnentered = and(isRunningIn(sandboxId), notInArray(instances.name, textList(entered)));
  const running = await database
    .select({ key: instances.engineId })
    .from(instances)
    .where(
      and(
        isUnentered,
        inArray(instances.engineId, textList([...new Set(leakers.map(engineIdOf))])),
      ),
    );
  const [newest] = await database
    .select({ name: instances.name, doubt: instances.doubt })
    .from(instances)
    .where(and(isUnentered, isNotNull(instances.doubt)))
    .orderBy(desc(instances.id))
    .limit(1);
  const doubtful = newest?.doubt ? { name: newest.name, doubt: newest.doubt } : undefined;
  return { leakers: new Set(running.map(({ key }) => key)), doubtful };
}

/** Whether the last instance that was audited could not be measured. */
export async function isLastInDoubt(database: Database, sandboxId: number): Promise<boolean> {
  const [last] = await database
    .select({ status: instances.status })
    .from(instances)
    .where(and(eq(instances.sandboxId, sandboxId), isNotNull(instances.auditId)))
    .orderBy(desc(instances.id))
    .limit(1);
  return last?.status === "inconclusive";
}

/** Marks a sandbox that has no instance as idle, which ends its status on the timeline. */
export async function settleIdleness(
  database: Database,
  sandbox: SandboxRow,
  news: InstanceNews,
  at: Date,
): Promise<void> {
  const isIt = eq(sandboxes.id, sandbox.id);
  const listsNew = news.running?.some((each) =>
    news.audited.every(({ instance }) => instance.name !== each.name),
  );
  if (listsNew || (await database.$count(instances, isRunningIn(sandbox.id))) > 0) {
    await database.update(sandboxes).set({ isWatched: true }).where(isIt);
    return;
  }
  const idleSince = sql`coalesce(${sandboxes.idleSince}, ${timeAt(at)})`;
  await database
    .update(sandboxes)
    .set({ isWatched: true, idleSince, freshUntil: freshUntil(sandbox, at, 0), steady: null })
    .where(isIt);
  // A job that had ended by the time of its audit keeps a moment there.
  const endsAt = sql`greatest(${statusSpans.startedAt} + interval '1 ms', ${timeAt(at)})`;
  await database
    .update(statusSpans)
    .set({ endsAt })
    .where(and(eq(statusSpans.sandboxId, sandbox.id), gt(statusSpans.endsAt, at)));
}

/** For news that comes with no audit. Call it in a transaction that holds the sandbox's row. */
export async function recordInstanceNews(
  database: Database,
  sandbox: SandboxRow,
  news: InstanceNews,
): Promise<void> {
  await recordInstances(database, sandbox.id, news);
  const at = new Date(Math.max(Date.parse(news.at), sandbox.lastAuditAt?.getTime() ?? 0));
  await settleIdleness(database, sandbox, news, at);
}

/** For a sandbox that is no longer watched, so that none of its instances seems to run for ever. */
export function endAllInstances(database: Database, sandboxId: number, at: Date): Promise<void> {
  return recordInstances(database, sandboxId, {
    at: at.toISOString(),
    running: [],
    audited: [],
    ended: [],
  });
}
