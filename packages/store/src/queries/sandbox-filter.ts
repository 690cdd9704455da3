import type { CurrentState, Family, SandboxStatus } from "@fencewalk/core";
import { and, eq, gt, inArray, isNotNull, isNull, lt, ne, or, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { checks, findings, type SandboxRow, sandboxes, statusSpans } from "../schema.ts";
import { hasOpenFindingAt, isInState, isStaleAt } from "./current-states.ts";
import { holds } from "./fragments.ts";
import { afterName, type PageRequest } from "./page.ts";
import { mentions } from "./search.ts";

export interface SandboxFilter {
  q?: string;
  /** With `family`, that of the family's cell. */
  status?: (SandboxStatus | "skipped")[];
  /** Likewise. Those that are `retired` are found only by that state, or by a period. */
  state?: CurrentState[];
  family?: Family;
  blind?: boolean;
  paused?: boolean;
  stale?: boolean;
  profile?: string;
  /** With either, it has the retired sandboxes that lived or had an open finding in between. */
  from?: Date;
  to?: Date;
}

function hasFinding(wanted: SQL | undefined): SQL {
  return sql`${sandboxes.id} in (select sandbox_id from ${findings}
    join ${checks} own on own.id = check_id where ${wanted})`;
}

/** A retired sandbox is counted and listed until its last finding is closed. */
export const isCurrent = or(isNull(sandboxes.retiredAt), hasFinding(isNull(findings.resolvedAt)));

function wasCurrent({ from, to }: SandboxFilter): SQL | undefined {
  const { id, retiredAt } = sandboxes;
  const { openedAt, resolvedAt, outlivedAt } = findings;
  const wasAudited = sql`exists (select from ${statusSpans}
    where ${and(eq(statusSpans.sandboxId, id), to && lt(statusSpans.startedAt, to))})`;
  const wasOpen = and(
    isNotNull(outlivedAt),
    to && lt(openedAt, to),
    from && or(isNull(resolvedAt), gt(resolvedAt, from)),
  );
  return or(isNull(retiredAt), and(from && gt(retiredAt, from), wasAudited), hasFinding(wasOpen));
}

/** `sandboxView`'s rules for `stale` and `status`, for filters and counts. */
export function standingAt(now: Date): { isStale: SQL; status: SQL<SandboxStatus> } {
  const { status, idleSince } = sandboxes;
  const isStale = isStaleAt(now);
  return {
    isStale,
    status: sql`case
      when ${sandboxes.retiredAt} is not null and ${hasOpenFindingAt(now)} then 'escaped'
      when ${idleSince} is not null then case
        when ${hasOpenFindingAt(now)} then 'escaped' when ${isStale} then 'stale' else 'idle' end
      when ${isStale} and ${status} <> 'escaped' then 'stale'
      else coalesce(${status}, 'unaudited') end`,
  };
}

function isInCell(
  { family, status, state }: SandboxFilter,
  isStale: SQL,
  now: Date,
): SQL | undefined {
  const verdict = sql`coalesce(${sandboxes.families} ->> ${family}::text, 'skipped')`;
  const cell = sql`case
    when ${sandboxes.idleSince} is not null then case
      when ${hasOpenFindingAt(now, family)} then 'escaped'
      when ${sandboxes.status} is not null and ${verdict} = 'skipped' then 'skipped'
      when ${isStale} then 'stale' else 'idle' end
    when ${sandboxes.status} is null then 'unaudited'
    when ${verdict} in ('escaped', 'skipped') then ${verdict}
    when ${isStale} then 'stale'
    when ${sandboxes.blindSince} is not null then 'inconclusive'
    else ${verdict} end`;
  if (status) return inArray(cell, status);
  return state ? undefined : ne(verdict, "skipped");
}

/** By name, with one row more than the limit. */
export function matchingRows(
  database: Database,
  request: PageRequest & SandboxFilter,
  now: Date,
): Promise<SandboxRow[]> {
  const after = afterName(request);
  const { isStale, status } = standingAt(now);
  const wanted = and(
    request.state && isInState(request.state, now, request.family),
    request.from || request.to ? wasCurrent(request) : request.state ? undefined : isCurrent,
    after ? gt(sandboxes.name, after) : undefined,
    mentions(request.q, [sandboxes.name, sandboxes.profile, sandboxes.target]),
    request.family
      ? isInCell(request, isStale, now)
      : request.status && inArray(status, request.status),
    holds(isNotNull(sandboxes.blindSince), request.blind),
    holds(isNotNull(sandboxes.pausedAt), request.paused),
    holds(isStale, request.stale),
    request.profile ? eq(sandboxes.profile, request.profile) : undefined,
  );
  return database
    .select()
    .from(sandboxes)
    .where(wanted)
    .orderBy(sandboxes.name)
    .limit(request.limit + 1);
}
