// Each sandbox's record for a period. Nothing here reads audits, so pruning those changes no answer.
import {
  type Coverage,
  type DatedRisk,
  datedEntry,
  type ExposurePage,
  type ExposureView,
  exposureTimes,
  gapsDuring,
  isoStretch,
  risksIn,
  type Status,
  type StatusStretch,
  type Stretch,
} from "@fencewalk/core";
import { and, eq, gt, lt, sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import {
  acceptances,
  causes,
  deletedSandboxes,
  pastCoverage,
  type SandboxRow,
  sandboxes,
  statusSpans,
} from "../schema.ts";
import { type Period, stretchOf } from "./drift.ts";
import { readCausesDuring } from "./exposure-causes.ts";
import { byOwner, idList, inMs, timeAt } from "./fragments.ts";
import { afterName, iso, type PageRequest, toPage } from "./page.ts";
import { mentions, type Search } from "./search.ts";
import { statusSource } from "./span-sources.ts";

export interface ExposureRequest extends PageRequest, Search {
  sandbox?: string;
}

type Subject = Pick<SandboxRow, "id" | "name" | "retiredAt" | "accept" | "gaps"> & {
  firstAuditAt: number | null;
};

/** By name, with one row more than the limit. A retired one is there if it or a cause of it was. */
function readSubjects(
  database: Database,
  request: ExposureRequest,
  { from, to }: Stretch,
): Promise<Subject[]> {
  const { id, name, retiredAt, accept, gaps, profile, target } = sandboxes;
  const first = sql`(select started_at from ${statusSpans}
    where sandbox_id = ${sandboxes}.id order by ${statusSpans}.id limit 1)`;
  const wasThere = sql`(${retiredAt} is null
    or (${retiredAt} > ${timeAt(from)} and least(${first}, ${retiredAt}) <= ${timeAt(to)})
    or (select true from ${causes} where sandbox_id = ${sandboxes}.id and opened_at < ${timeAt(to)}
      and coalesce(resolved_at > ${timeAt(from)}, true) limit 1))`;
  const after = afterName(request);
  return database
    .select({ id, name, retiredAt, accept, gaps, firstAuditAt: inMs(first) })
    .from(sandboxes)
    .where(
      and(
        request.sandbox ? eq(name, request.sandbox) : wasThere,
        after ? gt(name, after) : undefined,
        mentions(request.q, [name, profile, target]),
      ),
    )
    .orderBy(name)
    .limit(request.limit + 1);
}

/** As one value for each sandbox, since a driver takes longer over a row than Postgres does. */
async function readStatus(
  database: Database,
  ids: number[],
  period: Stretch,
): Promise<Map<number, StatusStretch[]>> {
  const query = sql`
    select owner::float8, json_agg(json_build_array(verdict, began::bigint, ended::bigint)) as spans
    from ${statusSource(ids, period)} span group by owner`;
  const rows = await rowsFor<{ owner: number; spans: [Status, number, number][] }>(database, query);
  return new Map(
    rows.map(({ owner, spans }) => [
      owner,
      spans.map(([status, from, to]) => ({ status, from: Math.max(from, period.from), to })),
    ]),
  );
}

/** Those that were made through the API. */
async function readAcceptances(
  database: Database,
  ids: number[],
  { from, to }: Period,
): Promise<Map<number, DatedRisk[]>> {
  const isOwn = sql`${acceptances.sandboxId} = any(${idList(ids)})`;
  const held = sql`least(until, revoked_at) >= ${timeAt(from)} and created_at < ${timeAt(to)}`;
  const rows = await database.select().from(acceptances).where(and(isOwn, held));
  return byOwner(
    rows.map(({ id, sandboxId, until, createdAt, revokedAt, ...risk }) => ({
      ...{ ...risk, owner: sandboxId, id: String(id), source: "api" as const },
      ...{ until: until.toISOString(), revokedAt: iso(revokedAt) },
      from: createdAt.getTime(),
      to: Math.min(until.getTime() + 1, revokedAt?.getTime() ?? Infinity),
    })),
  );
}

async function readPastCoverage(
  database: Database,
  ids: number[],
  { from }: Period,
): Promise<Map<number, { gaps: Coverage; to: number }[]>> {
  const { id, sandboxId, gaps, endedAt } = pastCoverage;
  const rows = await database
    .select({ owner: sandboxId, gaps, to: inMs(endedAt) })
    .from(pastCoverage)
    .where(and(sql`${sandboxId} = any(${idList(ids)})`, gt(endedAt, from)))
    .orderBy(id);
  return byOwner(rows);
}

async function countDeleted(database: Database, { from, to }: Period): Promise<number> {
  const { count, firstAuditAt, lastRetiredAt } = deletedSandboxes;
  const [row] = await database
    .select({ count: sql<number>`coalesce(sum(${count}), 0)::float8` })
    .from(deletedSandboxes)
    .where(and(lt(firstAuditAt, to), gt(lastRetiredAt, from)));
  return row?.count ?? 0;
}

export async function listExposure(
  database: Database,
  request: ExposureRequest,
  period: Period,
): Promise<ExposurePage> {
  const stretch = stretchOf(period);
  const subjects = await readSubjects(database, request, stretch);
  const ids = subjects.slice(0, request.limit).map(({ id }) => id);
  // The status comes first, so that an audit which is recorded meanwhile brings its findings along.
  const status = await readStatus(database, ids, stretch);
  const [opened, accepted, coverage, deleted] = await Promise.all([
    readCausesDuring(database, ids, stretch, request.catalogue),
    readAcceptances(database, ids, period),
    readPastCoverage(database, ids, period),
    countDeleted(database, period),
  ]);
  const view = ({ id, name, retiredAt, accept, gaps, firstAuditAt }: Subject): ExposureView => {
    const spans = status.get(id) ?? [];
    const own = opened.get(id) ?? [];
    const findings = own.flatMap((each) => each.findings);
    const life = { from: firstAuditAt ?? Infinity, to: retiredAt?.getTime() ?? Infinity };
    const excused = findings.flatMap((each) => (each.excuse ? { ...each, ...each.excuse } : []));
    const risks = [...accept.map(datedEntry), ...(accepted.get(id) ?? [])];
    return {
      sandbox: name,
      retiredAt: iso(retiredAt),
      ...exposureTimes({ life, spans, findings }, stretch),
      causes: own.map(({ cause }) => cause),
      acceptedRisks: risksIn(stretch, excused, risks),
      gaps: gapsDuring([...(coverage.get(id) ?? []), { gaps, to: Infinity }], spans),
    };
  };
  return {
    ...isoStretch(stretch),
    deletedSandboxes: deleted,
    ...toPage(subjects, request, ({ name }) => name, view),
  };
}
