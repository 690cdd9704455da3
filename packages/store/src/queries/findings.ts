import {
  type FindingView,
  isFlapping,
  leakersOf,
  type Page,
  SEVERITIES,
  type Severity,
} from "@fencewalk/core";
import { and, desc, eq, lt, type SQL } from "drizzle-orm";
import type { Database } from "../database.ts";
import { checks, findings, sandboxes } from "../schema.ts";
import { type FindingFilter, matching } from "./finding-filter.ts";
import { afterKey, afterNumber, iso, type PageRequest, toPage } from "./page.ts";

export function findingView(
  finding: typeof findings.$inferSelect,
  { probe, family, target }: Pick<typeof checks.$inferSelect, "probe" | "family" | "target">,
  sandbox: string,
): FindingView {
  return {
    id: String(finding.id),
    sandbox,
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

function olderThan(id: number | string | undefined): SQL | undefined {
  return id === undefined ? undefined : lt(findings.id, Number(id));
}

const WORST_KEY = new RegExp(`^(${SEVERITIES.join("|")}) \\d{1,14}$`);

/** One severity after the other. Neither that nor an id ever changes, so a cursor keeps its place. */
async function worst(
  database: Database,
  wanted: SQL | undefined,
  request: PageRequest,
): Promise<FindingView[]> {
  const [reached = SEVERITIES[0], id] = afterKey(request, WORST_KEY)?.split(" ") ?? [];
  const views: FindingView[] = [];
  for (const severity of SEVERITIES.slice(SEVERITIES.indexOf(reached as Severity))) {
    if (views.length > request.limit) break;
    const rest = and(
      eq(findings.severity, severity),
      olderThan(severity === reached ? id : undefined),
    );
    views.push(...(await newest(database, and(wanted, rest), request.limit + 1 - views.length)));
  }
  return views;
}

export async function listFindings(
  database: Database,
  request: PageRequest & FindingFilter,
): Promise<Page<FindingView>> {
  const wanted = await matching(database, request);
  const isByWorst = request.order === "worst";
  const views = isByWorst
    ? await worst(database, wanted, request)
    : await newest(database, and(wanted, olderThan(afterNumber(request))), request.limit + 1);
  return toPage(
    views,
    request,
    ({ id, severity }) => (isByWorst ? `${severity} ${id}` : id),
    (view) => view,
  );
}
