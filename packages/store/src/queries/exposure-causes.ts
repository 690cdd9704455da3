// The causes that were open in a period. Findings are reached through them, since a sandbox has a
// hundred checks and few causes.
import {
  describedCause,
  type ExcusedFinding,
  type ExposureCause,
  type FindingLife,
  type SandboxHistory,
  type Stretch,
} from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import { causes, checks, findings } from "../schema.ts";
import { byOwner, idList, inMs, timeAt } from "./fragments.ts";
import type { Search } from "./search.ts";

/** `excuse` is null for one that was never accepted. */
type Finding = SandboxHistory["findings"][number] & {
  excuse: Omit<ExcusedFinding, keyof FindingLife> | null;
};

interface Row extends Omit<ExposureCause, "openedAt" | "resolvedAt" | "closedAfterMs"> {
  owner: number;
  openedMs: number;
  resolvedMs: number | null;
  lives: Finding[];
}

/** By sandbox, oldest first. Each has those of its findings that were open in the period. */
export async function readCausesDuring(
  database: Database,
  sandboxIds: readonly number[],
  { from, to }: Stretch,
  catalogue: Search["catalogue"],
): Promise<Map<number, { cause: ExposureCause; findings: Finding[] }[]>> {
  const wasOpen = sql`finding.opened_at < ${timeAt(to)}
    and coalesce(finding.resolved_at > ${timeAt(from)}, true)`;
  const life = sql`json_build_object(
    'from', ${inMs(sql`finding.opened_at`)}::bigint,
    'to', ${inMs(sql`least(finding.resolved_at, ${timeAt(to)})`)}::bigint,
    'outlivedAt', ${inMs(sql`outlived_at`)}::bigint,
    'acceptedSpans', accepted_spans,
    'excuse', case when accepted_spans <> '[]'::jsonb then (
      select json_build_object('probe', probe, 'target', target, 'severity', finding.severity,
        'cause', coalesce(finding.cause, probe), 'acceptance', acceptance)
      from ${checks} where id = check_id
    ) end)`;
  // A finding that had resolved under 0.1.0 has no cause, and stands for one.
  const query = sql`
    select sandbox_id::float8 as owner, number::text, id, summary, severity, accepted, resolution,
      ${inMs(sql`opened_at`)} as "openedMs", ${inMs(sql`resolved_at`)} as "resolvedMs", lives,
      (select changes from ${findings} where cause_number = number order by id limit 1) as changes
    from ${causes}, lateral (
      select json_agg(${life}) as lives from ${findings} finding
      where cause_number = number and ${wasOpen}
    ) own where sandbox_id = any(${idList(sandboxIds)}) and lives is not null
    union all
    select sandbox_id::float8, null, probe, '', severity, accepted, resolution,
      ${inMs(sql`opened_at`)}, ${inMs(sql`resolved_at`)}, json_build_array(${life}), changes
    from ${findings} finding join ${checks} own on own.id = check_id
    where cause_number is null and ${wasOpen} and sandbox_id = any(${idList(sandboxIds)})
    order by "openedMs", id, number`;
  const rows = await rowsFor<Row>(database, query);
  return byOwner(
    rows.map((row) => {
      const { owner, id, number, severity, accepted, resolution, changes } = row;
      const { openedMs, resolvedMs, lives } = row;
      // Field by field, since spreading takes most of a second over a large fleet's causes.
      const cause = {
        id,
        number,
        summary: describedCause({ id, summary: row.summary, fix: "" }, catalogue).summary,
        severity,
        accepted,
        openedAt: new Date(openedMs).toISOString(),
        changes,
        resolvedAt: resolvedMs === null ? null : new Date(resolvedMs).toISOString(),
        resolution,
        closedAfterMs: resolvedMs === null ? null : Math.max(0, resolvedMs - openedMs),
      };
      return { owner, cause, findings: lives };
    }),
  );
}
