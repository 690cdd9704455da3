// Whoever calls these holds the sandbox's row, so each event is posted once.
import { type Result, unmeasuredReason, whyUnmeasured } from "@fencewalk/core";
import { eq } from "drizzle-orm";
import type { Database } from "../database.ts";
import { bringIntoStep, type Occasion } from "../outbox/in-step.ts";
import { type SandboxRow, sandboxes } from "../schema.ts";

/** For one that is blind already, it renews the reason. */
export async function markBlind(
  database: Database,
  sandbox: SandboxRow,
  reason: string,
  occasion: Occasion,
): Promise<void> {
  await database
    .update(sandboxes)
    .set({ blindSince: sandbox.blindSince ?? occasion.at, blindReason: reason })
    .where(eq(sandboxes.id, sandbox.id));
  if (!sandbox.blindSince) await bringIntoStep(database, sandbox.id, occasion);
}

export async function endBlindness(
  database: Database,
  sandbox: SandboxRow,
  reason: string,
  occasion: Occasion,
): Promise<void> {
  if (sandbox.blindSince === null && sandbox.unmeasuredAudits === 0) return;
  await database
    .update(sandboxes)
    .set({ unmeasuredAudits: 0, blindSince: null, blindReason: null })
    .where(eq(sandboxes.id, sandbox.id));
  if (sandbox.blindSince) await bringIntoStep(database, sandbox.id, { ...occasion, reason });
}

/** Counts an audit that is being recorded. `sandbox` is the row from before it. */
export async function recordSight(
  database: Database,
  sandbox: SandboxRow,
  results: readonly Result[],
  occasion: Occasion,
): Promise<void> {
  const cause = whyUnmeasured(results);
  if (!cause) return endBlindness(database, sandbox, "An audit measured it again.", occasion);
  if (sandbox.pausedAt) return;
  const unmeasuredAudits = sandbox.unmeasuredAudits + 1;
  await database.update(sandboxes).set({ unmeasuredAudits }).where(eq(sandboxes.id, sandbox.id));
  if (unmeasuredAudits >= sandbox.blindAfter || sandbox.blindSince) {
    await markBlind(database, sandbox, unmeasuredReason(unmeasuredAudits, cause), occasion);
  }
}
