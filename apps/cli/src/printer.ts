import { stripVTControlCharacters, styleText } from "node:util";
import wrapAnsi from "wrap-ansi";
import { textForLog } from "./runner-commands.ts";

export type Format = Parameters<typeof styleText>[0];

export interface Style {
  colour: boolean;
  width: number;
}

export const PLAIN_STYLE: Style = { colour: false, width: 100 };

export function terminalStyle({
  stdout,
  env,
}: Pick<NodeJS.Process, "stdout" | "env"> = process): Style {
  const colour = stdout.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
  return { colour, width: Math.min(stdout.columns || PLAIN_STYLE.width, 120) };
}

export class Printer {
  readonly lines: string[] = [];

  constructor(private readonly style: Style) {}

  paint(format: Format, text: string): string {
    return this.style.colour ? styleText(format, text, { validateStream: false }) : text;
  }

  /** Lines after the first are indented by `hang` more. */
  print(indent: number, text: string, hang = 0): void {
    const wrap = (words: string, margin: number): string[] =>
      wrapAnsi(words, Math.max(this.style.width - margin, 40)).split("\n");
    const whole = wrap(text, indent);
    const lines = whole.length > 1 && hang > 0 ? wrap(text, indent + hang) : whole;
    for (const [index, line] of lines.entries()) {
      this.lines.push(line && " ".repeat(index > 0 ? indent + hang : indent) + line);
    }
  }

  /** The label stands in the margin, so that the items have the rest of the line to wrap in. */
  labelled(label: string, items: readonly string[]): void {
    const top = this.lines.length;
    for (const item of items) this.print(label.length, item, 2);
    this.lines[top] = `${label}${this.lines[top]?.trimStart()}`;
  }

  /** Whether the text takes one line. */
  fits(indent: number, text: string): boolean {
    const columns = Math.max(this.style.width - indent, 40);
    // Wrapping is slow, and a list of 200 mounts is offered in 200 lengths.
    if (stripVTControlCharacters(text).length > columns) return false;
    return !wrapAnsi(text, columns).includes("\n");
  }

  /** The whole page. Only now is it known what starts a line. */
  text(): string {
    return textForLog(`${this.lines.join("\n").trimEnd()}\n`);
  }
}
