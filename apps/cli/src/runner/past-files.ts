import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, FAMILIES, type Log, SEVERITIES } from "@fencewalk/core";
import { writeStateFile } from "@fencewalk/engine";
import { z } from "zod";
import { NO_PAST, type Past } from "./past.ts";

const leakSchema = z.looseObject({
  since: z.string(),
  routes: z.array(z.string()),
  timesShut: z.number(),
});

const findingSchema = z.object({
  check: z.object({
    probe: z.string(),
    target: z.string(),
    family: z.enum(FAMILIES),
    severity: z.enum(SEVERITIES),
  }),
  leaks: z.array(leakSchema),
  containedStreak: z.number(),
});

const pastSchema = z.object({
  measured: z.array(z.string()),
  open: z.record(z.string(), findingSchema),
  watchedUntilMs: z.number().optional(),
});

/** Keeps each sandbox's past across restarts, or in memory while the disk refuses it. Never throws. */
export class PastFiles {
  private readonly known = new Map<string, Past>();
  private readonly unsaved = new Set<string>();

  /** `folder` is that of a server's uploads. */
  constructor(
    private readonly folder: string,
    private readonly log: Pick<Log, "warn">,
  ) {}

  of(sandbox: string): Past {
    const past = this.known.get(sandbox) ?? this.read(sandbox);
    this.known.set(sandbox, past);
    return past;
  }

  change(sandbox: string, step: (past: Past) => Past): void {
    const before = this.of(sandbox);
    const after = step(before);
    this.known.set(sandbox, after);
    if (!this.unsaved.has(sandbox) && JSON.stringify(after) === JSON.stringify(before)) return;
    try {
      writeStateFile(this.fileOf(sandbox), after);
      this.unsaved.delete(sandbox);
    } catch {
      // The spool is on the same disk, and has the fault logged.
      this.unsaved.add(sandbox);
    }
  }

  private fileOf(sandbox: string): string {
    return join(this.folder, "history", `${hash("sha256", sandbox).slice(0, 32)}.json`);
  }

  private read(sandbox: string): Past {
    const file = this.fileOf(sandbox);
    try {
      return pastSchema.parse(JSON.parse(readFileSync(file, "utf8")));
    } catch (error) {
      if (["ENOENT", "ENOTDIR"].includes(errorCode(error))) return NO_PAST;
      this.log.warn({ sandbox, file }, "could not read what earlier audits found; starting anew");
      return NO_PAST;
    }
  }
}
