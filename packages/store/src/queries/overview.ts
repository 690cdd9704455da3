import {
  type CoverageGap,
  coverageGaps,
  type Family,
  GAP_EXAMPLES,
  type OverviewView,
  type SandboxStatus,
  SEVERITIES,
  type Severity,
} from "@fencewalk/core";
import { and, count, countDistinct, eq, isNull, min, not, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { causes, checks, deliveries, findings, sandboxes } from "../schema.ts";
import { listCauses } from "./causes.ts";
import { countByState } from "./current-states.ts";
import { listFindings } from "./findings.ts";
import { findMissedInstances } from "./instances.ts";
import { iso } from "./page.ts";
import { isCurrent, standingAt } from "./sandbox-filter.ts";
import type { Search } from "./search.ts";

const countWhere = (condition: SQL): SQL<number> =>
  sql`(count(*) filter (where ${condition}))::int`;
const isActive = isNull(sandboxes.retiredAt);
/** As `sandboxView` has it. */
const auditedAt = sql`case when ${sandboxes.status} is not null then ${sandboxes.lastAuditAt} end`;
const isOpen = isNull(findings.resolvedAt);

export type SandboxCounts = Omit<OverviewView["sandboxes"], "byState">;

export async function countSandboxes(database: Database, now: Date): Promise<SandboxCounts> {
  const { isStale, status } = standingAt(now);
  const withStatus = (wanted: SandboxStatus): SQL<number> => countWhere(eq(status, wanted));
  const [row] = await database
    .select({
      total: count(),
      byStatus: {
        escaped: withStatus("escaped"),
        inconclusive: withStatus("inconclusive"),
        stale: withStatus("stale"),
        unaudited: withStatus("unaudited"),
        contained: withStatus("contained"),
        idle: withStatus("idle"),
      },
      stale: countWhere(sql`${isStale} and ${isActive}`),
      overdue: countWhere(sql`${isStale} and ${isActive} and ${sandboxes.pausedAt} is null`),
      blind: count(sandboxes.blindSince),
      paused: count(sandboxes.pausedAt),
      oldest:
        sql`min(${auditedAt}) filter (where ${isActive} and (${sandboxes.idleSince} is null or ${isStale}))`.mapWith(
          sandboxes.lastAuditAt,
        ),
      newest: sql`max(${auditedAt})`.mapWith(sandboxes.lastAuditAt),
    })
    .from(sandboxes)
    .where(isCurrent);
  if (!row) throw new Error("the database gave no count");
  const { oldest, newest, ...counts } = row;
  return { ...counts, oldestAuditAt: iso(oldest), newestAuditAt: iso(newest) };
}

export interface FindingCount {
  family: Family;
  severity: Severity;
  accepted: boolean;
  count: number;
}

export function countOpenFindings(database: Database): Promise<FindingCount[]> {
  const { family, severity, accepted } = findings;
  return database
    .select({ family, severity, accepted, count: count() })
    .from(findings)
    .where(isOpen)
    .groupBy(family, severity, accepted);
}

async function sumUpCauses(
  database: Database,
  catalogue: Search["catalogue"],
): Promise<OverviewView["causes"]> {
  const [[counts], worst] = await Promise.all([
    database
      .select({ open: countWhere(not(causes.accepted)), accepted: countWhere(sql`accepted`) })
      .from(causes)
      .where(isNull(causes.resolvedAt)),
    listCauses(database, { state: "open", accepted: false, order: "worst", limit: 1, catalogue }),
  ]);
  return { open: 0, accepted: 0, ...counts, worst: worst.items[0] ?? null };
}

async function sumUpFindings(database: Database): Promise<OverviewView["findings"]> {
  const [counts, [spread], worst] = await Promise.all([
    countOpenFindings(database),
    database
      .select({ sandboxes: countDistinct(checks.sandboxId), oldest: min(findings.openedAt) })
      .from(findings)
      .innerJoin(checks, eq(checks.id, findings.checkId))
      .where(and(isOpen, not(findings.accepted))),
    listFindings(database, { state: "open", accepted: false, order: "worst", limit: 1 }),
  ]);
  const sum = (isCounted: (each: FindingCount) => boolean): number =>
    counts.filter(isCounted).reduce((total, each) => total + each.count, 0);
  const bySeverity = SEVERITIES.map((severity) => [
    severity,
    sum((each) => !each.accepted && each.severity === severity),
  ]);
  return {
    open: sum((each) => !each.accepted),
    accepted: sum((each) => each.accepted),
    sandboxes: spread?.sandboxes ?? 0,
    bySeverity: Object.fromEntries(bySeverity),
    oldestOpenedAt: iso(spread?.oldest ?? null),
    worst: worst.items[0] ?? null,
  };
}

async function findGaps(database: Database): Promise<CoverageGap[]> {
  const { name, gaps } = sandboxes;
  const names = sql`array_agg(${name} order by ${name} collate "C")`;
  const examples = sql<string[]>`(${names})[1:${sql.raw(String(GAP_EXAMPLES))}]`;
  // As text, because comparing JSON to sort it is several times slower.
  const groups = await database
    .select({ json: sql<string>`${gaps}::text collate "C"`, sandboxes: count(), examples })
    .from(sandboxes)
    .where(isActive)
    .groupBy(sql`1`);
  return coverageGaps(groups.map((each) => ({ ...each, gaps: JSON.parse(each.json) })));
}

export async function getOverview(
  database: Database,
  now: Date,
  catalogue?: Search["catalogue"],
): Promise<OverviewView> {
  const [counted, byState, caused, summed, gaps, missedInstances, parkedDeliveries] =
    await Promise.all([
      countSandboxes(database, now),
      countByState(database, now),
      sumUpCauses(database, catalogue),
      sumUpFindings(database),
      findGaps(database),
      findMissedInstances(database, now),
      database.$count(deliveries, sql`state = 'parked'`),
    ]);
  return {
    asOf: now.toISOString(),
    sandboxes: { ...counted, byState },
    causes: caused,
    findings: summed,
    gaps,
    missedInstances,
    parkedDeliveries,
  };
}
