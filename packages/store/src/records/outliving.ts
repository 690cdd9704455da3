// A finding outlives its retired sandbox. It is marked with what the name stood for, so that no audit
// of another sandbox with that name can end it. Call these with the sandbox's row held.
import type { RetiredSandbox } from "@fencewalk/core";
import { and, eq, inArray, isNull, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { timeAt } from "../queries/fragments.ts";
import { causes, checks, findings, type SandboxRow } from "../schema.ts";

function originOf({ profile, target }: RetiredSandbox): RetiredSandbox {
  return { profile, target };
}

export function isSameOrigin(a: RetiredSandbox, b: RetiredSandbox): boolean {
  return a.profile === b.profile && a.target === b.target;
}

/** With null, those of the sandbox that has the name now. */
export function belongsTo(
  { retiredSandbox }: typeof findings | typeof causes,
  retired: RetiredSandbox | null,
): SQL {
  return retired ? eq(retiredSandbox, retired) : isNull(retiredSandbox);
}

/** The open findings under a name, whichever sandbox they are of. */
export function isOpenUnder(database: Database, sandboxId: number): SQL | undefined {
  const own = database
    .select({ id: checks.id })
    .from(checks)
    .where(eq(checks.sandboxId, sandboxId));
  return and(inArray(findings.checkId, own), isNull(findings.resolvedAt));
}

async function move(
  database: Database,
  sandboxId: number,
  { from, to }: Record<"from" | "to", RetiredSandbox | null>,
  now: Date,
): Promise<void> {
  const outlivedAt = sql`coalesce(${findings.outlivedAt}, ${timeAt(now)})`;
  await database
    .update(findings)
    .set({ retiredSandbox: to, outlivedAt, containedStreak: 0 })
    .where(and(isOpenUnder(database, sandboxId), belongsTo(findings, from)));
  await database
    .update(causes)
    .set({ retiredSandbox: to })
    .where(
      and(eq(causes.sandboxId, sandboxId), isNull(causes.resolvedAt), belongsTo(causes, from)),
    );
}

/** For a sandbox that is being retired. */
export function setFindingsAside(
  database: Database,
  sandbox: SandboxRow,
  now: Date,
): Promise<void> {
  return move(database, sandbox.id, { from: null, to: originOf(sandbox) }, now);
}

/** For a retired name that is back. Audits of the same profile and target can show a fix again. */
export function resumeFindings(database: Database, sandbox: SandboxRow, now: Date): Promise<void> {
  return move(database, sandbox.id, { from: originOf(sandbox), to: null }, now);
}
