// The starts and ends of a selector's pods, from a watch on them.
import type { DriverConfig } from "@fencewalk/core";
import { z } from "zod";
import { DriverError, type FollowEvents, type InstanceEvent } from "../transport/driver.ts";
import { listed } from "../transport/fresh.ts";
import { followWith } from "../transport/local-cli.ts";
import { kubectl, remedies } from "./kubectl.ts";

const time = z
  .string()
  .nullish()
  .transform((text) => Date.parse(text ?? "") || undefined);

const statuses = z
  .array(
    z.object({
      name: z.string(),
      state: z.object({
        running: z.object({ startedAt: time }).optional(),
        terminated: z.object({ startedAt: time, finishedAt: time }).optional(),
      }),
    }),
  )
  .default([]);

export const podEventSchema = z.object({
  type: z.enum(["ADDED", "MODIFIED", "DELETED"]),
  object: z.object({
    metadata: z.object({
      name: z.string(),
      namespace: z.string(),
      uid: z.string(),
      resourceVersion: z.coerce.bigint(),
      creationTimestamp: z.string(),
      deletionTimestamp: z.string().nullish(),
    }),
    status: z.object({
      phase: z.string().optional(),
      containerStatuses: statuses,
      initContainerStatuses: statuses,
      ephemeralContainerStatuses: statuses,
    }),
  }),
});

type PodEvent = z.infer<typeof podEventSchema>;

/** A watch gives states, not changes. A short job may be seen only once it has finished. */
export function eventsOf(
  { type, object: { metadata, status } }: PodEvent,
  container: string | undefined,
  [sinceMs, nowMs]: [number, number],
): InstanceEvent[] {
  const [instance] = listed(metadata.name, metadata.creationTimestamp, metadata.uid);
  if (!instance) return [];
  const { containerStatuses, initContainerStatuses, ephemeralContainerStatuses } = status;
  const all = [...containerStatuses, ...initContainerStatuses, ...ephemeralContainerStatuses];
  const own = container ? all.filter(({ name }) => name === container) : containerStatuses;
  const running = own.find(({ state }) => state.running)?.state.running;
  const isLeaving = type === "DELETED" || !!metadata.deletionTimestamp;
  const started = (atMs: number): InstanceEvent => ({ instance, change: "started", atMs });
  if (running && !isLeaving)
    return status.phase === "Running" ? [started(running.startedAt ?? nowMs)] : [];
  const terminated = own.find(({ state }) => state.terminated)?.state.terminated;
  if (!terminated && !isLeaving) return [];
  const { startedAt = 0, finishedAt = nowMs } = { ...running, ...terminated };
  // A container that will be restarted may have been by now, so only a pod's last end is told as new.
  const isLast = isLeaving || status.phase !== "Running";
  const atMs = Math.max(startedAt, isLast ? nowMs : finishedAt);
  const ended = { instance, change: "ended", atMs } as const;
  // Times are rounded down to their second.
  return startedAt && finishedAt + 1000 > sinceMs ? [started(startedAt), ended] : [ended];
}

const follow = followWith(remedies);

export function podEvents(driver: DriverConfig): FollowEvents {
  const { selector = "", container } = driver;
  let last: PodEvent["object"]["metadata"] | undefined;
  return async (sinceMs, tell, tools) => {
    const onLine = (event: PodEvent): void => {
      const { metadata } = event.object;
      if (!last || metadata.resourceVersion > last.resourceVersion) last = metadata;
      eventsOf(event, container, [sinceMs, Date.now()]).forEach(tell);
    };
    // A new watch begins with the pods that exist, and so misses one that came and went meanwhile.
    if (last) {
      const query = new URLSearchParams({
        ...{ watch: "1", timeoutSeconds: "1", labelSelector: selector },
        resourceVersion: String(last.resourceVersion),
      });
      const path = `/api/v1/namespaces/${encodeURIComponent(last.namespace)}/pods?${query}`;
      const replay = kubectl(driver, "get", `--raw=${path}`);
      // The watch below meets the same fault, unless the version is only too old.
      await follow(driver, replay, [podEventSchema, onLine], tools).catch((error) => {
        if (!(error instanceof DriverError)) throw error;
      });
    }
    const flags = ["--watch", "--output-watch-events", "--output=json", `--selector=${selector}`];
    await follow(driver, kubectl(driver, "get", "pods", ...flags), [podEventSchema, onLine], tools);
  };
}
