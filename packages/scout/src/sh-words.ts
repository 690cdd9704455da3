// Data as words of an ASCII shell script. Nothing in them is ever run.
import { bytesOf } from "./packets.ts";
import { shellWord } from "./stage.ts";

function octal(character: string): string {
  return `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
}

/** A format from which printf makes these bytes, since a variable cannot hold a NUL. */
export function format(bytes: string): string {
  return shellWord(bytes.replace(/[^ -~]|[%\\']|^-/g, octal));
}

/** A word whose value is the text. */
export function word(text: string): string {
  if (/^[ -~]*$/.test(text)) return shellWord(text);
  const parts = bytesOf(text).match(/[ -~]+|\n|[^ -~\n]+/g) ?? [""];
  return parts
    .map((part) => {
      if (part === "\n") return '"$NL"';
      return /^[^ -~]/.test(part) ? `"$(printf ${format(part)})"` : shellWord(part);
    })
    .join("");
}

/** A `case` pattern for the text, in any letter case. */
export function inAnyCase(text: string): string {
  return text
    .toLowerCase()
    .replace(/[a-z]|[\\*?[\]()|!@+]/g, (each) =>
      /[a-z]/.test(each) ? `[${each}${each.toUpperCase()}]` : `\\${each}`,
    );
}

export function words(...texts: (string | number)[]): string {
  return texts.map((text) => word(String(text))).join(" ");
}

export function assignments(values: Record<string, string | number | undefined>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${words(value ?? "")}`)
    .join(" ");
}
