import {
  type CheckTimeline,
  FAMILIES,
  type Grid,
  gridOf,
  isoStretch,
  measuredParts,
  mergeNeighbours,
  type Piece,
  type Stretch,
  type TimelineView,
  type Verdict,
} from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import { checks, findings, spans } from "../schema.ts";
import { listChanges } from "./changes.ts";
import { type Period, stateSpan, statusByBucket, statusSpan, stretchOf } from "./drift.ts";
import { type Findings, readPhases } from "./finding-phases.ts";
import { bucketLane, EMPTY_LANE, exactLane, type Lane, withOutlived } from "./lanes.ts";
import { sandboxRow } from "./sandboxes.ts";
import { checkSource, readClusters, readSpans, statusSource } from "./span-sources.ts";

const MAX_EXACT_SPANS = 10_000;
const BUCKETS_PAST_THAT = 500;
const MAX_CHANGE_SETS = 200;

interface Lanes {
  bucketMs: number | null;
  whole: Lane;
  byCheck: Map<number, Lane>;
}

function afterRetirement(
  { bucketMs, whole, byCheck }: Lanes,
  sandboxId: number,
  open: Record<"bySandbox" | "byCheck", Findings>,
  grid?: Grid,
): Lanes {
  const wholes = withOutlived(new Map([[sandboxId, whole]]), open.bySandbox.outlived, grid);
  return {
    bucketMs,
    whole: wholes.get(sandboxId) ?? whole,
    byCheck: withOutlived(byCheck, open.byCheck.outlived, grid),
  };
}

// Both read the status first. An audit that is recorded in between then adds no measured time
// to the verdicts from before it.

/** Undefined if there are too many spans. */
async function exactLanes(
  database: Database,
  sandboxId: number,
  stretch: Stretch,
): Promise<Lanes | undefined> {
  const source = statusSource([sandboxId], stretch, MAX_EXACT_SPANS);
  const status = (await readSpans(database, source, stretch)).get(sandboxId) ?? [];
  if (status.length === MAX_EXACT_SPANS) return undefined;
  const stored = await readSpans(
    database,
    checkSource(sandboxId, stretch),
    stretch,
    MAX_EXACT_SPANS,
  );
  if ([...stored.values()].flat().length === MAX_EXACT_SPANS) return undefined;
  const open = await readPhases(database, [sandboxId], stretch);
  const whole = exactLane(status, open.bySandbox.phases.get(sandboxId));
  const measured = mergeNeighbours(whole.recorded.map((each) => ({ ...each, state: "contained" })));
  const byCheck = new Map<number, Lane>();
  let count = 0;
  for (const [id, own] of stored) {
    const parts = own.flatMap((each) => measuredParts(each, measured));
    const lane = exactLane(parts, open.byCheck.phases.get(id));
    byCheck.set(id, lane);
    count += lane.recorded.length;
    if (count > MAX_EXACT_SPANS) return undefined;
  }
  return afterRetirement({ bucketMs: null, whole, byCheck }, sandboxId, open);
}

async function bucketLanes(
  database: Database,
  sandboxId: number,
  stretch: Stretch,
  buckets: number,
): Promise<Lanes> {
  const grid = gridOf(stretch, buckets);
  const open = await readPhases(database, [sandboxId], stretch);
  const found = await statusByBucket(database, [sandboxId], grid, open.bySandbox.phases);
  const { sights, ...whole } = found.get(sandboxId) ?? { ...EMPTY_LANE, sights: [] };
  const clusters = await readClusters(
    database,
    checkSource(sandboxId, grid),
    grid,
    open.byCheck.phases,
  );
  const byCheck = new Map([...clusters].map(([id, own]) => [id, bucketLane(grid, own, sights)]));
  return afterRetirement({ bucketMs: grid.widthMs, whole, byCheck }, sandboxId, open, grid);
}

function checkSpans({ recorded, states }: Lane): Pick<CheckTimeline, "spans" | "states"> {
  const notes = ({ reason, mixed }: Piece): Pick<Piece, "reason" | "mixed"> => ({ reason, mixed });
  return {
    spans: recorded.map((piece) => {
      const accepted = piece.state === "accepted";
      const verdict = accepted ? "escaped" : (piece.state as Verdict);
      return { verdict, accepted, ...isoStretch(piece), ...notes(piece) };
    }),
    states: states.map((piece) => ({ ...stateSpan(piece), ...notes(piece) })),
  };
}

function describeChecks(
  database: Database,
  sandboxId: number,
): Promise<(Omit<CheckTimeline, "spans" | "states"> & { id: number })[]> {
  const query = sql`
    select own.id::float8, probe, family, target,
      coalesce(
        (select severity from ${spans} where check_id = own.id order by from_sequence desc limit 1),
        (select severity from ${findings} where check_id = own.id order by id desc limit 1)
      ) as severity,
      (select max(id)::text from ${findings} where check_id = own.id) as "findingId"
    from ${checks} own where sandbox_id = ${sandboxId} order by probe, own.id`;
  return rowsFor(database, query);
}

/** Undefined if there never was such a sandbox. A check that had no span in the period is left out. */
export async function getTimeline(
  database: Database,
  name: string,
  period: Period,
): Promise<TimelineView | undefined> {
  const sandbox = await sandboxRow(database, name);
  if (!sandbox) return undefined;
  const stretch = stretchOf(period);
  const { bucketMs, whole, byCheck } =
    (period.buckets ? undefined : await exactLanes(database, sandbox.id, stretch)) ??
    (await bucketLanes(database, sandbox.id, stretch, period.buckets ?? BUCKETS_PAST_THAT));
  const lanes = (await describeChecks(database, sandbox.id)).flatMap(({ id, ...check }) => {
    const lane = byCheck.get(id);
    return lane ? { ...check, ...checkSpans(lane) } : [];
  });
  const changes = await listChanges(database, { ...period, sandbox: name, limit: MAX_CHANGE_SETS });
  return {
    sandbox: name,
    ...isoStretch(stretch),
    bucketMs,
    status: whole.recorded.map(statusSpan),
    states: whole.states.map(stateSpan),
    checks: lanes.sort((a, b) => FAMILIES.indexOf(a.family) - FAMILIES.indexOf(b.family)),
    changes: changes.items,
    changesTruncated: changes.next !== null,
  };
}
