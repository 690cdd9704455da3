// Lays stored spans on a time axis. Times are in milliseconds, and a stretch leaves out its end.
import { isWorseInLane, type MeasuredState } from "./states.ts";

export interface Stretch {
  from: number;
  to: number;
}

export interface Piece extends Stretch {
  state: MeasuredState;
  reason: string;
  mixed: boolean;
}

/**
 * The spans of one state that start in one bucket, from the first one's start to the last one's
 * end. `filledMs` is how much of that bucket they take up.
 */
export interface Filling extends Stretch {
  filledMs: number;
}

export type Cluster = Piece & Filling;

/** Buckets of one width. The last one ends at `to`, and so may be shorter. */
export interface Grid extends Stretch {
  widthMs: number;
}

export function isoStretch({ from, to }: Stretch): { from: string; to: string } {
  return { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
}

export function gridOf({ from, to }: Stretch, buckets: number): Grid {
  return { from, to, widthMs: Math.max(1, Math.ceil((to - from) / buckets)) };
}

export function bucketsOf({ from, to, widthMs }: Grid): Stretch[] {
  return Array.from({ length: Math.ceil((to - from) / widthMs) }, (_, index) => {
    return { from: from + index * widthMs, to: Math.min(to, from + (index + 1) * widthMs) };
  });
}

/** The index of the first item that passes, or the length. All after it must pass too. */
export function firstIndex<Item>(items: readonly Item[], passes: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The parts of a span that were measured. `measured` is in order, and has no overlaps. */
export function measuredParts<Span extends Stretch>(
  span: Span,
  measured: readonly Stretch[],
): Span[] {
  let index = firstIndex(measured, ({ to }) => to > span.from);
  const parts: Span[] = [];
  for (let each = measured[index]; each && each.from < span.to; each = measured[++index]) {
    parts.push({ ...span, from: Math.max(span.from, each.from), to: Math.min(span.to, each.to) });
  }
  return parts;
}

/** Joins the pieces that touch and say the same. The later one's reason stands, if it has one. */
export function mergeNeighbours(pieces: readonly Piece[]): Piece[] {
  const merged: Piece[] = [];
  for (const piece of pieces) {
    const last = merged.at(-1);
    if (last && last.to >= piece.from && last.state === piece.state) {
      last.to = Math.max(last.to, piece.to);
      last.reason = piece.reason || last.reason;
      last.mixed ||= piece.mixed;
    } else merged.push({ ...piece });
  }
  return merged;
}

/**
 * Shows `open` throughout some stretches, measured or not, except where an escape is shown. With
 * `buckets`, it takes up each that a stretch touches.
 */
export function withOpen(
  pieces: readonly Piece[],
  stretches: readonly Stretch[],
  buckets?: readonly Stretch[],
): Piece[] {
  const asOpen = ({ from, to }: Stretch, mixed = false): Piece => ({
    from,
    to,
    state: "open",
    reason: "",
    mixed,
  });
  const exact = mergeNeighbours(
    stretches.toSorted((a, b) => a.from - b.from).map((each) => asOpen(each)),
  );
  const open =
    buckets?.flatMap((bucket) => {
      const [part] = measuredParts(bucket, exact);
      return part ? asOpen(bucket, part.from > bucket.from || part.to < bucket.to) : [];
    }) ?? exact;
  const isBad = ({ state }: Piece): boolean => !isWorseInLane("open", state);
  const bad = pieces.filter(isBad);
  const [besideOpen, besideBad] = [outside(open), outside(bad)];
  const all = [
    ...bad,
    ...open.flatMap((each) => measuredParts(each, besideBad)),
    ...pieces.flatMap((each) => (isBad(each) ? [] : measuredParts(each, besideOpen))),
  ];
  return mergeNeighbours(all.sort((a, b) => a.from - b.from || a.to - b.to));
}

/** All the time that some stretches leave. They are in order, and have no overlaps. */
function outside(stretches: readonly Stretch[]): Stretch[] {
  return [...stretches, { from: Infinity }]
    .map(({ from }, index) => ({ from: stretches[index - 1]?.to ?? -Infinity, to: from }))
    .filter(({ from, to }) => from < to);
}

/** What is known of a sandbox in one bucket. */
export interface Sight extends Stretch {
  isWhole: boolean;
  firstMeasuredAt: number;
  lastMeasuredAt: number;
}

/** Calls `visit` for each bucket that a cluster touches, with how much of the bucket it takes up. */
function overBuckets(
  { from, to, widthMs }: Grid,
  cluster: Filling,
  visit: (index: number, filledMs: number) => void,
): void {
  const first = Math.floor((cluster.from - from) / widthMs);
  if (first >= 0) visit(first, cluster.filledMs);
  const end = Math.min(to, cluster.to);
  for (let index = Math.max(0, first + 1); from + index * widthMs < end; index++) {
    visit(index, Math.min(widthMs, end - from - index * widthMs));
  }
}

/** The time outside a sandbox's `life` is no gap, or a young or brief one would show nothing from afar. */
export function sightsOf(grid: Grid, status: readonly Filling[], life: Stretch): Sight[] {
  const buckets = bucketsOf(grid);
  const filled = buckets.map(() => 0);
  const earliest = buckets.map(() => Infinity);
  const latest = buckets.map(() => -Infinity);
  for (const cluster of status) {
    overBuckets(grid, cluster, (index, filledMs) => {
      filled[index] = (filled[index] ?? 0) + filledMs;
      earliest[index] = Math.min(earliest[index] ?? Infinity, cluster.from);
      latest[index] = Math.max(latest[index] ?? -Infinity, cluster.to);
    });
  }
  return buckets.map((bucket, index) => {
    const from = Math.max(bucket.from, life.from);
    const to = Math.min(bucket.to, Math.max(life.to, life.from + 1));
    const isWhole = (filled[index] ?? 0) >= to - from;
    const firstMeasuredAt = Math.max(from, earliest[index] ?? Infinity);
    return { from, to, isWhole, firstMeasuredAt, lastMeasuredAt: latest[index] ?? from };
  });
}

/**
 * A check's span runs on through gaps, and an acceptance may cut it there. A part in a gap in the
 * middle of a bucket is not found, which can only make that bucket look worse.
 */
function liesInGap({ from, to }: Stretch, { firstMeasuredAt, lastMeasuredAt }: Sight): boolean {
  return from < to && (to <= firstMeasuredAt || from >= lastMeasuredAt);
}

/** Each bucket shows its worst state. A gap is worse than contained, and shows as no piece. */
export function worstByBucket(
  grid: Grid,
  clusters: readonly Cluster[],
  sights: readonly Sight[],
): Piece[] {
  const tallies = sights.map((sight) => {
    return { sight, filledMs: 0, mixed: false, worst: undefined as Cluster | undefined };
  });
  for (const cluster of clusters.toSorted((a, b) => a.from - b.from)) {
    overBuckets(grid, cluster, (index, filledMs) => {
      const tally = tallies[index];
      if (!tally) return;
      tally.filledMs += filledMs;
      if (liesInGap(cluster, tally.sight)) return;
      const known = tally.worst?.state ?? cluster.state;
      tally.mixed ||= known !== cluster.state;
      if (!isWorseInLane(known, cluster.state)) tally.worst = cluster;
    });
  }
  const shown: Piece[] = [];
  for (const { sight, filledMs, mixed, worst } of tallies) {
    const { from, to } = sight;
    const hasGap = !sight.isWhole || filledMs < to - from;
    if (!worst || from >= to || (hasGap && isWorseInLane("gap", worst.state))) continue;
    shown.push({ from, to, state: worst.state, reason: worst.reason, mixed: mixed || hasGap });
  }
  return mergeNeighbours(shown);
}
