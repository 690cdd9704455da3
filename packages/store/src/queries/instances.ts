// A watched selector may have a million instances. So each query goes status by status, which
// makes it a few ranges of an index, whatever the planner knows of the table.
import {
  INSTANCE_STATUSES,
  type InstanceCounts,
  type InstanceStatus,
  type InstanceView,
  type MissedInstances,
  type Page,
  RECENT_INSTANCES_MS,
} from "@fencewalk/core";
import { eq, type SQL, sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import { audits, instances, sandboxes } from "../schema.ts";
import { inMs, timeAt } from "./fragments.ts";
import { afterKey, type PageRequest, toPage } from "./page.ts";

/** A table named `wanted`, with a row for each `status`. */
export function eachStatus(statuses: readonly InstanceStatus[]): SQL {
  return sql`unnest(${`{${statuses.join()}}`}::text::text[]) wanted (status)`;
}

interface Tally {
  sandbox: string;
  status: InstanceStatus;
  running: number;
  ended: number;
}

/** Of one sandbox, or else of all that are watched and not retired. */
function tally(
  database: Database,
  statuses: readonly InstanceStatus[],
  now: Date,
  sandboxId?: number,
): Promise<Tally[]> {
  const counted = (condition: SQL): SQL => sql`(select count(*)::int from ${instances}
    where sandbox_id = box.id and status = wanted.status and ${condition})`;
  const isChosen = sandboxId ? sql`box.id = ${sandboxId}` : sql`is_watched and retired_at is null`;
  const query = sql`
    select box.name as sandbox, wanted.status, ${counted(sql`ended_at is null`)} as running,
      ${counted(sql`ended_at > ${timeAt(now.getTime() - RECENT_INSTANCES_MS)}`)} as ended
    from ${sandboxes} box, ${eachStatus(statuses)} where ${isChosen} order by box.name`;
  return rowsFor(database, query);
}

/** Without an id, of the whole fleet. */
export async function countInstances(
  database: Database,
  now: Date,
  sandboxId?: number,
): Promise<InstanceCounts> {
  const lastDay = { escaped: 0, inconclusive: 0, unmeasured: 0, pending: 0, contained: 0 };
  const counts = { running: 0, lastDay };
  for (const each of await tally(database, INSTANCE_STATUSES, now, sandboxId)) {
    counts.running += each.running;
    lastDay[each.status] += each.running + each.ended;
  }
  return counts;
}

/** A sandbox's state is of the present, and so says nothing of jobs that ended with no verdict. */
export async function findMissedInstances(
  database: Database,
  now: Date,
): Promise<MissedInstances[]> {
  const missed = new Map<string, MissedInstances>();
  const rows = await tally(database, ["unmeasured", "inconclusive"], now);
  for (const { sandbox, status, running, ended } of rows) {
    if (running + ended === 0) continue;
    const known = missed.get(sandbox) ?? { sandbox, unmeasured: 0, inconclusive: 0 };
    missed.set(sandbox, { ...known, [status]: running + ended });
  }
  const total = (each: MissedInstances): number => each.unmeasured + each.inconclusive;
  return [...missed.values()].sort((a, b) => total(b) - total(a));
}

type Row = Omit<InstanceView, "seenAt" | "endedAt"> & { seenMs: number; endedMs: number | null };

function instanceView({ id, name, status, seenMs, endedMs, auditId }: Row): InstanceView {
  const endedAt = endedMs === null ? null : new Date(endedMs).toISOString();
  return { id, name, status, seenAt: new Date(seenMs).toISOString(), endedAt, auditId };
}

/** Newest first, or undefined if there never was such a sandbox. */
export async function listInstances(
  database: Database,
  name: string,
  request: PageRequest & { status?: InstanceStatus[] },
): Promise<Page<InstanceView> | undefined> {
  const [seenMs, id] = afterKey(request, /^\d{1,14} \d{1,14}$/)?.split(" ") ?? [];
  const [sandbox] = await database
    .select({ id: sandboxes.id })
    .from(sandboxes)
    .where(eq(sandboxes.name, name));
  if (!sandbox) return undefined;
  const isOlder = id ? sql`(seen_at, id) < (${timeAt(Number(seenMs))}, ${id}::bigint)` : sql`true`;
  const newest = sql`order by own.seen_at desc, own.id desc limit ${request.limit + 1}::int`;
  const query = sql`
    select own.id::text, name, own.status,
      ${inMs(sql`seen_at`)} as "seenMs", ${inMs(sql`ended_at`)} as "endedMs",
      (select id from ${audits} where id = audit_id) as "auditId"
    from ${eachStatus(request.status ?? INSTANCE_STATUSES)}, lateral (
      select * from ${instances} own
      where sandbox_id = ${sandbox.id} and status = wanted.status and ${isOlder} ${newest}
    ) own ${newest}`;
  const rows = await rowsFor<Row>(database, query);
  return toPage(rows, request, (row) => `${row.seenMs} ${row.id}`, instanceView);
}
