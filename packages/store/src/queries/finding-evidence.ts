import type { FindingDetail, FindingView } from "@fencewalk/core";
import { and, desc, eq, isNull, lt } from "drizzle-orm";
import type { Database } from "../database.ts";
import { isSameOrigin } from "../records/outliving.ts";
import { checks, findings, sandboxes, spans } from "../schema.ts";
import { findingView } from "./findings.ts";

export interface FindingEvidence extends Pick<FindingDetail, "lastContained" | "latest"> {
  finding: FindingView;
}

function observation(
  span: typeof spans.$inferSelect | undefined,
  at: Date | null,
): FindingDetail["latest"] {
  if (!span || !at) return null;
  const { verdict, proof } = span;
  return { at: at.toISOString(), verdict, proof, reason: span.lastReason ?? span.reason };
}

export async function getFindingEvidence(
  database: Database,
  id: number,
): Promise<FindingEvidence | undefined> {
  // One statement, so that the latest verdict and its time are of the same audit.
  const [row] = await database
    .select({ finding: findings, check: checks, sandbox: sandboxes, current: spans })
    .from(findings)
    .innerJoin(checks, eq(checks.id, findings.checkId))
    .innerJoin(sandboxes, eq(sandboxes.id, checks.sandboxId))
    .leftJoin(spans, and(eq(spans.checkId, checks.id), isNull(spans.toSequence)))
    .where(eq(findings.id, id));
  if (!row) return undefined;
  const { finding, check, sandbox, current } = row;
  const wasContained = and(eq(spans.verdict, "contained"), lt(spans.startedAt, finding.openedAt));
  const [contained] = await database
    .select()
    .from(spans)
    .where(and(eq(spans.checkId, check.id), wasContained))
    .orderBy(desc(spans.fromSequence))
    .limit(1);
  const isReplaced = finding.retiredSandbox && !isSameOrigin(finding.retiredSandbox, sandbox);
  return {
    finding: findingView(finding, check, sandbox.name),
    lastContained: observation(contained, finding.lastContainedAt),
    latest: isReplaced ? null : observation(current ?? undefined, sandbox.lastAuditAt),
  };
}
