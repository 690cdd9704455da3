import type { ReactNode } from "react";
import { serviceNowMs, useByClock } from "../api/clock.ts";
import { useFilters } from "../api/filters.ts";
import { PACE, usePolled } from "../api/live.ts";
import { Segmented } from "../components/filter-bar.tsx";
import { fittingRangeMs, RANGES, zoomedTo } from "../rules/ranges.ts";
import type { Axis } from "../rules/segments.ts";
import { DAY_MS, HOUR_MS } from "../rules/words.ts";

export interface Range {
  /** The same for as long as the choice is, though the window moves on with the clock. */
  key: string;
  window(): { from: string; to?: string };
  everyMs: number;
  /** Over a long time, a restless sandbox has too many spans to send. */
  isLong: boolean;
  zoom(segment: Axis): void;
}

const iso = (ms: number): string => new Date(ms).toISOString();

/**
 * The stretch of time that the address asks for, or else one that fits the history up to now or
 * `endedAt`. `loadStarts` gives the starts of the spans since a time. It is undefined until they
 * have come.
 */
export function useRange(
  subject: string,
  loadStarts: (from: string) => Promise<string[]>,
  endedAt: string | null = null,
): Range | undefined {
  const { values, set } = useFilters();
  const endMs = (nowMs = serviceNowMs()): number => (endedAt ? Date.parse(endedAt) : nowMs);
  const loadEarliest = async (): Promise<number> => {
    const starts = await loadStarts(iso(endMs() - 7 * DAY_MS));
    return Math.min(endMs(), ...starts.map(Date.parse));
  };
  const { data: earliestMs, error } = usePolled(`earliest ${subject}`, loadEarliest, PACE.never);
  const fittingMs = useByClock((nowMs) => fittingRangeMs(endMs(nowMs) - (earliestMs ?? 0)));
  const zoom = (segment: Axis): void => {
    const { fromMs, toMs } = zoomedTo(segment, serviceNowMs());
    set({ range: undefined, from: iso(fromMs), to: iso(toMs) });
  };
  const { range = "" } = values;
  if (!values.from && !RANGES.has(range) && earliestMs === undefined && !error) return undefined;
  const isFinal = endedAt && !values.from && !RANGES.has(range);
  const { from, to } = isFinal ? { from: iso(endMs() - fittingMs), to: endedAt } : values;
  if (from && to)
    return {
      key: `${from} ${to}`,
      window: () => ({ from, to }),
      everyMs: PACE.rare,
      isLong: false,
      zoom,
    };
  const rangeMs = RANGES.get(range) ?? fittingMs;
  return {
    key: String(rangeMs),
    window: () => ({ from: iso(serviceNowMs() - rangeMs) }),
    everyMs: rangeMs <= HOUR_MS ? PACE.brisk : rangeMs <= DAY_MS ? PACE.slow : PACE.rare,
    isLong: rangeMs > HOUR_MS,
    zoom,
  };
}

const PAIRS = [["", "Auto"] as const, ...[...RANGES.keys()].map((key) => [key, key] as const)];

export function RangePicker(): ReactNode {
  const { values, set } = useFilters();
  return (
    <Segmented
      label="Time range"
      pairs={PAIRS}
      chosen={values.from ? undefined : (values.range ?? "")}
      choose={(range) => set({ range, from: undefined, to: undefined, cursor: values.cursor })}
    />
  );
}
