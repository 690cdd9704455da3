import { type FindingView, isFlapping, leakersOf, type Page } from "@fencewalk/core";
import { and, desc, eq, type SQL } from "drizzle-orm";
import type { Database } from "../database.ts";
import { checks, findings, sandboxes } from "../schema.ts";
import { type FindingFilter, matching } from "./finding-filter.ts";
import { iso, type PageRequest } from "./page.ts";
import { rankedPage } from "./ranked.ts";

export function findingView(
  finding: typeof findings.$inferSelect,
  { probe, family, target }: Pick<typeof checks.$inferSelect, "probe" | "family" | "target">,
  sandbox: string,
): FindingView {
  return {
    id: String(finding.id),
    sandbox,
    cause: finding.cause,
    causeNumber: finding.causeNumber?.toString() ?? null,
    probe,
    family,
    target,
    severity: finding.severity,
    state: finding.resolvedAt ? "resolved" : "open",
    regression: finding.lastContainedAt !== null,
    flapping: isFlapping(finding.reopenings),
    containedStreak: finding.containedStreak,
    accepted: finding.accepted,
    acceptance: finding.acceptance,
    acceptanceEndedAt: iso(finding.acceptanceEndedAt),
    proof: finding.proof,
    reason: finding.reason,
    auditId: finding.auditId,
    openedAt: finding.openedAt.toISOString(),
    lastContainedAt: iso(finding.lastContainedAt),
    changes: finding.changes,
    resolvedAt: iso(finding.resolvedAt),
    resolution: finding.resolution,
    closure: finding.closure,
    retiredSandbox: finding.retiredSandbox,
    leakedIn: leakersOf(finding),
  };
}

async function newest(
  database: Database,
  wanted: SQL | undefined,
  limit: number,
): Promise<FindingView[]> {
  const rows = await database
    .select({ finding: findings, check: checks, sandbox: sandboxes.name })
    .from(findings)
    .innerJoin(checks, eq(checks.id, findings.checkId))
    .innerJoin(sandboxes, eq(sandboxes.id, checks.sandboxId))
    .where(wanted)
    .orderBy(desc(findings.id))
    .limit(limit);
  return rows.map((row) => findingView(row.finding, row.check, row.sandbox));
}

export async function getFinding(database: Database, id: number): Promise<FindingView | undefined> {
  return (await newest(database, eq(findings.id, id), 1))[0];
}

export async function listFindings(
  database: Database,
  request: PageRequest & FindingFilter,
): Promise<Page<FindingView>> {
  const wanted = await matching(database, request);
  return rankedPage<FindingView>(
    {
      serial: findings.id,
      severity: findings.severity,
      serialOf: ({ id }) => id,
      newest: (among, limit) => newest(database, and(wanted, among), limit),
    },
    request,
  );
}
