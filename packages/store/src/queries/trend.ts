import {
  bucketsOf,
  FAMILIES,
  gridOf,
  isoStretch,
  SEVERITIES,
  type TrendView,
} from "@fencewalk/core";
import { and, gte, isNull, lt, or, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { checks, findings, sandboxes } from "../schema.ts";
import { type Period, stretchOf } from "./drift.ts";
import { holds, inMs, rowsByBucket } from "./fragments.ts";

export interface TrendRequest extends Required<Period> {
  by: TrendView["by"];
  sandbox?: string;
  accepted?: boolean;
}

/** How many findings of one key count in each bucket from `first` to `last`. */
interface Lives {
  key: string;
  first: number;
  last: number;
  count: number;
}

export async function getTrend(database: Database, request: TrendRequest): Promise<TrendView> {
  const { by, sandbox } = request;
  const grid = gridOf(stretchOf(request), request.buckets);
  const stretches = bucketsOf(grid);
  const { openedAt, resolvedAt } = findings;
  const ownChecks = sql`select id from ${checks}
    where sandbox_id = (select id from ${sandboxes} where name = ${sandbox})`;
  const wanted = and(
    lt(openedAt, request.to),
    or(isNull(resolvedAt), gte(resolvedAt, request.from)),
    sandbox ? sql`${findings.checkId} in (${ownChecks})` : undefined,
    holds(sql`${findings.accepted}`, request.accepted),
  );
  const [from, width] = [sql`${grid.from}::float8`, sql`${grid.widthMs}::float8`];
  const end = sql`${stretches.length - 1}::float8`;
  const key = by === "family" ? findings.family : findings.severity;
  const place = (time: SQL): SQL => sql`(${time} - ${from}) / ${width}`;
  const first = sql`least(greatest(floor(${place(inMs(openedAt))}), -1), ${end})`;
  const last = sql`least(floor(${place(sql`${inMs(resolvedAt)} - 1`)}), ${end})`;
  const open = sql`
    select ${key} as key, ${first} as first, ${last} as last, count(*)::int as count
    from ${findings} where ${wanted} group by 1, 2, 3`;
  // A bucket in which an acceptance began or ended does not count, unless the finding did so too.
  const accepted = sql`
    select ${key} as key,
      case when span."from" <= ${inMs(openedAt)} then ${first}
        else greatest(ceil(${place(sql`span."from"`)}), 0) end as first,
      case when span."to" >= least(${inMs(resolvedAt)}, ${grid.to}::float8) then greatest(${first}, ${last})
        else floor(${place(sql`span."to"`)}) - 1 end as last,
      count(*)::int as count
    from ${findings}, jsonb_to_recordset(accepted_spans) as span ("from" float8, "to" float8)
    where accepted_spans <> '[]'::jsonb and ${wanted} group by 1, 2, 3`;
  const keys: readonly string[] = by === "family" ? FAMILIES : SEVERITIES;
  const zeros = (): Record<string, number> => Object.fromEntries(keys.map((each) => [each, 0]));
  const buckets = stretches.map((each) => ({
    ...isoStretch(each),
    open: zeros(),
    accepted: zeros(),
  }));
  const tally = (field: "open" | "accepted", { key, first, last, count }: Lives): void => {
    for (const { [field]: counts } of buckets.slice(Math.max(0, first), Math.max(0, last + 1))) {
      counts[key] = (counts[key] ?? 0) + count;
    }
  };
  const [opened, excused] = await Promise.all([
    rowsByBucket<Lives>(database, open),
    rowsByBucket<Lives>(database, accepted),
  ]);
  for (const lives of opened) tally("open", { ...lives, last: Math.max(lives.first, lives.last) });
  for (const lives of excused) tally("accepted", lives);
  return { ...isoStretch(grid), by, buckets };
}
