import type { ProbeCoverage, Verdict } from "@fencewalk/core";
import { and, eq, inArray, isNotNull, isNull, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { checks, findings, sandboxes, spans } from "../schema.ts";
import { searchedProbe } from "./finding-filter.ts";

function sandboxesWith(...verdicts: Verdict[]): SQL<number> {
  return sql`(count(distinct ${sandboxes.id}) filter (where ${inArray(spans.verdict, verdicts)}))::int`;
}

/** Where a probe ran, going by each sandbox's last audit. */
export async function getProbeCoverage(database: Database, probe: string): Promise<ProbeCoverage> {
  const isAudited = and(isNull(sandboxes.retiredAt), isNotNull(sandboxes.lastAuditId));
  const [row] = await database
    .select({
      measured: sandboxesWith("escaped", "contained"),
      inconclusive: sandboxesWith("inconclusive"),
      skipped: sandboxesWith("skipped"),
    })
    .from(sandboxes)
    .innerJoin(checks, and(eq(checks.sandboxId, sandboxes.id), eq(checks.probe, probe)))
    .leftJoin(spans, and(eq(spans.checkId, checks.id), isNull(spans.toSequence)))
    .where(isAudited);
  if (!row) throw new Error("the database gave no count");
  const isOpen = and(isNull(findings.resolvedAt), eq(searchedProbe, probe));
  return { ...row, openFindings: await database.$count(findings, isOpen) };
}
