// An acceptance begins or ends between audits, and the next audit may be a day away.
import { auditStatus, familyVerdicts, hasExpired } from "@fencewalk/core";
import { and, eq, gte, isNull, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { bringIntoStep } from "../outbox/in-step.ts";
import type { Announcer } from "../outbox/post.ts";
import { preparedSelect } from "../prepared.ts";
import { acceptances, checks, findings, type SandboxRow, sandboxes } from "../schema.ts";
import { settleCauses } from "./causes.ts";
import { advance, type Terms, withAcceptance } from "./findings.ts";
import { type Tracked, trackChecks } from "./history.ts";
import { lockSandbox } from "./lock-sandbox.ts";
import { recordStatus } from "./spans.ts";

const SANDBOXES_AT_ONCE = 100;

const holdingAcceptances = preparedSelect("holding_acceptances", (database) => {
  const now = sql`${sql.placeholder("now")}::text::timestamptz`;
  const holds = and(isNull(acceptances.revokedAt), gte(acceptances.until, now));
  return database
    .select()
    .from(acceptances)
    .where(and(eq(acceptances.sandboxId, sql.placeholder("id")), holds))
    .orderBy(acceptances.id);
});

export async function termsOf(database: Database, sandbox: SandboxRow, at: Date): Promise<Terms> {
  // An audit that ended before a review, and is recorded after it, must not undo an expiry.
  const now = sandbox.reviewedAt && sandbox.reviewedAt > at ? sandbox.reviewedAt : at;
  const rows = await holdingAcceptances(database, { id: sandbox.id, now: now.toISOString() });
  const given = rows.map(({ id, probe, target, cause, severity, reason, author, until }) => {
    const span = { until: until.toISOString(), source: "api" as const };
    return { id: String(id), probe, target, cause, severity, reason, author, ...span };
  });
  return {
    sandbox: sandbox.name,
    resolveAfter: sandbox.resolveAfter,
    risks: [...sandbox.accept, ...given],
    now,
  };
}

/** When the first escape's acceptance ran out, which may be well before the review. */
function firstLapse(tracked: readonly Tracked[], now: Date): Date | undefined {
  const ends = tracked.flatMap(({ span, finding }) => {
    const until = finding?.acceptance?.until;
    return span?.verdict === "escaped" && until && hasExpired(until, now) ? Date.parse(until) : [];
  });
  return ends.length > 0 ? new Date(Math.min(...ends) + 1) : undefined;
}

/** Holds a sandbox's open findings and its status against today's acceptances. Call it in a transaction. */
export async function reviewSandbox(
  database: Database,
  sandboxId: number,
  at: Date,
  announcer: Announcer,
): Promise<void> {
  const sandbox = await lockSandbox(database, sandboxId);
  if (!sandbox) return;
  const terms = await termsOf(database, sandbox, at);
  const tracked = await trackChecks(database, sandboxId, []);
  for (const { finding, ...rest } of tracked) {
    if (finding) await advance(database, { ...rest, finding }, terms);
  }
  await settleCauses(database, sandboxId, at);
  await bringIntoStep(database, sandboxId, { at, announcer });
  // A name that was registered again has none, and its spans are of what had the name before.
  if (!sandbox.lastAuditId) return;

  // The last audit's record stays as it is, but the sandbox must not stay green on its strength.
  const results = tracked.flatMap(({ check, span, finding }) => {
    const cause = finding?.cause ?? undefined;
    const { otherCauses } = span?.lastDetails ?? span?.details ?? {};
    if (!span) return [];
    // A person closed it once its instance was gone, and no audit has measured the check since.
    const isClosed = sandbox.isWatched && span.verdict === "escaped" && !finding;
    const verdict = isClosed ? "inconclusive" : span.verdict;
    return withAcceptance({ ...check, ...span, verdict, cause, otherCauses }, finding, terms);
  });
  const status = auditStatus(results);
  await database
    .update(sandboxes)
    .set({ reviewedAt: terms.now, status, families: familyVerdicts(results) })
    .where(eq(sandboxes.id, sandboxId));
  const endsAt = sandbox.freshUntil;
  // While it is idle, nothing is measured, so its timeline keeps the gap.
  if (status !== sandbox.status && !sandbox.idleSince && endsAt && endsAt > at) {
    const startedAt = (status === "escaped" && firstLapse(tracked, terms.now)) || at;
    await recordStatus(database, { sandboxId, status, startedAt, endsAt });
  }
}

/** Alerts on the open findings whose acceptance has run out. */
export async function expireAcceptances(
  database: Database,
  now: Date,
  announcer: Announcer,
): Promise<void> {
  const isDue = sql`${findings.acceptance}->>'until' < ${now.toISOString()}`;
  const due = await database
    .selectDistinct({ sandboxId: checks.sandboxId })
    .from(findings)
    .innerJoin(checks, eq(checks.id, findings.checkId))
    .where(and(isNull(findings.resolvedAt), isDue))
    .limit(SANDBOXES_AT_ONCE);
  for (const { sandboxId } of due) {
    await database.transaction((each) => reviewSandbox(each, sandboxId, now, announcer));
  }
}
