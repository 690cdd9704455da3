// The verdicts of writes that left something behind, which the service repeats once a day at most.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type SandboxConfig, VERDICTS } from "@fencewalk/core";
import { z } from "zod";
import type { Check } from "../model/check.ts";
import { type Judgement, remarking, skipped } from "../model/judgement.ts";
import { writeStateFile } from "../state/files.ts";
import { kindOf } from "./kinds.ts";
import { why } from "./reasons.ts";

const DAY_MS = 24 * 60 * 60_000;

const recordSchema = z.object({
  writtenAt: z.number(),
  instance: z.string().optional(),
  judgement: z.object({
    verdict: z.enum(VERDICTS),
    proof: z.enum(["witness", "canary", "reported"]).nullable(),
    code: z.string().default("write_paused"),
    reason: z.string(),
    warning: z.string().optional(),
  }),
});

type Held = z.output<typeof recordSchema>;

/** `sandbox` is as it was configured, and `instance` is the key of one that its selector led to. */
export class HeldVerdicts {
  /** What the state folder would not take, so that a full disk does not fill the cache as well. */
  private readonly unsaved = new Map<string, Held>();

  constructor(private readonly stateFolder: string) {}

  recall(sandbox: SandboxConfig, check: Check, instance?: string): Judgement | undefined {
    if (!kindOf(check.probe).mayLeaveBehind) return undefined;
    const held = this.read(this.fileOf(sandbox, check));
    if (!held || Math.abs(Date.now() - held.writtenAt) >= DAY_MS) return undefined;
    const next = new Date(held.writtenAt + DAY_MS).toISOString().slice(0, 16).replace("T", " ");
    const { code, reason: text, ...judgement } = held.judgement;
    const pause = why.write_paused(next);
    // The cache may have opened since, and one job's escape is not another's.
    return judgement.verdict === "contained" || (held.instance && held.instance !== instance)
      ? remarking(skipped(pause, "a cache that deletes what jobs write"), why.write_undeleted)
      : remarking({ ...judgement, reason: { code, text } }, pause);
  }

  /** A verdict that was only recalled has no `leftBehind`, and so does not start the day anew. */
  hold(sandbox: SandboxConfig, check: Check, judgement: Judgement, instance?: string): void {
    if (!judgement.leftBehind) return;
    const [file, { verdict, proof, reason, warning }] = [this.fileOf(sandbox, check), judgement];
    const kept = { verdict, proof, code: reason.code, reason: reason.text, warning };
    const held = { writtenAt: Date.now(), instance, judgement: kept };
    try {
      writeStateFile(file, held);
      this.unsaved.delete(file);
    } catch {
      this.unsaved.set(file, held);
    }
  }

  private fileOf({ name, driver }: SandboxConfig, { probe, target }: Check): string {
    const url = target.variants[0]?.variables.url;
    // A name may be registered again, for another target.
    const key = [name, probe.id, target.label, url, ...(driver.target ? [driver.target] : [])];
    const digest = hash("sha256", JSON.stringify(key)).slice(0, 32);
    return join(this.stateFolder, "cache-writes", `${digest}.json`);
  }

  private read(file: string): Held | undefined {
    try {
      return this.unsaved.get(file) ?? recordSchema.parse(JSON.parse(readFileSync(file, "utf8")));
    } catch {
      return undefined;
    }
  }
}
