// Follows which of a selector's instances run: from the engine's events, across any drop of their stream.
import { setTimeout as sleep } from "node:timers/promises";
import { type DriverConfig, type Instance, instanceKey } from "@fencewalk/core";
import QuickLRU from "quick-lru";
import { DRIVERS, listInstances } from "../drivers/registry.ts";
import { DriverError, type DriverTools, type InstanceEvent } from "../drivers/transport/driver.ts";

/** A stream that lasts this long works. */
const SOUND_AFTER_MS = 3000;
const MAX_RETRY_MS = 5000;
/** Events are not strictly in order, and clocks differ. Those that come twice are told once. */
const OVERLAP_MS = 60_000;
const MAX_REMEMBERED = 20_000;

export interface ChangeListeners {
  /** `isCatchingUp`: it was found running, and may have been for long. */
  onStarted(instance: Instance, atMs: number, isCatchingUp: boolean): void;
  onEnded(instance: Instance, atMs: number): void;
  /** Is told of the first listing, which shows what ended before the watch began. */
  onListed(running: Instance[], atMs: number): void;
  /** With no fault, the stream works again. */
  onFault(fault: string | undefined): void;
}

/** Tells each start and each end once, however often and by whichever way it is seen. */
export class RunningInstances {
  private readonly running = new Map<string, Instance>();
  private readonly lastStartMs = new QuickLRU<string, number>({ maxSize: MAX_REMEMBERED });

  constructor(private readonly listeners: ChangeListeners) {}

  hear({ instance, change, atMs }: InstanceEvent, isCatchingUp = false): void {
    const id = instanceKey(instance);
    const [known, lastStartMs = -Infinity] = [this.running.get(id), this.lastStartMs.get(id)];
    if (change === "ended") {
      if (!known || atMs < lastStartMs) return;
      this.running.delete(id);
      this.listeners.onEnded(known, atMs);
    } else if (!known && atMs > lastStartMs) {
      this.lastStartMs.set(id, atMs);
      this.running.set(id, instance);
      this.listeners.onStarted(instance, atMs, isCatchingUp);
    }
  }

  takeListing(listed: Instance[], atMs: number): void {
    const ids = new Set(listed.map(instanceKey));
    for (const [id, instance] of this.running) {
      if (!ids.has(id))
        this.hear({
          instance,
          change: "ended",
          atMs: Math.max(atMs, this.lastStartMs.get(id) ?? 0),
        });
    }
    for (const instance of listed) this.hear({ instance, change: "started", atMs }, true);
  }
}

/** Ends with the tools' signal. */
export async function followInstances(
  driver: DriverConfig,
  firstSinceMs: number,
  listeners: ChangeListeners,
  tools: DriverTools & { signal: AbortSignal },
): Promise<void> {
  const { signal } = tools;
  const follow = DRIVERS[driver.type].instances?.events(driver);
  if (!follow) throw new Error(`a ${driver.type} driver has no instances to watch`);
  const instances = new RunningInstances(listeners);
  let [sinceMs, failures, hasListed] = [firstSinceMs, 0, false];
  const tell = (event: InstanceEvent): void => {
    sinceMs = Math.max(sinceMs, Math.min(event.atMs, Date.now()) - OVERLAP_MS);
    instances.hear(event);
  };
  const isSound = (): void => {
    failures = 0;
    listeners.onFault(undefined);
  };
  while (!signal.aborted) {
    let [fault, soundness]: [string, NodeJS.Timeout?] = [
      "The engine's stream of events ends at once.",
    ];
    try {
      // The stream goes back to before the listing, so nothing falls between the two.
      const listedAtMs = Date.now();
      const listed = await listInstances(driver, tools);
      if (!hasListed) listeners.onListed(listed, listedAtMs);
      hasListed = true;
      instances.takeListing(listed, listedAtMs);
      soundness = setTimeout(isSound, SOUND_AFTER_MS);
      await follow(sinceMs, tell, tools);
    } catch (error) {
      if (!(error instanceof DriverError)) throw error;
      fault = error.message;
    } finally {
      clearTimeout(soundness);
    }
    // One drop is no fault, since the next stream catches up.
    if (failures > 0 && !signal.aborted) listeners.onFault(fault);
    const pauseMs = Math.min(MAX_RETRY_MS, 100 * 4 ** failures++);
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
