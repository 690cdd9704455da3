import { setTimeout as sleep } from "node:timers/promises";

/** Runs `work` now, and again after each pause, until the signal. */
export async function repeat(
  work: () => Promise<void>,
  pauseMs: number,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    await work();
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
