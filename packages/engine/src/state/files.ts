// Writes to the state folder, which a full disk or a crash leaves whole or undone.
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Anything else in the state folder is not Fencewalk's to remove. */
const FOLDERS = [
  "cache-writes",
  "canaries",
  "instances",
  "notes",
  "selectors",
  "unrecorded",
  "uploads",
];
/** Whatever follows `.json` marks a draft. */
const DRAFT = /\.json\.[\w.]+$/;
/** A draft lasts for one write, so an older one has no writer. */
const DRAFT_LIFE_MS = 60_000;

/** Under another name until it is whole and on the disk. The name must end in `.json`. */
export function writeStateFile(file: string, content: object): void {
  const draft = `${file}.${randomBytes(6).toString("hex")}.new`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, JSON.stringify(content), { mode: 0o600, flush: true });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

function removeDraftsIn(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) removeDraftsIn(path);
    if (!entry.isFile() || !DRAFT.test(entry.name)) continue;
    const writtenAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - writtenAt > DRAFT_LIFE_MS) rmSync(path, { force: true });
  }
}

/** When each state folder was last looked through. */
const sweptAt = new Map<string, number>();

/** Removes the drafts of writers that died. Every audit may call it: it looks once a minute. */
export function removeStaleDrafts(stateFolder: string): void {
  if (performance.now() - (sweptAt.get(stateFolder) ?? -Infinity) < DRAFT_LIFE_MS) return;
  sweptAt.set(stateFolder, performance.now());
  for (const name of FOLDERS) {
    try {
      removeDraftsIn(join(stateFolder, name));
    } catch {
      // Most are not there. If one cannot be written to, the journal says so.
    }
  }
}
