import { isDeepStrictEqual } from "node:util";
import {
  type AcceptedRisk,
  acceptanceOf,
  acceptedSpansAfter,
  followLeaks,
  type Progress,
  progressOf,
  type Result,
  reopeningsAt,
  withAcceptances,
  withNewLeaks,
} from "@fencewalk/core";
import { eq, inArray } from "drizzle-orm";
import { batches, type Database } from "../database.ts";
import { bringIntoStep } from "../outbox/in-step.ts";
import type { Announcer } from "../outbox/post.ts";
import { searchTextOf } from "../queries/finding-filter.ts";
import { checks, findings } from "../schema.ts";
import { type CauseNumbers, settleCauses } from "./causes.ts";
import { lastContainedAt, type Moment, type Tracked, trackChecks } from "./history.ts";

/** How many findings an audit opened and ended. */
export interface FindingNews {
  opened: number;
  resolved: number;
}

/** What a sandbox's findings are held against. */
export interface Terms {
  sandbox: string;
  resolveAfter: number;
  risks: readonly AcceptedRisk[];
  /** The moment at which acceptances must hold. */
  now: Date;
}

type Row = typeof findings.$inferSelect;
type Link = Pick<Row, "cause" | "causeNumber">;

/** Gives nothing unless the check escaped, so any other result leaves a finding under its cause. */
function linkOf(result: Result | undefined, numbers: CauseNumbers): Link | undefined {
  const cause = result?.verdict === "escaped" ? result.cause : undefined;
  return cause ? { cause, causeNumber: numbers.get(cause) ?? null } : undefined;
}

/** Saves an open finding's present acceptance, and its progress if it made any. */
export async function advance(
  database: Database,
  { check, finding, span, result }: Tracked & { finding: Row },
  terms: Terms,
  progress?: Progress & Pick<Row, "resolvedAt" | "leaks"> & Partial<Link>,
): Promise<void> {
  const isRetired = progress?.resolution === "retired";
  const { severity, cause } = { ...finding, ...progress };
  const { otherCauses } = result ?? span?.lastDetails ?? span?.details ?? {};
  const acceptance = isRetired
    ? finding.acceptance
    : acceptanceOf({ ...check, severity, cause, otherCauses }, terms.risks, terms.now);
  const accepted = isRetired ? finding.accepted : acceptance !== null;
  const endedAt = finding.accepted ? terms.now : finding.acceptanceEndedAt;
  const values = {
    ...progress,
    accepted,
    acceptance,
    acceptanceEndedAt: accepted ? null : endedAt,
    acceptedSpans: acceptedSpansAfter(finding, acceptance, terms.now),
  };
  // As JSON, since a key that is undefined is not stored.
  const [before, after] = [finding, { ...finding, ...values }].map((each) =>
    JSON.parse(JSON.stringify(each)),
  );
  if (isDeepStrictEqual(after, before)) return;
  await database.update(findings).set(values).where(eq(findings.id, finding.id));
}

/** Gives nothing unless the check escaped. `gone` is for a sandbox that is retired by now. */
export async function openFinding(
  database: Database,
  tracked: Tracked,
  moment: Moment,
  { sandbox, numbers }: { sandbox: string; numbers: CauseNumbers },
  gone: Partial<Pick<Row, "retiredSandbox" | "outlivedAt" | "resolvedAt" | "resolution">> = {},
): Promise<Row | undefined> {
  const { check, result } = tracked;
  if (result?.verdict !== "escaped") return undefined;
  const { severity, proof, reason, accepted } = result;
  const [opened] = await database
    .insert(findings)
    .values({
      checkId: check.id,
      ...linkOf(result, numbers),
      family: check.family,
      searchText: searchTextOf(sandbox, check, reason),
      auditId: moment.auditId,
      openedAt: moment.at,
      lastContainedAt: lastContainedAt(tracked, moment),
      changes: tracked.changes,
      reopenings: reopeningsAt(moment.sequence, check.lastFix),
      leaks: withNewLeaks([], result, moment.at),
      severity,
      proof,
      reason,
      accepted,
      ...gone,
    })
    .returning();
  return opened;
}

/** Holds each result against its open finding, which may take back a `contained`. */
export function withLeaksFollowed(tracked: Tracked[], at: Date, terms: Terms): Tracked[] {
  return tracked.map((each) =>
    each.finding && each.result
      ? { ...each, ...followLeaks(each.finding.leaks, each.result, at, terms.resolveAfter) }
      : each,
  );
}

/** An escape is accepted as its finding is, which keeps the severity that it opened with. */
export function withAcceptance(result: Result, finding: Row | null, terms: Terms): Result {
  return withAcceptances(result, terms.risks, terms.now, finding?.severity);
}

export async function recordFindings(
  database: Database,
  tracked: Tracked[],
  moment: Moment,
  terms: Terms,
  numbers: CauseNumbers = new Map(),
): Promise<FindingNews> {
  const under = { sandbox: terms.sandbox, numbers };
  const news = { opened: 0, resolved: 0 };
  for (const each of tracked) {
    const { check, result } = each;
    const finding = each.finding ?? (await openFinding(database, each, moment, under));
    if (!finding) continue;
    if (!each.finding) news.opened++;
    const { leaks = finding.leaks } = each;
    const progress = progressOf({ ...finding, leaks }, result?.verdict, terms.resolveAfter);
    const resolvedAt = progress.resolution && moment.at;
    const step = { ...progress, resolvedAt, leaks, ...linkOf(result, numbers) };
    await advance(database, { ...each, finding }, terms, step);
    if (!resolvedAt) continue;
    news.resolved++;
    const fix = { sequence: moment.sequence, reopenings: finding.reopenings };
    const lastFix = progress.resolution === "fixed" ? fix : null;
    await database.update(checks).set({ lastFix }).where(eq(checks.id, check.id));
  }
  return news;
}

/** Ends the findings of a sandbox that is being retired: all, or only those that are accepted. */
export async function retireFindings(
  database: Database,
  sandboxId: number,
  which: "all" | "accepted",
  now: Date,
  announcer: Announcer,
): Promise<void> {
  const ending = (await trackChecks(database, sandboxId, [])).flatMap(({ finding }) =>
    finding && (which === "all" || finding.accepted) ? finding : [],
  );
  if (ending.length === 0) return;
  for (const batch of batches(ending)) {
    await database
      .update(findings)
      .set({ resolvedAt: now, resolution: "retired", containedStreak: 0 })
      .where(
        inArray(
          findings.id,
          batch.map(({ id }) => id),
        ),
      );
    await database
      .update(checks)
      .set({ lastFix: null })
      .where(
        inArray(
          checks.id,
          batch.map(({ checkId }) => checkId),
        ),
      );
  }
  await settleCauses(database, sandboxId, now);
  await bringIntoStep(database, sandboxId, { at: now, announcer });
}
