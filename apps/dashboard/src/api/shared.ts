// What several pages read.
import type { HealthView, OverviewView, Page, ProbeView } from "@fencewalk/core/views";
import { setServiceTime } from "./clock.ts";
import { type Live, PACE, useLive, usePolled } from "./live.ts";
import { request } from "./request.ts";

async function loadOverview(): Promise<OverviewView> {
  const overview = await request<OverviewView>("overview");
  setServiceTime(overview.asOf);
  return overview;
}

export function useOverview(): Live<OverviewView> {
  return usePolled("overview", loadOverview, PACE.brisk);
}

export function useHealth(): Live<HealthView> {
  return useLive("health", {}, PACE.slow);
}

async function loadCatalogue(): Promise<ProbeView[]> {
  const probes: ProbeView[] = [];
  let cursor: string | undefined;
  do {
    const page: Page<ProbeView> = await request("probes", { query: { limit: 500, cursor } });
    probes.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  return probes;
}

/** A reload of the config, or an upgrade, may bring new probes. */
export function useCatalogue(): Live<ProbeView[]> {
  return usePolled("probes", loadCatalogue, PACE.rare);
}

export interface Probes {
  find(id: string): ProbeView | undefined;
  /** Its id, if it has left the catalogue. */
  title(id: string): string;
}

export function useProbes(): Probes {
  const { data } = useCatalogue();
  const find = (id: string): ProbeView | undefined => data?.find((probe) => probe.id === id);
  return { find, title: (id) => find(id)?.title ?? id };
}
