// Reads --from and --to as people type them.
import { parseDuration, plainText, type Stretch, UsageError } from "@fencewalk/core";
import { z } from "zod";

const DAY_MS = 86_400_000;
const MONTHS = [
  ...["january", "february", "march", "april", "may", "june"],
  ...["july", "august", "september", "october", "november", "december"],
];
const EXAMPLES = 'Give a day such as 2027-03-01, a time such as "2027-03-01 14:00", or 30d.';

const CLOCK = /(?:t|,? )(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? ?(?:z|utc|gmt|([+-]\d\d):?(\d\d)?)?$/;
const DATES = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)(?:[-/.](?<day>\d\d?))?$/,
  /^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)$/,
  /^(?:(?<day>\d\d?)(?:st|nd|rd|th|\.)?[ -])?(?<month>[a-z]{3,})[.,]?[ -](?<year>\d{4})$/,
  /^(?<month>[a-z]{3,})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})$/,
];

const instant = (ms: number): Stretch => ({ from: ms, to: ms });
const dayFrom = (ms: number): Stretch => ({ from: ms, to: ms + DAY_MS });
const padded = (part: string | number): string => String(part).padStart(2, "0");

/** A day, a month or a moment, or else why the text is none. */
function calendarTime(text: string): Stretch | string {
  const clock = CLOCK.exec(text);
  const date = text.slice(0, clock?.index);
  if (/^\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?$/.test(date)) return "could have its day or month first";
  const { year, month, day } = DATES.map((each) => each.exec(date)).find(Boolean)?.groups ?? {};
  if (!year || !month || (clock && !day)) return "is not a date";
  const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month)) + 1;
  const [, hour = 0, minute = 0, second = 0, fraction = "", zone, zoneMinute = "00"] = clock ?? [];
  const time = [hour, minute, second].map(padded).join(":") + fraction;
  const iso = `${year}-${padded(number)}-${padded(day ?? 1)}T${time}${zone ? `${zone}:${zoneMinute}` : "Z"}`;
  // Date.parse would take 30 February for a day in March.
  if (!z.iso.datetime({ offset: true }).safeParse(iso).success) return "is not in the calendar";
  const from = Date.parse(iso);
  if (clock) return instant(from);
  return day ? dayFrom(from) : { from, to: Date.UTC(Number(year), number) };
}

function namedTime(text: string, now: number): Stretch | string {
  const midnight = now - (now % DAY_MS);
  if (text === "now") return instant(now);
  if (text === "today") return dayFrom(midnight);
  if (text === "yesterday") return dayFrom(midnight - DAY_MS);
  const length = text.replace(/^(now ?- ?|-|last )| ago$/g, "");
  if (/\d ?m$/.test(length)) return "could mean minutes or months";
  const agoMs = parseDuration(length);
  return agoMs === undefined ? calendarTime(text) : instant(now - agoMs);
}

function read(flag: string, given: string, now: number): Stretch {
  const time = namedTime(given.trim().toLowerCase().replace(/\s+/g, " "), now);
  if (typeof time !== "string" && time.from >= 0) return time;
  const fault = typeof time === "string" ? time : "is before 1970";
  throw new UsageError(`${flag} "${plainText(given, 80)}" ${fault}.\n  ${EXAMPLES}`);
}

/** For the API. What is not given is left to the service, and so is an end that is yet to come. */
export function typedPeriod(
  given: { from?: string; to?: string },
  now: number,
): { from?: string; to?: string } {
  const from = given.from === undefined ? undefined : read("--from", given.from, now).from;
  const to = given.to === undefined ? Infinity : read("--to", given.to, now).to;
  if (from !== undefined && from >= now) {
    throw new UsageError("--from is not in the past.\n  Times are in UTC unless they have a zone.");
  }
  if ((from ?? 0) >= to)
    throw new UsageError("--from is not before --to.\n  Swap them, or widen the period.");
  return {
    from: from === undefined ? undefined : new Date(from).toISOString(),
    to: to < now ? new Date(to).toISOString() : undefined,
  };
}
