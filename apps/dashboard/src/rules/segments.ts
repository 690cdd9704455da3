// The geometry of a state timeline.

import {
  isWorseInLane,
  LANE_STATES,
  type LaneState,
  MEASURED_STATES,
  type MeasuredState,
  worstState,
} from "@fencewalk/core/states";
import type { StateSpan } from "@fencewalk/core/views";

export interface Axis {
  fromMs: number;
  toMs: number;
}

export interface Span {
  state: MeasuredState;
  from: string;
  to: string;
  reason?: string;
  mixed?: boolean;
}

export interface Segment extends Axis {
  state: LaneState;
  reason?: string | undefined;
  /** It stands for several spans, and shows the worst of them. */
  mixed: boolean;
}

/** No lane has many more segments than twice this, however restless its history. */
const SLOTS = 300;

export function axisOf({ from, to }: { from: string; to: string }): Axis {
  return { fromMs: Date.parse(from), toMs: Date.parse(to) };
}

/** A bucket shows its worst state, so only a contained one was the same throughout. */
export function wholeSpans(spans: readonly StateSpan[], isBucketed: boolean): Span[] {
  return spans.map((span) => ({ ...span, mixed: isBucketed && span.state !== "contained" }));
}

/** From 0 to 1. */
export function shareOf(timeMs: number, { fromMs, toMs }: Axis): number {
  return Math.min(1, Math.max(0, (timeMs - fromMs) / Math.max(1, toMs - fromMs)));
}

const lengthMs = ({ fromMs, toMs }: Axis): number => toMs - fromMs;

function withGaps(spans: readonly Span[], axis: Axis): Segment[] {
  const segments: Segment[] = [];
  let reachedMs = axis.fromMs;
  const gapUntil = (toMs: number): void => {
    if (toMs > reachedMs) segments.push({ state: "gap", fromMs: reachedMs, toMs, mixed: false });
  };
  for (const span of spans.toSorted((a, b) => a.from.localeCompare(b.from))) {
    const own = axisOf(span);
    if (own.toMs < axis.fromMs || own.fromMs > axis.toMs) continue;
    const fromMs = Math.max(own.fromMs, axis.fromMs);
    const toMs = Math.min(own.toMs, axis.toMs);
    gapUntil(fromMs);
    segments.push({ state: span.state, reason: span.reason, mixed: !!span.mixed, fromMs, toMs });
    reachedMs = Math.max(reachedMs, toMs);
  }
  gapUntil(axis.toMs);
  return segments;
}

/** Covers the whole axis. Equal neighbours are merged, and slivers show the worst among them. */
export function segmentsOf(spans: readonly Span[], axis: Axis): Segment[] {
  const slotMs = lengthMs(axis) / SLOTS;
  const merged: Segment[] = [];
  for (const next of withGaps(spans, axis)) {
    const last = merged.at(-1);
    const isSame = last?.state === next.state;
    if (last && (isSame || (lengthMs(last) < slotMs && lengthMs(next) < slotMs))) {
      merged[merged.length - 1] = {
        ...(isWorseInLane(last.state, next.state) ? last : next),
        fromMs: last.fromMs,
        toMs: Math.max(last.toMs, next.toMs),
        mixed: last.mixed || next.mixed || !isSame,
      };
    } else merged.push(next);
  }
  return merged;
}

/** The index of the segment at `share`. A sliver within `reach` wins, or none could be pointed at. */
export function segmentNear(
  segments: readonly Segment[],
  axis: Axis,
  share: number,
  reach: number,
): number {
  const near = segments.filter(
    ({ fromMs, toMs }) =>
      shareOf(fromMs, axis) - reach <= share && share <= shareOf(toMs, axis) + reach,
  );
  const slivers = near.filter((each) => lengthMs(each) < 2 * reach * lengthMs(axis));
  const [worst] = slivers.sort(
    (a, b) => LANE_STATES.indexOf(a.state) - LANE_STATES.indexOf(b.state),
  );
  if (worst) return segments.indexOf(worst);
  return segments.findLastIndex(({ fromMs }) => shareOf(fromMs, axis) <= share);
}

/** One lane for many: at each moment, the worst state among those that were tried. */
export function overlay(lanes: readonly (readonly Span[])[]): Span[] {
  const edges = lanes
    .flat()
    .flatMap(({ state, from, to, mixed }) => [
      { state, mixed, at: from, step: 1 },
      { state, mixed, at: to, step: -1 },
    ])
    .sort((a, b) => a.at.localeCompare(b.at) || b.step - a.step);
  const depths = new Map<MeasuredState, number>();
  let mixedDepth = 0;
  return edges.flatMap(({ state, mixed, at, step }, index) => {
    if (mixed) mixedDepth += step;
    depths.set(state, (depths.get(state) ?? 0) + step);
    const worst = worstState(MEASURED_STATES.filter((each) => depths.get(each)));
    const next = edges[index + 1];
    // A span of no length counts only if it is an escape, which must never be lost.
    const isReal = next && (next.at > at || (state === "escaped" && step > 0));
    return worst && isReal ? { state: worst, from: at, to: next.at, mixed: mixedDepth > 0 } : [];
  });
}
