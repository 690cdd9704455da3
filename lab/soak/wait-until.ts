import { setTimeout as sleep } from "node:timers/promises";

/** Returns in either case: the caller goes on with what it then finds. */
export async function waitUntil(isDone: () => boolean, limitMs: number): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (!isDone() && performance.now() < deadline) await sleep(200);
}
