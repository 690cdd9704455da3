import { MAX_WAIT_MS, nextDue, type SandboxView } from "@fencewalk/core";
import { and, eq, isNull } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { viewsOf } from "../queries/sandboxes.ts";
import { audits, type SandboxRow, sandboxes } from "../schema.ts";
import { cutFreshness } from "./freshness.ts";

/** A runner knows nothing of a pause, and owes nothing before its next time. */
function resumed(row: SandboxRow, now: Date): Partial<SandboxRow> {
  if (!row.silentAt) return { pausedAt: null, nextAuditAt: now };
  const nextAuditAt = nextDue(row, now);
  const silentMs = Math.max(row.silentAt.getTime(), later(nextAuditAt, MAX_WAIT_MS).getTime());
  return { pausedAt: null, nextAuditAt, silentAt: new Date(silentMs) };
}

/** Pauses or resumes a sandbox's schedule. Gives undefined if there is no such sandbox. */
export function setPaused(
  database: Database,
  name: string,
  isPaused: boolean,
  now: Date,
): Promise<SandboxView | undefined> {
  const isSandbox = and(eq(sandboxes.name, name), isNull(sandboxes.retiredAt));
  return database.transaction(async (transaction) => {
    const [row] = await transaction.select().from(sandboxes).where(isSandbox).for("no key update");
    if (!row) return undefined;
    const view = await viewsOf(transaction, [row], now);
    if (isPaused === (row.pausedAt !== null)) return view(row);
    if (isPaused) {
      await cutFreshness(transaction, [row], now, now);
      const isWaiting = and(eq(audits.sandboxId, row.id), eq(audits.state, "queued"));
      await transaction.delete(audits).where(and(isWaiting, eq(audits.trigger, "schedule")));
    }
    const [changed] = await transaction
      .update(sandboxes)
      .set(isPaused ? { pausedAt: now } : resumed(row, now))
      .where(isSandbox)
      .returning();
    return changed && view(changed);
  });
}
