import {
  type DriftView,
  type Grid,
  gridOf,
  isoStretch,
  type Page,
  type Piece,
  type Sight,
  type StateSpan,
  type Status,
  type StatusSpan,
  type Stretch,
  sightsOf,
} from "@fencewalk/core";
import { inArray, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { sandboxes, statusSpans } from "../schema.ts";
import { type PhasesByOwner, readPhases } from "./finding-phases.ts";
import { inMs } from "./fragments.ts";
import { bucketLane, EMPTY_LANE, exactLane, type Lane, withOutlived } from "./lanes.ts";
import { type PageRequest, toPage } from "./page.ts";
import { matchingRows, type SandboxFilter } from "./sandbox-filter.ts";
import { readClusters, readSpans, statusSource } from "./span-sources.ts";

const MAX_SPANS = 2000;

/** `to` must not be in the future, where a fresh span reaches. */
export interface Period {
  from: Date;
  to: Date;
  buckets?: number;
}

export function stretchOf({ from, to }: Period): Stretch {
  return { from: from.getTime(), to: to.getTime() };
}

export function statusSpan(piece: Piece): StatusSpan {
  return { status: piece.state as Status, ...isoStretch(piece) };
}

export function stateSpan(piece: Piece): StateSpan {
  return { state: piece.state, ...isoStretch(piece) };
}

export async function statusByBucket(
  database: Database,
  ids: number[],
  grid: Grid,
  phases: PhasesByOwner,
): Promise<Map<number, Lane & { sights: Sight[] }>> {
  const clusters = await readClusters(database, statusSource(ids, grid), grid, phases);
  const firstAuditAt = sql<number | null>`(select ${inMs(sql`started_at`)} from ${statusSpans}
    where sandbox_id = ${sandboxes}.id order by ${statusSpans}.id limit 1)`;
  const rows = await database
    .select({ id: sandboxes.id, firstAuditAt, retiredAt: sandboxes.retiredAt })
    .from(sandboxes)
    .where(inArray(sandboxes.id, ids));
  return new Map(
    rows.map(({ id, firstAuditAt, retiredAt }) => {
      const own = clusters.get(id) ?? [];
      const life = { from: firstAuditAt ?? grid.to, to: retiredAt?.getTime() ?? grid.to };
      const sights = sightsOf(grid, own, life);
      return [id, { sights, ...bucketLane(grid, own, sights) }];
    }),
  );
}

async function statusLanes(
  database: Database,
  ids: number[],
  period: Period,
): Promise<Map<number, Lane & { truncated?: boolean }>> {
  const stretch = stretchOf(period);
  const { phases, outlived } = (await readPhases(database, ids, stretch)).bySandbox;
  if (period.buckets) {
    const grid = gridOf(stretch, period.buckets);
    return withOutlived(await statusByBucket(database, ids, grid, phases), outlived, grid);
  }
  const found = await readSpans(database, statusSource(ids, stretch, MAX_SPANS + 1), stretch);
  const lanes = new Map(
    [...found].map(([id, spans]) => {
      const lane = exactLane(spans.slice(-MAX_SPANS), phases.get(id));
      return [id, { ...lane, truncated: spans.length > MAX_SPANS }];
    }),
  );
  return withOutlived(lanes, outlived);
}

export async function listDrift(
  database: Database,
  request: PageRequest & SandboxFilter,
  period: Period,
  now = period.to,
): Promise<Page<DriftView>> {
  const rows = await matchingRows(database, { ...request, ...period }, now);
  const ids = rows.slice(0, request.limit).map(({ id }) => id);
  const found = await statusLanes(database, ids, period);
  const view = ({ id, name }: (typeof rows)[number]): DriftView => {
    const { recorded, states, truncated } = { truncated: false, ...EMPTY_LANE, ...found.get(id) };
    return {
      sandbox: name,
      spans: recorded.map(statusSpan),
      states: states.map(stateSpan),
      truncated,
    };
  };
  return toPage(rows, request, (row) => row.name, view);
}
