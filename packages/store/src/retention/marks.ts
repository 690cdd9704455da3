import { sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import type { Marks, PastAudit } from "./evidence.ts";

/** Those that fall within a run of one sandbox's audits. */
export async function marksWithin(
  database: Database,
  { id: sandboxId, isWatched }: { id: number; isWatched: boolean },
  run: readonly PastAudit[],
): Promise<Marks> {
  const sequences = run.map(({ sequence }) => sequence);
  const ends = run.map(({ endedMs }) => endedMs);
  const isInRun = sql`between ${Math.min(...sequences)} and ${Math.max(...sequences)}`;
  const [from, to] = [Math.min(...ends), Math.max(...ends)].map((ms) => new Date(ms).toISOString());
  const isInTime = sql`between ${from}::text::timestamptz and ${to}::text::timestamptz`;
  const isOwn = sql`sandbox_id = ${sandboxId}`;
  // A watched sandbox has a gap whenever it is idle, which may be after each job.
  const isNews = isWatched
    ? sql`status is distinct from (select status from fencewalk.status_spans
        where ${isOwn} and id < span.id order by id desc limit 1)`
    : sql`true`;
  const query = sql`
    with own_findings as (
      select audit_id, resolved_at from fencewalk.findings
      join fencewalk.checks on checks.id = check_id where ${isOwn}
    )
    select
      to_json(array(
        select edge from fencewalk.checks
        join fencewalk.spans on check_id = checks.id, unnest(array[from_sequence, to_sequence]) edge
        where ${isOwn} and edge ${isInRun}
        union select from_sequence from fencewalk.fact_spans
        where ${isOwn} and from_sequence ${isInRun}
      )) as sequences,
      to_json(array(
        select round(extract(epoch from moment) * 1000) from (
          select started_at as moment from fencewalk.status_spans span where ${isOwn} and ${isNews}
          union all select resolved_at from own_findings
        ) moments where moment ${isInTime}
      )) as "momentsMs",
      to_json(array(
        select id from fencewalk.audits where ${isOwn} and sequence ${isInRun} and id in (
          select audit_id from own_findings
          union all select audit_id from fencewalk.deliveries where ${isOwn}
          union all select last_audit_id from fencewalk.sandboxes where id = ${sandboxId}
        )
      )) as ids`;
  const [marks] = await rowsFor<Marks>(database, query);
  if (!marks) throw new Error("the marks on a sandbox's history could not be read");
  return marks;
}
