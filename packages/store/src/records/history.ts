import {
  type Change,
  type CheckId,
  checkKey,
  isConclusive,
  type Leak,
  type Result,
} from "@fencewalk/core";
import { and, eq, isNull, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { prepared, preparedSelect } from "../prepared.ts";
import { checks, findings, spans } from "../schema.ts";

/** A check's stored state before an audit, with what that audit says of it. */
export interface Tracked {
  check: typeof checks.$inferSelect;
  span: typeof spans.$inferSelect | null;
  finding: typeof findings.$inferSelect | null;
  /** Undefined if the check is no longer in the plan. */
  result: Result | undefined;
  /** What changed since it was last contained, if it opens a finding. */
  changes?: Change[];
  /** Those of its finding that the audit leaves. */
  leaks?: Leak[];
}

/** The audit that is being recorded. */
export interface Moment {
  auditId: string;
  sequence: number;
  at: Date;
  previousAt: Date | null;
}

// As one JSON value, since building a statement with a hundred rows takes longer than running it.
const insertChecks = prepared<{ sandboxId: number; rows: string }, { id: string } & CheckId>(
  "insert_checks",
  sql`insert into ${checks} (sandbox_id, probe, target, family, ever_conclusive)
  select ${sql.placeholder("sandboxId")}, * from json_to_recordset(${sql.placeholder("rows")}::text::json)
    as given (probe text, target text, family text, "everConclusive" boolean)
  returning id, probe, target`,
);

async function addChecks(
  database: Database,
  sandboxId: number,
  results: readonly Result[],
): Promise<Tracked["check"][]> {
  if (results.length === 0) return [];
  const rows = results.map(({ probe, target, family, verdict }) => {
    return { probe, target, family, everConclusive: isConclusive(verdict) };
  });
  const made = await insertChecks(database, { sandboxId, rows: JSON.stringify(rows) });
  const ids = new Map(made.map((row) => [checkKey(row), Number(row.id)]));
  return rows.map((row) => {
    const id = ids.get(checkKey(row));
    if (id === undefined) throw new Error("a check was not stored as it was given");
    return { ...row, id, sandboxId, lastContainedAt: null, lastFix: null };
  });
}

const checksOf = preparedSelect("tracked_checks", (database) =>
  database
    .select({ check: checks, span: spans, finding: findings })
    .from(checks)
    .leftJoin(spans, and(eq(spans.checkId, checks.id), isNull(spans.toSequence)))
    .leftJoin(
      findings,
      and(
        eq(findings.checkId, checks.id),
        isNull(findings.resolvedAt),
        isNull(findings.retiredSandbox),
      ),
    )
    .where(eq(checks.sandboxId, sql.placeholder("sandboxId")))
    .orderBy(checks.id),
);

/**
 * Every check that the sandbox has ever had, the audit's new ones included. It leaves out the
 * findings that have outlived their sandbox.
 */
export async function trackChecks(
  database: Database,
  sandboxId: number,
  results: readonly Result[],
): Promise<Tracked[]> {
  const known = await checksOf(database, { sandboxId });
  const knownKeys = new Set(known.map(({ check }) => checkKey(check)));
  const unknown = results.filter((result) => !knownKeys.has(checkKey(result)));
  for (const check of await addChecks(database, sandboxId, unknown)) {
    known.push({ check, span: null, finding: null });
  }
  const byKey = new Map(results.map((result) => [checkKey(result), result]));
  return known.map((row) => ({ ...row, result: byKey.get(checkKey(row.check)) }));
}

export function lastContainedAt({ check, span }: Tracked, moment: Moment): Date | null {
  return span?.verdict === "contained" ? moment.previousAt : check.lastContainedAt;
}
