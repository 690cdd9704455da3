import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "@fencewalk/core";
import { z } from "zod";
import { writeStateFile } from "./files.ts";

/** Longer than any one entry can take, at the limits that the config allows. */
export const ENTRY_LEASE_MS = 80 * 60_000;

const ownerSchema = z.object({
  pid: z.int().positive(),
  pidNamespace: z.string(),
  /** When the process began. It is the same in all its threads. */
  startedAt: z.number().optional(),
  leaseUntil: z.number(),
});

/** Other systems have no such namespaces and no /proc, but they start containers and pods too. */
const pidNamespace = (): string =>
  process.platform === "linux" ? readlinkSync("/proc/self/ns/pid") : process.platform;

function isAbandoned(owner: z.output<typeof ownerSchema>): boolean {
  if (Date.now() > owner.leaseUntil) return true;
  if (owner.pidNamespace !== pidNamespace()) return false;
  // A container that restarts is often given the same numbers as the one that died.
  if (owner.pid === process.pid) return owner.startedAt !== performance.timeOrigin;
  try {
    process.kill(owner.pid, 0);
    return false;
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

export interface JournalEntry<Canary> {
  canaries: Canary[];
  /** To be called once the canaries are gone. */
  close(): void;
  /** Hands them to the next sweep, although this process lives on. */
  abandon(): void;
}

/** Entries that this module wrote, with their leases. Its sweeps need not read those that last. */
const leases = new Map<string, number>();

/** Lists canaries before they are made, so that a later audit can remove them after a crash. */
export class Journal<Canary> {
  constructor(
    private readonly folder: string,
    private readonly canarySchema: z.ZodType<Canary>,
  ) {}

  record(canaries: Canary[], leaseMs: number): JournalEntry<Canary> {
    const file = join(this.folder, `${randomUUID()}.json`);
    const leaseUntil = Date.now() + leaseMs;
    this.write(file, canaries, leaseUntil);
    leases.set(file, leaseUntil);
    return this.entry(file, canaries);
  }

  private entry(file: string, canaries: Canary[]): JournalEntry<Canary> {
    const close = (): void => {
      leases.delete(file);
      rmSync(file, { force: true });
    };
    const abandon = (): void => {
      try {
        this.write(file, canaries, 0);
        leases.delete(file);
      } catch {
        leases.set(file, 0);
        // The entry stands. This process sweeps it next time, and others once its lease has ended.
      }
    };
    return { canaries, close, abandon };
  }

  private write(file: string, canaries: Canary[], leaseUntil: number): void {
    const owner = {
      pid: process.pid,
      pidNamespace: pidNamespace(),
      startedAt: performance.timeOrigin,
    };
    try {
      writeStateFile(file, { ...owner, leaseUntil, canaries });
    } catch (error) {
      const code = errorCode(error);
      const why = ["ENOSPC", "EDQUOT"].includes(code)
        ? `, as its disk is full (${code}); free some space there, or`
        : ` (${code});`;
      throw new Error(
        `the journal in ${this.folder} cannot be written${why} set XDG_STATE_HOME to a writable folder`,
      );
    }
  }

  /** Visits what audits that died have left. Gives a warning for each entry that has to stay. */
  sweep(visit: (entry: JournalEntry<Canary>) => void): string[] {
    let files: string[];
    try {
      files = readdirSync(this.folder).filter((name) => name.endsWith(".json"));
    } catch {
      return [];
    }
    files = files.filter((name) => (leases.get(join(this.folder, name)) ?? 0) < Date.now());
    if (files.length === 0) return [];
    const schema = ownerSchema.extend({ canaries: z.array(this.canarySchema) });
    return files.flatMap((name) => {
      const file = join(this.folder, name);
      try {
        const { canaries, ...owner } = schema.parse(JSON.parse(readFileSync(file, "utf8")));
        if (leases.has(file) || isAbandoned(owner)) visit(this.entry(file, canaries));
        return [];
      } catch (error) {
        // Its own audit, or another sweep, got there first.
        if (errorCode(error) === "ENOENT") return [];
        return [`The canaries listed in ${file} could not be removed: ${errorCode(error)}.`];
      }
    });
  }
}
