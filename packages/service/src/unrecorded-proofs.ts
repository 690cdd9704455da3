// Another audit might not see the same escape, so its proof is kept until the database has it.
import { randomUUID } from "node:crypto";
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, type Log } from "@fencewalk/core";
import { writeStateFile } from "@fencewalk/engine";
import type { Proof } from "@fencewalk/store";

interface Entry {
  proof: Proof;
  isOnDisk: boolean;
  /** The audit that it came from is still being recorded. */
  isHeld: boolean;
}

export interface Kept {
  /** The database has it. */
  forget(): Promise<void>;
  /** Its audit was not recorded, so it is to be recorded by itself. */
  release(): void;
}

/** On the disk, where any worker with the same folder finds them, or in memory while that is full. */
export class UnrecordedProofs {
  private readonly entries = new Map<string, Entry>();
  private readonly unreadable = new Set<string>();

  constructor(
    private readonly folder: string,
    private readonly log: Log,
  ) {}

  /** Never throws. One that is no news is written only if it is still there at the next `drain`. */
  keep(proof: Proof, isNews = true): Kept {
    const name = `${proof.provedAt.replaceAll(":", "")}-${randomUUID()}.json`;
    const entry = { proof, isOnDisk: false, isHeld: true };
    const cause = isNews && this.save(name, entry);
    if (cause) {
      const fields = { sandbox: proof.sandbox, folder: this.folder, cause };
      this.log.warn(fields, "keeping the proof of an escape in memory");
    }
    this.entries.set(name, entry);
    const release = (): void => {
      entry.isHeld = false;
    };
    return { forget: () => this.forget(name), release };
  }

  /** Hands each that is due to `record`, oldest first. One that fails holds up no other, and the last error is thrown. */
  async drain(record: (proof: Proof) => Promise<void>): Promise<void> {
    await this.readFolder();
    for (const [name, entry] of this.entries) {
      if (!entry.isOnDisk) this.save(name, entry);
    }
    let failure: unknown;
    for (const [name, entry] of [...this.entries].sort(([a], [b]) => (a < b ? -1 : 1))) {
      if (entry.isHeld) continue;
      await record(entry.proof).then(
        () => this.forget(name),
        (error) => {
          failure = error;
        },
      );
    }
    if (failure) throw failure;
  }

  /** Those that would end with this process. */
  inMemoryOnly(): Proof[] {
    return [...this.entries.values()].flatMap(({ proof, isOnDisk }) => (isOnDisk ? [] : proof));
  }

  /** Gives the cause, if the disk refuses it. */
  private save(name: string, entry: Entry): string | undefined {
    try {
      writeStateFile(join(this.folder, name), entry.proof);
      entry.isOnDisk = true;
      return undefined;
    } catch (error) {
      return errorCode(error);
    }
  }

  /** A file that cannot be removed is recorded again, which changes nothing. */
  private async forget(name: string): Promise<void> {
    await rm(join(this.folder, name), { force: true }).catch(() => {});
    this.entries.delete(name);
  }

  private async readFolder(): Promise<void> {
    const names = await readdir(this.folder).catch(() => []);
    const isNew = (name: string): boolean => !this.entries.has(name) && !this.unreadable.has(name);
    for (const name of names.filter((each) => each.endsWith(".json") && isNew(each))) {
      try {
        const proof = JSON.parse(await readFile(join(this.folder, name), "utf8"));
        this.entries.set(name, { proof, isOnDisk: true, isHeld: false });
      } catch (error) {
        // Another worker has just recorded it.
        if (errorCode(error) === "ENOENT") continue;
        this.unreadable.add(name);
        this.log.error({ file: join(this.folder, name) }, "could not read the proof of an escape");
      }
    }
  }
}
