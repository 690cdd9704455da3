import { setTimeout as sleep } from "node:timers/promises";
import type { WriteFault } from "@fencewalk/store";
import type { Service } from "./service.ts";

const PING_TIMEOUT_MS = 3000;

/** Whether the database or the queue answers. One that hangs does not hold up the caller. */
export function answers(
  server: { ping(): Promise<void> },
  withinMs = PING_TIMEOUT_MS,
): Promise<boolean> {
  const pinged = server.ping().then(
    () => true,
    () => false,
  );
  return Promise.race([pinged, sleep(withinMs, false, { ref: false })]);
}

/** Why the database takes no writes, if it says so in time. */
export function writeFaultOf({ writes }: Service): Promise<WriteFault | undefined> {
  return Promise.race([writes.findFault(), sleep(PING_TIMEOUT_MS, undefined, { ref: false })]);
}
