// The spans that touch a stretch of time, as subqueries with the same columns.
import {
  FINDING_STATES,
  type FindingState,
  type Grid,
  type Stretch,
  type Verdict,
} from "@fencewalk/core";
import { type SQL, sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import { checks, sandboxes, spans, statusSpans } from "../schema.ts";
import type { PhasesByOwner } from "./finding-phases.ts";
import { byOwner, idList, inMs, rowsByBucket, timeAt } from "./fragments.ts";

// Each source starts at the last span that began by `from`. It is found by walking the index back
// from today, so a short stretch of a long history reads little.

/** `owner` is the sandbox. Nothing is known of one after it was retired. */
export function statusSource(ids: readonly number[], { from, to }: Stretch, newest?: number): SQL {
  return sql`(
    select box.id as owner, span.* from ${sandboxes} box, lateral (
      select id, status as verdict, false as accepted, '' as reason, ${inMs(sql`started_at`)} as began,
        ${inMs(sql`least(ends_at, box.retired_at, ${timeAt(to)})`)} as ended
      from ${statusSpans}
      where sandbox_id = box.id and started_at < ${timeAt(to)}
        and started_at <= coalesce(box.retired_at, started_at)
        and least(ends_at, box.retired_at) > ${timeAt(from)}
        and id >= coalesce((
          select id from ${statusSpans} where sandbox_id = box.id and started_at <= ${timeAt(from)}
          order by id desc limit 1), 0)
      order by id desc limit ${newest ?? null}::int
    ) span where box.id = any(${idList(ids)}))`;
}

/** `owner` is the check. A span runs on through the gaps of its sandbox. */
export function checkSource(sandboxId: number, { from, to }: Stretch): SQL {
  return sql`(
    select own.id as owner, span.* from ${checks} own, lateral (
      select id, verdict, accepted, coalesce(last_reason, reason) as reason,
        ${inMs(sql`started_at`)} as began, ${inMs(sql`least(ended_at, ${timeAt(to)})`)} as ended
      from ${spans}
      where check_id = own.id and started_at < ${timeAt(to)}
        and (ended_at is null or ended_at > ${timeAt(from)})
        and from_sequence >= coalesce((
          select from_sequence from ${spans} where check_id = own.id and started_at <= ${timeAt(from)}
          order by from_sequence desc limit 1), 0)
      offset 0
    ) span where own.sandbox_id = ${sandboxId})`;
}

export interface RecordedSpan extends Stretch {
  verdict: Verdict;
  accepted: boolean;
  reason: string;
}

/** A `Cluster`, before the rule has given it a state. */
export interface RecordedCluster extends RecordedSpan {
  finding: FindingState;
  filledMs: number;
}

/** By owner and in order. With more than `limit` in all, some are missing. */
export async function readSpans(
  database: Database,
  source: SQL,
  { from }: Stretch,
  limit?: number,
): Promise<Map<number, RecordedSpan[]>> {
  const query = sql`
    select owner::float8, verdict, accepted, reason,
      greatest(began, ${from}::float8) as "from", ended as "to"
    from (select * from ${source} span limit ${limit ?? null}::int) span order by id`;
  return byOwner(await rowsFor<RecordedSpan & { owner: number }>(database, query));
}

/** `splitByPhase`, for spans that are too many to fetch. `finding` is a place in FINDING_STATES. */
function splitSource(source: SQL, phases: PhasesByOwner): SQL {
  if (phases.size === 0) return sql`(select *, null::int as finding from ${source} span)`;
  const given = [...phases].map(([owner, own]) => ({
    owner,
    edges: own.map(({ from }) => from),
    findings: own.map(({ finding }) => FINDING_STATES.indexOf(finding)),
  }));
  return sql`(
    select owner, verdict, accepted, reason, findings[phase] as finding,
      greatest(began, edges[phase]) as began, least(ended, edges[phase + 1]) as ended
    from (
      select *, generate_series(coalesce(width_bucket(began, edges), 0),
        coalesce(width_bucket(greatest(began, ended - 1), edges), 0)) as phase
      from ${source} span left join json_to_recordset(${JSON.stringify(given)}::text::json)
        as given (owner bigint, edges float8[], findings int[]) using (owner)
    ) span)`;
}

/** By owner. However many spans there are, a bucket gives one row for each state. */
export async function readClusters(
  database: Database,
  source: SQL,
  grid: Grid,
  phases: PhasesByOwner,
): Promise<Map<number, RecordedCluster[]>> {
  const [from, width] = [sql`${grid.from}::float8`, sql`${grid.widthMs}::float8`];
  const query = sql`
    select owner::float8, verdict, accepted, finding, min(reason collate "C") as reason,
      min(began) as "from", max(ended) as "to",
      sum(least(ended, ${from} + (bucket + 1) * ${width}) - began) as "filledMs"
    from (
      select *, floor((began - ${from}) / ${width}) as bucket
      from ${splitSource(source, phases)} span
    ) span
    group by owner, bucket, verdict, accepted, finding`;
  type Row = Omit<RecordedCluster, "finding"> & { owner: number; finding: number | null };
  const rows = await rowsByBucket<Row>(database, query);
  return byOwner(
    rows.map((row) => ({ ...row, finding: FINDING_STATES[row.finding ?? -1] ?? null })),
  );
}

/** When a sandbox was measured, with neighbours joined whatever their status. */
export function readMeasured(
  database: Database,
  sandboxId: number,
  stretch: Stretch,
): Promise<Stretch[]> {
  const query = sql`
    select greatest(min(began), ${stretch.from}::float8) as "from", max(ended) as "to" from (
      select began, ended, count(*) filter (where is_after_gap) over (order by id) as run from (
        select *, began > lag(ended) over (order by id) as is_after_gap
        from ${statusSource([sandboxId], stretch)} span
      ) span
    ) span group by run order by run`;
  return rowsFor(database, query);
}
