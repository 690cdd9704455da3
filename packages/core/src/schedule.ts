import QuickLRU from "quick-lru";
import { Calendar } from "./calendar.ts";

export const DEFAULT_SCHEDULE = "*/5 * * * *";
/** That of an uploaded sandbox whose uploads name none. */
export const NO_SCHEDULE = "";
const UNSCHEDULED_FRESH_MS = 86_400_000;
const MAX_CRON_LENGTH = 200;
export const MIN_GRACE_MS = 30_000;
const MAX_AT_ONCE = 100;
const FULL_SPREAD_FROM = 1000;

const NICKNAMES: Record<string, string> = {
  "@hourly": "0 * * * *",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@weekly": "0 0 * * 0",
  "@monthly": "0 0 1 * *",
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
};

const PERIODS = [
  { unit: /^(s|secs?|seconds?)$/, cycle: 60, line: (step: number) => `*/${step} * * * * *` },
  { unit: /^(m|mins?|minutes?)$/, cycle: 60, line: (step: number) => `*/${step} * * * *` },
  { unit: /^(h|hrs?|hours?)$/, cycle: 24, line: (step: number) => `0 */${step} * * *` },
  { unit: /^(d|days?)$/, cycle: 1, line: () => "0 0 * * *" },
];

/** Only steps that divide their cycle: cron would make `every 45m` alternate 45 and 15. */
function periodAsCron(text: string): string | undefined {
  const [, count = "1", unit = ""] = /^@?every (\d+)? ?([a-z]+)$/.exec(text) ?? [];
  const period = PERIODS.find((each) => each.unit.test(unit));
  return period && period.cycle % Number(count) === 0 ? period.line(Number(count)) : undefined;
}

/** Thousands of sandboxes share a few schedules, and each takes a search. Uploads may name any. */
const CAN_FIRE = new QuickLRU<string, boolean>({ maxSize: 5000 });
const CALENDARS = new QuickLRU<string, Calendar>({ maxSize: 5000 });

function calendarOf(line: string, timezone: string): Calendar {
  const key = `${timezone} ${line}`;
  const calendar = CALENDARS.get(key) ?? new Calendar(line, timezone);
  CALENDARS.set(key, calendar);
  return calendar;
}

function canFire(line: string): boolean {
  try {
    calendarOf(line, "UTC").slotAfter(0);
    return true;
  } catch {
    return false;
  }
}

/** The cron line that the text means, or undefined if it means none or would never fire. */
export function parseSchedule(text: string): string | undefined {
  if (text.length > MAX_CRON_LENGTH) return undefined;
  const tidy = text.trim().toLowerCase().replace(/\s+/g, " ");
  const line = NICKNAMES[tidy.replace(/^@?/, "@")] ?? periodAsCron(tidy) ?? tidy;
  const fields = line.split(" ");
  // cron-parser reads "h" as a random value, which would differ from one scheduler to the next.
  if (fields.length < 5 || fields.length > 6 || /\d{3}|\bh\b/.test(line)) return undefined;
  if (!CAN_FIRE.has(line)) CAN_FIRE.set(line, canFire(line));
  return CAN_FIRE.get(line) ? line : undefined;
}

export interface Timing {
  schedule: string;
  timezone: string;
  /** How long after each slot the sandbox is due. */
  offsetMs: number;
}

/** A number from 0 to 1 that a name always gives, and that names with a counter fill evenly. */
function placeOf(name: string): number {
  let hash = 0;
  for (const letter of name) {
    hash = Math.imul(hash ^ letter.charCodeAt(0), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return (Math.imul(hash, 0x9e3779b1) >>> 0) / 2 ** 32;
}

function wholeSeconds(ms: number): number {
  return Math.floor(ms / 1000) * 1000;
}

/** The offset stays within one period, so that no slot is lost. */
export function timingOf(sandbox: {
  name: string;
  schedule: string;
  timezone: string;
  spreadMs: number;
}): Timing {
  const { name, schedule, timezone, spreadMs } = sandbox;
  const windowMs = Math.min(spreadMs, calendarOf(schedule, timezone).periodMs);
  return { schedule, timezone, offsetMs: wholeSeconds(placeOf(name) * windowMs) };
}

export function nextDue({ schedule, timezone, offsetMs }: Timing, after: Date): Date {
  return new Date(calendarOf(schedule, timezone).slotAfter(after.getTime() - offsetMs) + offsetMs);
}

/** How long a new or changed sandbox waits, if `count` of them come together. */
export function firstDelayMs({ offsetMs }: Timing, count: number): number {
  return count <= MAX_AT_ONCE ? 0 : wholeSeconds(offsetMs * Math.min(1, count / FULL_SPREAD_FROM));
}

/**
 * When an audit's answer goes stale: once the next one is overdue by a grace period. While its
 * schedule is paused, it speaks for its own moment only, and with no schedule for a day.
 */
export function freshUntil(
  sandbox: Timing & { pausedAt: Date | null },
  finishedAt: Date,
  durationMs: number,
): Date {
  if (sandbox.pausedAt) return new Date(finishedAt.getTime() + 1);
  if (sandbox.schedule === NO_SCHEDULE)
    return new Date(finishedAt.getTime() + UNSCHEDULED_FRESH_MS);
  return new Date(nextDue(sandbox, finishedAt).getTime() + MIN_GRACE_MS + 2 * durationMs);
}
