const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const EAGER_PERIOD_MS = 5 * MINUTE_MS;
/** With a try that takes its full timeout, two tries then start less than 30 s apart. */
const EAGER_DELAY_MS = 12_000;

export interface Failure {
  attempts: number;
  /** Since the newest alert in this one's line was made. */
  ageMs: number;
  retryAfterMs?: number | undefined;
}

/** How long to wait before the next try. None is the last, since a receiver may be mended. `random` is from 0 to 1. */
export function retryDelayMs(
  { attempts, ageMs, retryAfterMs = 0 }: Failure,
  random: number,
): number {
  const ceilingMs = ageMs < EAGER_PERIOD_MS ? EAGER_DELAY_MS : Math.min(ageMs / 4, HOUR_MS);
  const backoffMs = Math.min(1000 * 2 ** (attempts - 1), ceilingMs) * (1 - random / 4);
  return Math.round(Math.max(backoffMs, retryAfterMs));
}
