// How the report and the dashboard write a period's times. It imports nothing, so both can call it.

export const EXPOSURE_KINDS = ["contained", "open", "accepted", "unmeasured"] as const;
export type ExposureKind = (typeof EXPOSURE_KINDS)[number];

/** Only none is 0%, and only all is 100%: a second's escape in a year must not round away. */
export function shareText(part: number, whole: number): string {
  if (part === 0) return "0%";
  if (part === whole) return "100%";
  const percent = (100 * part) / whole;
  if (percent < 0.1) return "<0.1%";
  return percent > 99.9 ? ">99.9%" : `${percent.toFixed(1)}%`;
}

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

/** In two units, rounded down, so that nearly 30 days do not read as 30. */
export function lengthText(ms: number): string {
  const place = UNITS.findIndex(([, size]) => ms >= size);
  const [first, second] = [UNITS[place], UNITS[place + 1]];
  if (!first) return ms === 0 ? "0" : `${ms}\u00a0ms`;
  const whole = `${Math.floor(ms / first[1])}\u00a0${first[0]}`;
  const rest = second ? Math.floor((ms % first[1]) / second[1]) : 0;
  return second && rest > 0 ? `${whole}\u00a0${rest}\u00a0${second[0]}` : whole;
}
