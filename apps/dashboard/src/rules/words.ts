import type { RetiredSandbox } from "@fencewalk/core/views";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const SECONDS = ["s", 1000] as const;
const UNITS = [["d", DAY_MS], ["h", HOUR_MS], ["min", MINUTE_MS], SECONDS] as const;

/** To the nearest unit. Under ten, that could be far off, so the next unit follows: "2 h 30 min". */
export function duration(ms: number): string {
  const place = UNITS.findIndex(([, size]) => ms >= 2 * size);
  const [unit, size] = UNITS[place] ?? SECONDS;
  const [finer, step] = (place >= 0 && ms < 10 * size && UNITS[place + 1]) || [unit, size];
  const rounded = Math.max(0, Math.round(ms / step)) * step;
  const rest = (rounded % size) / step;
  return `${Math.floor(rounded / size)}\u00a0${unit}${rest > 0 ? `\u00a0${rest}\u00a0${finer}` : ""}`;
}

/** For a length that grows while it is shown: after two minutes, it stops counting seconds. */
export function calmDuration(ms: number): string {
  return duration(ms < 2 * MINUTE_MS ? ms : Math.round(ms / MINUTE_MS) * MINUTE_MS);
}

export function fineDuration(ms: number): string {
  return ms < 2000 ? `${Math.round(ms)}\u00a0ms` : duration(ms);
}

export function ago(moment: string, nowMs: number): string {
  return `${calmDuration(Math.max(1000, nowMs - Date.parse(moment)))} ago`;
}

const FULL_DATE = new Intl.DateTimeFormat(undefined, {
  ...{ year: "numeric", month: "short", day: "numeric" },
  ...{ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" },
  timeZoneName: "short",
});

export function dated(moment: string | number): string {
  return FULL_DATE.format(new Date(moment));
}

export function datedRange(fromMs: number, toMs: number): string {
  return FULL_DATE.formatRange(fromMs, toMs);
}

export function figure(count: number): string {
  return count.toLocaleString("en");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${figure(count)} ${count === 1 ? one : many}`;
}

export function sandboxCount(count: number): string {
  return counted(count, "sandbox", "sandboxes");
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Such as "a, b and 3 more". */
export function someOf(names: readonly string[], shown: number, total = names.length): string {
  const first = names.slice(0, shown);
  const rest = total - first.length;
  return rest > 0 ? `${first.join(", ")} and ${figure(rest)} more` : first.join(", ");
}

/** Whether each word of a search stands in one of the texts. */
export function matches(search: string, texts: readonly string[]): boolean {
  const whole = texts.join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => whole.includes(word));
}

/** For a finding or a cause that is open. It names the target, since the name may have another by now. */
export function outlivedNote({ target }: RetiredSandbox): string {
  const which = target ? `Its sandbox, with the target ${target},` : "Its sandbox";
  return `${which} was retired with no fix confirmed. It stays open until a person closes it.`;
}
