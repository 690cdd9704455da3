import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { compare } from "./facts.ts";

export interface Folders {
  recorded: string;
  /** Where a record with the additions goes. Without it, an addition fails. */
  recording?: string;
}

const { LAB_RECORDING } = process.env;
const FOLDERS: Folders = {
  recorded: "lab/compatibility/surface",
  recording: LAB_RECORDING && join(LAB_RECORDING, "surface"),
};

const listed = (lines: string[]): string => lines.map((line) => `\n  ${line}`).join("");

/** Throws if the surface has lost a recorded fact, or has one that is not recorded yet. */
export function guard(surface: string, present: readonly string[], folders = FOLDERS): void {
  const file = join(folders.recorded, `${surface}.txt`);
  const recorded = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  const { lost, unrecorded } = compare(recorded, present);
  if (lost.length > 0) {
    const remedy =
      "If users gain by the break, delete those lines and put the upgrade step in CHANGELOG.md.";
    throw new Error(`This breaks what ${file} promises:${listed(lost)}\n${remedy}`);
  }
  if (unrecorded.length === 0) return;
  if (!folders.recording) {
    const remedy = "To promise it from now on, run: npm run compatibility:record";
    throw new Error(`This is new, and not yet in ${file}:${listed(unrecorded)}\n${remedy}`);
  }
  const draft = join(folders.recording, `${surface}.txt`);
  mkdirSync(dirname(draft), { recursive: true });
  writeFileSync(draft, `${[...recorded, ...unrecorded].sort().join("\n")}\n`);
}
