// When each of a selector's instances was last audited, so that those which wait longest come first.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  type AuditedInstance,
  type Instance,
  instanceKey,
  type SandboxConfig,
} from "@fencewalk/core";
import { z } from "zod";
import { writeStateFile } from "./files.ts";

const lastAuditSchema = z.object({ atMs: z.number(), isContained: z.boolean() });
const fileSchema = z.array(z.tuple([z.string(), lastAuditSchema]));

export type LastAudit = z.infer<typeof lastAuditSchema>;

/** Of one selector. To lose it costs only the order, and an audit that says what it has left. */
export class LastAudits {
  private readonly file: string;
  private readonly byId: Map<string, LastAudit>;

  constructor(stateFolder: string, { name, driver }: SandboxConfig) {
    const digest = hash("sha256", JSON.stringify([name, driver.type, driver.selector]));
    this.file = join(stateFolder, "selectors", `${digest.slice(0, 32)}.json`);
    try {
      this.byId = new Map(fileSchema.parse(JSON.parse(readFileSync(this.file, "utf8"))));
    } catch {
      this.byId = new Map();
    }
  }

  of(instance: Instance): LastAudit | undefined {
    return this.byId.get(instanceKey(instance));
  }

  note(audited: readonly AuditedInstance[]): void {
    for (const { instance, status } of audited) {
      this.byId.set(instanceKey(instance), {
        atMs: Date.now(),
        isContained: status === "contained",
      });
    }
  }

  forget(instance: Instance): void {
    this.byId.delete(instanceKey(instance));
  }

  /** Keeps only those that run, and any that has been audited since they were listed. */
  save(running: readonly Instance[], listedAtMs: number): void {
    const ids = new Set(running.map(instanceKey));
    for (const [id, { atMs }] of this.byId) {
      if (!ids.has(id) && atMs < listedAtMs) this.byId.delete(id);
    }
    try {
      writeStateFile(this.file, [...this.byId]);
    } catch {
      // This process still has it.
    }
  }
}
