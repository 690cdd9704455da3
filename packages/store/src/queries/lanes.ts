// Turns the stored spans of a check or a sandbox into what a timeline shows.
import {
  bucketsOf,
  type Cluster,
  type FindingPhase,
  type Grid,
  measuredParts,
  measuredState,
  mergeNeighbours,
  type Piece,
  recordedState,
  type Sight,
  type Stretch,
  splitByPhase,
  withOpen,
  worstByBucket,
} from "@fencewalk/core";
import type { RecordedCluster, RecordedSpan } from "./span-sources.ts";

export interface Lane {
  /** What the audits said. */
  recorded: Piece[];
  /** The same, with the findings and acceptances of each moment. */
  states: Piece[];
}

export const EMPTY_LANE: Lane = { recorded: [], states: [] };

function asRecorded(span: RecordedSpan): Piece {
  const { from, to, reason } = span;
  return { from, to, state: recordedState(span), reason, mixed: false };
}

function withFinding({
  from,
  to,
  verdict,
  finding,
  reason,
}: Omit<RecordedCluster, "filledMs">): Piece {
  const state = measuredState(verdict, finding);
  // The block that ends an accepted escape must not become the reason for all of it.
  const isTold = state !== "accepted" || verdict === "escaped";
  return { from, to, state, reason: isTold ? reason : "", mixed: false };
}

export function exactLane(spans: readonly RecordedSpan[], phases?: readonly FindingPhase[]): Lane {
  return {
    recorded: mergeNeighbours(spans.map(asRecorded)),
    states: mergeNeighbours(spans.flatMap((span) => splitByPhase(span, phases)).map(withFinding)),
  };
}

/** Nothing is measured after a retirement, but a finding that is still open must not vanish. */
export function withOutlived<Given extends Lane>(
  lanes: Map<number, Given>,
  outlived: Map<number, Stretch[]>,
  grid?: Grid,
): Map<number, Lane | Given> {
  const all = new Map<number, Lane | Given>(lanes);
  for (const [owner, stretches] of outlived) {
    const lane = lanes.get(owner) ?? EMPTY_LANE;
    // A lane begins with its first audit, and not with the bucket that holds it.
    const start = Math.min(lane.states[0]?.from ?? Infinity, ...stretches.map(({ from }) => from));
    const buckets = grid && measuredParts({ from: start, to: grid.to }, bucketsOf(grid));
    all.set(owner, { ...lane, states: withOpen(lane.states, stretches, buckets) });
  }
  return all;
}

export function bucketLane(
  grid: Grid,
  clusters: readonly RecordedCluster[],
  sights: readonly Sight[],
): Lane {
  const worst = (pieceOf: (cluster: RecordedCluster) => Piece): Piece[] => {
    const own = clusters.map((each): Cluster => ({ ...pieceOf(each), filledMs: each.filledMs }));
    return worstByBucket(grid, own, sights);
  };
  const recorded = worst(asRecorded);
  // Most checks never have a finding, and a sandbox has a hundred.
  const isPlain = clusters.every(({ finding, accepted }) => !finding && !accepted);
  return { recorded, states: isPlain ? recorded : worst(withFinding) };
}
