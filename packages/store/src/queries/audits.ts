import {
  type AuditSummary,
  type AuditView,
  coverageOf,
  FAMILIES,
  gapFields,
  type Page,
  type Result,
} from "@fencewalk/core";
import { and, desc, eq, gt, isNotNull, isNull, lt, lte, not, or, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { audits, checks, discoveries, sandboxes, spans } from "../schema.ts";
import { causesOfResults } from "./causes.ts";
import { afterNumber, iso, type PageRequest, toPage } from "./page.ts";
import type { Search } from "./search.ts";

type Row = typeof audits.$inferSelect;

/** It found no instance. It has a sequence number, but the spans that cover that are not its own. */
export const isIdleAudit = sql<boolean>`(${audits.notes} ->> 'isIdle' is not null)`;

function auditSummary(row: Row, sandbox: string, hasAcceptedEscape: boolean): AuditSummary {
  const { id, state, trigger, status, durationMs, policyHash, runtime } = row;
  return {
    id,
    sandbox,
    state,
    trigger,
    status,
    hasAcceptedEscape,
    ...(row.notes?.isIdle && { isIdle: true }),
    startedAt: iso(row.startedAt),
    durationMs,
    policyHash,
    runtime,
  };
}

/** Whether a span covers one of the audits with these sequence numbers, or one between them. */
function coversAny(first: number, last: number): SQL | undefined {
  const { fromSequence, toSequence } = spans;
  return and(lte(fromSequence, last), or(isNull(toSequence), gt(toSequence, first)));
}

/** Finished audits, newest first, or undefined if there never was such a sandbox. */
export async function listAudits(
  database: Database,
  name: string,
  request: PageRequest,
): Promise<Page<AuditSummary> | undefined> {
  const before = afterNumber(request);
  const [sandbox] = await database
    .select({ id: sandboxes.id })
    .from(sandboxes)
    .where(eq(sandboxes.name, name));
  if (!sandbox) return undefined;
  // Not by slot: an audit that catches up has an earlier one than a requested audit that ran first.
  const { sequence } = audits;
  const isOlder = before === undefined ? isNotNull(sequence) : lt(sequence, sql`${before}::bigint`);
  const rows = await database
    .select()
    .from(audits)
    .where(and(eq(audits.sandboxId, sandbox.id), isOlder))
    .orderBy(desc(sequence))
    .limit(request.limit + 1);
  const [newest, oldest] = [rows[0]?.sequence ?? 0, rows.at(-1)?.sequence ?? 0];
  const accepted = await database
    .selectDistinct({ from: spans.fromSequence, to: spans.toSequence })
    .from(checks)
    .innerJoin(spans, and(eq(spans.checkId, checks.id), coversAny(oldest, newest), spans.accepted))
    .where(eq(checks.sandboxId, sandbox.id));
  const hasAcceptedEscape = (row: Row): boolean => {
    if (row.notes?.isIdle) return false;
    const at = row.sequence ?? 0;
    return accepted.some(({ from, to }) =>
      row.trigger === "late" ? from === at : from <= at && at < (to ?? Infinity),
    );
  };
  return toPage(
    rows,
    request,
    (row) => row.sequence ?? 0,
    (row) => auditSummary(row, name, hasAcceptedEscape(row)),
  );
}

async function resultsAt(
  database: Database,
  { sandboxId, trigger }: Row,
  sequence: number,
): Promise<Result[]> {
  const [next] = await database
    .select({ sequence: audits.sequence })
    .from(audits)
    .where(and(eq(audits.sandboxId, sandboxId), gt(audits.sequence, sequence), not(isIdleAudit)))
    .orderBy(audits.sequence)
    .limit(1);
  const covers =
    trigger === "late" ? eq(spans.fromSequence, sequence) : coversAny(sequence, sequence);
  const rows = await database
    .select({ check: checks, span: spans })
    .from(checks)
    .innerJoin(spans, and(eq(spans.checkId, checks.id), covers))
    .where(eq(checks.sandboxId, sandboxId))
    .orderBy(checks.probe, checks.id);
  const results = rows.map(({ check: { probe, family, target }, span }): Result => {
    const { severity, verdict, proof, accepted } = span;
    const isLast = (span.toSequence ?? Infinity) <= (next?.sequence ?? Infinity);
    const reason = (isLast && span.lastReason) || span.reason;
    const details = (isLast && span.lastDetails) || span.details;
    // An escape that 0.1.0 recorded stands under its probe, as its finding does.
    const caused = verdict === "escaped" ? { cause: probe, ...details } : details;
    return { probe, family, target, severity, verdict, proof, accepted, reason, ...caused };
  });
  return results.sort((a, b) => FAMILIES.indexOf(a.family) - FAMILIES.indexOf(b.family));
}

/** Rebuilds an audit from the spans that cover it. */
export async function getAudit(
  database: Database,
  id: string,
  catalogue?: Search["catalogue"],
): Promise<AuditView | undefined> {
  const [row] = await database
    .select({
      audit: audits,
      name: sandboxes.name,
      discovered: discoveries.discovered,
    })
    .from(audits)
    .innerJoin(sandboxes, eq(sandboxes.id, audits.sandboxId))
    .leftJoin(
      discoveries,
      and(
        eq(discoveries.sandboxId, audits.sandboxId),
        lte(discoveries.fromSequence, audits.sequence),
        isNotNull(audits.runtime),
      ),
    )
    .where(eq(audits.id, id));
  if (!row) return undefined;
  const { sequence, sandboxId, slot, startedAt } = row.audit;
  const results =
    sequence === null || row.audit.notes?.isIdle
      ? []
      : await resultsAt(database, row.audit, sequence);
  const notes = row.audit.notes ?? { omittedFamilies: [], unwitnessed: [], warnings: [] };
  const hasAcceptedEscape = results.some(({ accepted }) => accepted);
  return {
    ...auditSummary(row.audit, row.name, hasAcceptedEscape),
    ...notes,
    ...gapFields(coverageOf({ ...notes, results })),
    causes: await causesOfResults(
      database,
      { sandboxId, at: startedAt ?? slot },
      results,
      catalogue,
    ),
    results,
    ...(row.discovered && { discovered: row.discovered }),
  };
}
