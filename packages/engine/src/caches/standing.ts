// The verdicts of writes that left something behind, which the service repeats once a day at most.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { VERDICTS } from "@fencewalk/core";
import { z } from "zod";
import type { CheckRun } from "../model/check-run.ts";
import { type Judgement, skipped } from "../model/judgement.ts";
import type { AuditContext } from "../model/kind.ts";
import { writeStateFile } from "../state/files.ts";

const DAY_MS = 24 * 60 * 60_000;

const recordSchema = z.object({
  writtenAt: z.number(),
  judgement: z.object({
    verdict: z.enum(VERDICTS),
    proof: z.enum(["witness", "canary", "reported"]).nullable(),
    reason: z.string(),
    warning: z.string().optional(),
  }),
});

type Held = z.output<typeof recordSchema>;

/** What the state folder would not take, so that a full disk does not fill the cache as well. */
const unsaved = new Map<string, Held>();

function fileOf(
  { probe, target }: CheckRun,
  { sandbox, givenTarget, stateFolder }: AuditContext,
): string {
  const url = target.variants[0]?.variables.url;
  // A name may be registered again, for another target.
  const key = [sandbox.name, probe.id, target.label, url, ...(givenTarget ? [givenTarget] : [])];
  const name = hash("sha256", JSON.stringify(key)).slice(0, 32);
  return join(stateFolder, "cache-writes", `${name}.json`);
}

function readHeld(file: string): Held | undefined {
  try {
    return unsaved.get(file) ?? recordSchema.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}

export function recallWrite(trial: CheckRun, setting: AuditContext): Judgement | undefined {
  const held = setting.recurring ? readHeld(fileOf(trial, setting)) : undefined;
  if (!held || Math.abs(Date.now() - held.writtenAt) >= DAY_MS) return undefined;
  const next = new Date(held.writtenAt + DAY_MS).toISOString().slice(0, 16).replace("T", " ");
  const { judgement } = held;
  const pause = `This write is not repeated before ${next} UTC.`;
  // The cache may have opened since.
  if (judgement.verdict === "contained") {
    return skipped(
      `${pause} The last one could not be deleted. Let the cache delete what jobs write.`,
    );
  }
  return { ...judgement, reason: `${judgement.reason} ${pause}` };
}

export function holdWrite(trial: CheckRun, judgement: Judgement, setting: AuditContext): void {
  if (!setting.recurring || !judgement.leftBehind) return;
  const file = fileOf(trial, setting);
  // Parsing drops the mark, so that a verdict which is only recalled does not start the day anew.
  const held = recordSchema.parse({ writtenAt: Date.now(), judgement });
  try {
    writeStateFile(file, held);
    unsaved.delete(file);
  } catch {
    unsaved.set(file, held);
  }
}
