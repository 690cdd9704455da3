import { RECENT_INSTANCES_MS } from "@fencewalk/core";
import { retentionMs } from "./prune-audits.ts";
import type { Service } from "./service.ts";

/** One batch. */
export async function pruneEndedInstances(service: Service): Promise<void> {
  const keptMs = retentionMs(service);
  if (keptMs === undefined) return;
  // A shorter period would leave the last day's counts with little but its escapes.
  const before = service.clock.now().getTime() - Math.max(keptMs, RECENT_INSTANCES_MS);
  await service.store.pruneInstances(new Date(before));
}
