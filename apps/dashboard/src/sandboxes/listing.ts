import type { DriftPage, Page, SandboxView } from "@fencewalk/core/views";
import { type Live, PACE, usePolled } from "../api/live.ts";
import { type Query, request, withQuery } from "../api/request.ts";
import { useOverview } from "../api/shared.ts";
import { pageOfTiers, TIERS } from "../rules/ranking.ts";
import { type Axis, axisOf, type Span, wholeSpans } from "../rules/segments.ts";
import { type Range, useRange } from "../timeline/range.tsx";

const BUCKETS = 240;

export interface Listing {
  filters?: Query;
  cursor?: string | undefined;
  limit: number;
}

export interface Drift {
  axis: Axis;
  spans: Map<string, Span[]>;
}

export function useFleetRange(): Range | undefined {
  return useRange("fleet", async (from) => {
    const { items } = await request<DriftPage>("drift", { query: { from, limit: 25 } });
    return items.flatMap(({ spans }) => spans[0]?.from ?? []);
  });
}

/** Where all fit on a page they keep their places, by name. Otherwise what needs action is first. */
export function useListing(
  { filters = {}, cursor, limit }: Listing,
  range: Range,
): { sandboxes: Live<Page<SandboxView>>; drift: Live<Drift>; isRanked: boolean } {
  const { total = 0, byState } = useOverview().data?.sandboxes ?? {};
  const chosen = filters.state ?? filters.status;
  const isRanked = total > limit && !chosen;
  // Retired ones come last, since there may be thousands.
  const tiers = chosen
    ? [filters.state?.toString()]
    : [
        ...(isRanked ? TIERS : [TIERS.join()]),
        ...(byState?.retired || filters.q ? ["retired"] : []),
      ];
  // Whoever asks for a retired one wants it found, though it was not there in the range.
  const isOfAnyTime = filters.q || filters.state;
  const key = withQuery("", { ...filters, cursor, limit, isRanked: String(isRanked) });
  // With `family`, a state is that of one cell, and the tiers are of whole sandboxes.
  const given = chosen ? filters : { ...filters, family: undefined };

  const loadSandboxes = (): Promise<Page<SandboxView>> =>
    pageOfTiers(tiers, { cursor, limit }, (query) =>
      request("sandboxes", { query: { ...given, ...query, ...(!isOfAnyTime && range.window()) } }),
    );
  const sandboxes = usePolled(`sandboxes ${key}`, loadSandboxes, PACE.brisk);

  const loadDrift = async (): Promise<Drift> => {
    const window = { ...range.window(), buckets: range.isLong ? BUCKETS : undefined };
    let axis = axisOf({ to: window.from, ...window });
    const { items } = await pageOfTiers(tiers, { cursor, limit }, async (query) => {
      const page = await request<DriftPage>("drift", { query: { ...given, ...query, ...window } });
      // The first answer ends earliest, so that no lane seems to end in a gap.
      if (axis.toMs === axis.fromMs) axis = axisOf(page);
      return page;
    });
    const lanes = items.map(({ sandbox, states }) => {
      return [sandbox, wholeSpans(states, range.isLong)] as const;
    });
    return { axis, spans: new Map(lanes) };
  };
  // A lane is drawn anew as soon as its sandbox has news, however slow the range's pace is.
  const news = sandboxes.data?.items
    .map(({ name, state, stale }) => `${name} ${state} ${stale}`)
    .join();
  const drift = usePolled(`drift ${key} ${range.key} ${news}`, loadDrift, range.everyMs);
  return { sandboxes, drift, isRanked };
}
