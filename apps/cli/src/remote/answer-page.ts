import { type CurrentState, plainLines, plainText } from "@fencewalk/core";
import { type Format, Printer, terminalStyle } from "../printer.ts";
import { LOOKS } from "../reports/text-page.ts";
import { jsonForLog } from "../runner-commands.ts";

export interface RemoteFlags {
  url: string;
  format: string;
}

export type Cell = string | [Format, string];

const UNKNOWN = { mark: "?", format: "yellow" } as const;
const STATE_LOOKS: Record<CurrentState, { mark: string; format: Format }> = {
  ...LOOKS,
  open: LOOKS.escaped,
  accepted: { mark: "~", format: "magenta" },
  blind: UNKNOWN,
  stale: UNKNOWN,
  unaudited: UNKNOWN,
  paused: UNKNOWN,
  idle: { ...LOOKS.skipped, mark: "o" },
  retired: LOOKS.skipped,
};

/** The text, with the mark and the colour of a state. */
export function stateCell(state: CurrentState, text: string = state): [Format, string] {
  const { mark, format } = STATE_LOOKS[state];
  return [format, `${mark} ${text}`];
}

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
] as const;

export function ago(time: string | null, now = Date.now()): string {
  if (time === null) return "never";
  const seconds = Math.max(0, (now - Date.parse(time)) / 1000);
  const [unit, length] = UNITS.find(([, each]) => seconds >= 2 * each) ?? ["s", 1];
  return `${Math.round(seconds / length)} ${unit} ago`;
}

export class AnswerPage extends Printer {
  /** Rows are not wrapped, so that each can be searched for. */
  table(headings: string[], rows: Cell[][]): void {
    const all = [headings.map((each): Cell => ["bold", each]), ...rows];
    const textOf = (cell: Cell = ""): string => (typeof cell === "string" ? cell : cell[1]);
    const widths = headings.map((_, column) =>
      all.reduce((most, row) => Math.max(most, textOf(row[column]).length), 0),
    );
    for (const row of all) {
      const cells = row.map((cell, column) => {
        const padding = " ".repeat((widths[column] ?? 0) - textOf(cell).length);
        return (typeof cell === "string" ? cell : this.paint(...cell)) + padding;
      });
      this.lines.push(cells.join("  ").trimEnd());
    }
  }
}

const MAX_TEXT_LENGTH = 4000;
const MAX_FIX_LENGTH = 16_000;

/** The keys of a fix's texts, whose lines and indentation have a meaning. */
const OF_MANY_LINES = ["fix", "general", "steps"];

/** A copy in which no text can act on a terminal, whoever answered. */
export function printable<View>(view: View): View {
  return JSON.parse(JSON.stringify(view), (key, value) => {
    if (typeof value !== "string") return value;
    return OF_MANY_LINES.includes(key)
      ? plainLines(value, MAX_FIX_LENGTH)
      : plainText(value, MAX_TEXT_LENGTH);
  });
}

/** Prints an answer as JSON, or as the text that `write` makes of it. */
export function show<View>(
  { format }: RemoteFlags,
  view: View,
  write: (page: AnswerPage, view: View) => void,
): void {
  if (format === "json") {
    process.stdout.write(jsonForLog(view));
    return;
  }
  const page = new AnswerPage(terminalStyle());
  write(page, printable(view));
  process.stdout.write(page.text());
}
