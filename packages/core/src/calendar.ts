// When a cron line fires in a time zone. The parser is only asked about UTC: its own handling of
// summer time depends on where a search starts, and each scheduler starts somewhere else.
import { CronExpressionParser } from "cron-parser";
import QuickLRU from "quick-lru";

const SECOND_MS = 1000;
const DAY_MS = 86_400_000;
const REMEMBERED_SLOTS = 8;

/** The shortest step between sorted values that go round in a cycle. */
function shortestStep(values: readonly number[], cycle: number): number {
  return Math.min(...values.map((value, i) => (values[i + 1] ?? cycle + (values[0] ?? 0)) - value));
}

export class Calendar {
  /** No two slots are closer, but for a change of the clocks. */
  readonly periodMs: number;
  private readonly firesEveryHour: boolean;
  private readonly zone: Intl.DateTimeFormat | undefined;
  /** Slots, each with the earliest moment known to lead to it. A fleet asks for the same few. */
  private readonly known = new QuickLRU<number, number>({ maxSize: REMEMBERED_SLOTS });

  constructor(
    private readonly line: string,
    timeZone: string,
  ) {
    const { second, minute, hour } = CronExpressionParser.parse(line).fields;
    const steps = [
      second.values.length > 1 ? shortestStep(second.values, 60) : Infinity,
      minute.values.length > 1 ? shortestStep(minute.values, 60) * 60 : Infinity,
      shortestStep(hour.values, 24) * 3600,
    ];
    this.periodMs = Math.min(...steps) * SECOND_MS;
    this.firesEveryHour = new Set(hour.values).size === 24;
    const options = { timeZone, timeZoneName: "longOffset" } as const;
    this.zone = timeZone === "UTC" ? undefined : new Intl.DateTimeFormat("en", options);
  }

  slotAfter(after: number): number {
    for (const [slot, from] of this.known) if (from <= after && after < slot) return slot;
    const slot = this.search(after);
    this.known.set(slot, after);
    return slot;
  }

  /** A time of day that the clocks skip fires as they jump, and one that they repeat fires once. */
  private search(after: number, offset = this.offsetAt(after)): number {
    const options = { currentDate: new Date(after + offset), tz: "UTC" };
    const slot = CronExpressionParser.parse(this.line, options).next().getTime() - offset;
    if (this.offsetAt(slot) !== offset) {
      const change = this.changeBetween(after + 1, slot, offset);
      const isSkipped = slot < change + this.offsetAt(change) - offset;
      if (isSkipped && !this.firesEveryHour) return change;
      return this.search(change - 1, this.offsetAt(change));
    }
    const setBack = this.offsetAt(slot - DAY_MS) - offset;
    if (this.firesEveryHour || setBack <= 0) return slot;
    const repeatEnd = this.changeBetween(slot - DAY_MS, slot, offset + setBack) + setBack;
    return slot < repeatEnd ? this.search(repeatEnd - 1) : slot;
  }

  /** The first moment at which the zone's offset is no longer `offset`. */
  private changeBetween(from: number, to: number, offset: number): number {
    if (from >= to) return to;
    const middle = Math.floor((from + to) / 2);
    return this.offsetAt(middle) === offset
      ? this.changeBetween(middle + 1, to, offset)
      : this.changeBetween(from, middle, offset);
  }

  private offsetAt(moment: number): number {
    const [, sign, hours = 0, minutes = 0] =
      /GMT([+-])(\d+):(\d+)/.exec(this.zone?.format(moment) ?? "") ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60 * SECOND_MS;
  }
}
