import { DEFAULT_RETENTION_MS } from "@fencewalk/core";
import type { Service } from "./service.ts";

/** Looking at a sandbox costs more than deleting an hour of its audits, so they are let gather. */
const ROUND_EVERY_MS = 3_600_000;

/** A report covers 30 days unless it is told otherwise, and must not lack a sandbox of those. */
const DEFAULT_RETIRED_MS = 31 * 24 * 3_600_000;

/** How long records are kept, or undefined if it is for ever. `usualMs` holds unless the config says. */
export function retentionMs(
  { config }: Pick<Service, "config">,
  usualMs = DEFAULT_RETENTION_MS,
): number | undefined {
  const { retention = usualMs } = config.service;
  return retention === "off" ? undefined : retention;
}

/** Audits go first, which leaves a retired sandbox few rows to delete at once. */
const STEPS = [
  {
    operation: "pruneAudits",
    usualMs: DEFAULT_RETENTION_MS,
    counted: "audits",
    told: "pruned unchanged audits",
  },
  {
    operation: "pruneRetired",
    usualMs: DEFAULT_RETIRED_MS,
    counted: "sandboxes",
    told: "deleted retired sandboxes without findings",
  },
] as const;

/** Makes the chore that prunes. Each call does one batch of an hourly round of the sandboxes. */
export function pruner(): (service: Service) => Promise<void> {
  let round: { at: number; keptMs: number } | undefined;
  let place = { step: 0, afterId: 0, pruned: 0 };
  return async (service) => {
    const keptMs = retentionMs(service);
    if (keptMs === undefined) return;
    const isDue = round && !STEPS[place.step] && performance.now() - round.at >= ROUND_EVERY_MS;
    if (round?.keptMs !== keptMs || isDue) {
      round = { at: performance.now(), keptMs };
      place = { step: 0, afterId: 0, pruned: 0 };
    }
    const step = STEPS[place.step];
    const stepMs = step && retentionMs(service, step.usualMs);
    if (!step || !stepMs) return;
    const before = new Date(service.clock.now().getTime() - stepMs);
    const batch = await service.store[step.operation](before, place.afterId);
    const pruned = place.pruned + batch.pruned;
    if (batch.next !== null) {
      place = { ...place, afterId: batch.next, pruned };
      return;
    }
    if (pruned > 0) service.log.info({ [step.counted]: pruned }, step.told);
    place = { step: place.step + 1, afterId: 0, pruned: 0 };
  };
}
