// Uploads that the server does not have yet. There is no lock: a file is written whole and never
// changed, and the server takes each id once, so any number of processes may share a folder.
import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "@fencewalk/core";
import type { Upload } from "@fencewalk/core/views";
import { writeStateFile } from "@fencewalk/engine";
import { escapesIn, gistOf, sandboxOf } from "./bodies.ts";
import { type Dropped, type Entry, type Limits, nameOf, overflow, parseName } from "./entries.ts";

const LIMITS: Limits = { bytes: 200 * 2 ** 20, count: 10_000 };
const REFUSED_LIMITS: Limits = { bytes: 20 * 2 ** 20, count: 100 };

const oldestFirst = (a: Entry, b: Entry): number => (a.name < b.name ? -1 : 1);

function removeFile(file: string): boolean {
  try {
    rmSync(file, { force: true });
    return true;
  } catch {
    return false;
  }
}

/** `known` spares a look at each file that was listed before. */
function entriesIn(folder: string, known: ReadonlyMap<string, Entry> = new Map()): Entry[] {
  const describe = (name: string): Entry[] => {
    const parsed = parseName(name);
    const stats = parsed && statSync(join(folder, name), { throwIfNoEntry: false });
    return parsed && stats ? [{ ...parsed, bytes: stats.size }] : [];
  };
  try {
    return readdirSync(folder).flatMap((name) => known.get(name) ?? describe(name));
  } catch {
    // There is no folder yet. If none can be made, `writeFault` says so.
    return [];
  }
}

export class Spool {
  /** Why the disk refused the last write, if it did. */
  writeFault: string | undefined;
  private onDisk = new Map<string, Entry>();
  /** What the disk would not take. */
  private readonly inMemory = new Map<string, { entry: Entry; upload: Upload }>();
  /** Files that are done with, and could not be removed. */
  private readonly stuck = new Set<string>();

  constructor(
    readonly folder: string,
    private readonly onDropped: (dropped: Dropped[]) => void,
    private readonly limits: Limits = LIMITS,
  ) {}

  /** Oldest first. */
  list(): Entry[] {
    const files = entriesIn(this.folder, this.onDisk);
    this.onDisk = new Map(files.map((entry) => [entry.name, entry]));
    const unsaved = [...this.inMemory.values()].map(({ entry }) => entry);
    return [...files.filter(({ name }) => !this.stuck.has(name)), ...unsaved].sort(oldestFirst);
  }

  /** Never throws. */
  add(upload: Upload): Entry {
    const waiting = this.list();
    const parts = {
      // A clock that was set back must not put it before those that wait.
      timeMs: Math.max(Date.now(), (waiting.at(-1)?.timeMs ?? 0) + 1),
      sandbox: sandboxOf(upload),
      hasEscape: escapesIn(upload).length > 0,
      digest: hash("sha256", JSON.stringify(gistOf(upload))).slice(0, 12),
      id: upload.id,
      bytes: Buffer.byteLength(JSON.stringify(upload)),
    };
    const entry = { ...parts, name: nameOf(parts) };
    this.inMemory.set(entry.name, { entry, upload });
    this.saveOne(entry, upload);
    const dropped = overflow([...waiting, entry], this.limits);
    for (const each of dropped) this.remove(each);
    if (dropped.length > 0) this.onDropped(dropped);
    return entry;
  }

  /** Gives nothing if it has gone, as when another process has sent it. Throws if it cannot be read. */
  read({ name }: Entry): Upload | undefined {
    try {
      const held = this.inMemory.get(name)?.upload;
      return held ?? Object(JSON.parse(readFileSync(join(this.folder, name), "utf8")));
    } catch (error) {
      if (errorCode(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  remove({ name }: Entry): void {
    if (this.inMemory.delete(name)) return;
    if (!removeFile(join(this.folder, name))) this.stuck.add(name);
  }

  /** Takes it out of the line. Gives the file that holds it now, if one does. */
  setAside(entry: Entry): string | undefined {
    const folder = join(this.folder, "refused");
    const [file, held] = [join(folder, entry.name), this.inMemory.get(entry.name)];
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      if (held) writeStateFile(file, held.upload);
      else renameSync(join(this.folder, entry.name), file);
    } catch (error) {
      const isGone = this.inMemory.delete(entry.name) || errorCode(error) === "ENOENT";
      if (!isGone) this.stuck.add(entry.name);
      return undefined;
    }
    this.inMemory.delete(entry.name);
    const older = entriesIn(folder).filter(({ name }) => name !== entry.name);
    for (const { name } of overflow(older.sort(oldestFirst), REFUSED_LIMITS)) {
      removeFile(join(folder, name));
    }
    return file;
  }

  /** Writes what the disk refused before, escapes first, until it refuses again. */
  save(): void {
    const held = [...this.inMemory.values()];
    held.sort((a, b) => Number(b.entry.hasEscape) - Number(a.entry.hasEscape));
    for (const { entry, upload } of held) if (!this.saveOne(entry, upload)) return;
  }

  /** Those that would end with this process. */
  inMemoryOnly(): Upload[] {
    return [...this.inMemory.values()].map(({ upload }) => upload);
  }

  private saveOne({ name }: Entry, upload: Upload): boolean {
    try {
      writeStateFile(join(this.folder, name), upload);
      this.inMemory.delete(name);
      this.writeFault = undefined;
    } catch (error) {
      this.writeFault = errorCode(error);
    }
    return this.writeFault === undefined;
  }
}
