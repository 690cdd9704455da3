import {
  type Audit,
  auditStatus,
  coverageOf,
  familyVerdicts,
  freshUntil,
  type InstanceNews,
  MIN_GRACE_MS,
  notesOf,
  type Result,
  STILL_RUNNING,
  type Status,
  whyUnmeasured,
} from "@fencewalk/core";
import { eq } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { bringIntoStep, type Occasion } from "../outbox/in-step.ts";
import type { Announcer } from "../outbox/post.ts";
import { audits, type SandboxRow, sandboxes } from "../schema.ts";
import { endBlindness, recordSight } from "./blindness.ts";
import { openCauses, settleCauses, withCause } from "./causes.ts";
import { keepCoverage } from "./coverage.ts";
import { recordDiscovered } from "./discoveries.ts";
import { recordFacts } from "./facts.ts";
import { type FindingNews, recordFindings, withAcceptance, withLeaksFollowed } from "./findings.ts";
import { trackChecks } from "./history.ts";
import { endAllInstances, isLastInDoubt, recordInstances, settleIdleness } from "./instances.ts";
import { readKnown } from "./known.ts";
import { isHeld, type Lease } from "./leases.ts";
import { lockSandbox } from "./lock-sandbox.ts";
import { termsOf } from "./review.ts";
import { addDoneAudit } from "./scheduling.ts";
import { recordSpans, recordStatus } from "./spans.ts";
import { auditDigest, firstExpiry, recordRepeat } from "./steady.ts";
import { withUnseen } from "./unseen.ts";

export interface Recorded extends FindingNews {
  /** With the acceptances applied that hold now, which the audit may not have known. */
  status: Status;
}

/** Gives the policy that the audit ran under. */
async function finishRow(
  database: Database,
  auditId: string,
  audit: Audit,
  sequence: number,
): Promise<string | null> {
  const { status, runtime, durationMs } = audit;
  const values = { sequence, status, runtime, durationMs, notes: notesOf(audit) };
  const [row] = await database
    .update(audits)
    .set({ ...values, state: "done", leaseUntil: null, startedAt: new Date(audit.startedAt) })
    .where(eq(audits.id, auditId))
    .returning({ policyHash: audits.policyHash });
  if (!row) throw new Error("an audit changed while its sandbox's row was held");
  return row.policyHash;
}

/** It entered one instance as that started, and so does not show that the others are still audited. */
function isOfOneJob({ instanceNews }: Audit): boolean {
  return !!instanceNews && !instanceNews.running && instanceNews.audited.length > 0;
}

function freshnessAfter(
  sandbox: SandboxRow,
  audit: Audit,
  policyHash: string | null,
  at: Date,
): Date {
  // A policy that was replaced while the audit ran says little of the one that holds now.
  if (policyHash !== sandbox.policyHash && !sandbox.pausedAt) return later(at, MIN_GRACE_MS);
  if (!isOfOneJob(audit) || !sandbox.freshUntil) return freshUntil(sandbox, at, audit.durationMs);
  return sandbox.freshUntil > at ? sandbox.freshUntil : later(at, 1);
}

/** A job does not end the blindness of a schedule that is stuck, nor count another's doubt once more. */
function tellsOfSight(sandbox: SandboxRow, audit: Audit, results: readonly Result[]): boolean {
  if (isOfOneJob(audit) && sandbox.blindSince && sandbox.unmeasuredAudits === 0) return false;
  const doubts = results.filter(({ verdict }) => verdict === "inconclusive");
  return doubts.length === 0 || doubts.some(({ code }) => code !== STILL_RUNNING);
}

/** An audit that found no instance leaves every check and finding as it was. */
async function recordIdle(
  database: Database,
  sandbox: SandboxRow,
  audit: Audit,
  news: InstanceNews,
  occasion: Occasion & { auditId: string },
): Promise<Recorded> {
  const auditCount = sandbox.auditCount + 1;
  await finishRow(database, occasion.auditId, audit, auditCount);
  await database.update(sandboxes).set({ auditCount }).where(eq(sandboxes.id, sandbox.id));
  await settleIdleness(database, sandbox, news, later(new Date(audit.startedAt), audit.durationMs));
  // Or jobs that can never be measured would raise no alert, if only they came seldom enough.
  if (!(await isLastInDoubt(database, sandbox.id))) {
    await endBlindness(database, sandbox, "It is watched, and has no instance.", occasion);
  }
  return { opened: 0, resolved: 0, status: audit.status };
}

/**
 * Records all that follows from an audit: its spans, its findings and its alerts. The caller holds
 * the sandbox's row, and has made the audit's. With `digest`, a repeat can be recorded in short.
 */
async function recordUnderLock(
  transaction: Database,
  sandbox: SandboxRow,
  auditId: string,
  audit: Audit,
  announcer: Announcer,
  { digest, now, isOneOff }: { digest?: string } & Pick<Unleased, "now" | "isOneOff">,
): Promise<Recorded> {
  const sandboxId = sandbox.id;
  const at = later(new Date(audit.startedAt), audit.durationMs);
  const occasion = { at: now ?? at, announcer, auditId };
  const { instanceNews } = audit;
  const isWatched = !!instanceNews || (sandbox.isWatched && !!isOneOff);
  if (instanceNews) await recordInstances(transaction, sandboxId, instanceNews, auditId);
  if (sandbox.isWatched && !isWatched) await endAllInstances(transaction, sandboxId, at);
  if (instanceNews && audit.isIdle) {
    return recordIdle(transaction, sandbox, audit, instanceNews, occasion);
  }
  const terms = await termsOf(transaction, sandbox, at);
  const seen = await trackChecks(transaction, sandboxId, audit.results);
  const given = await withUnseen(transaction, { sandboxId, isWatched }, seen, audit);
  const known = withLeaksFollowed(given, at, terms)
    .map(withCause)
    .map((each) => ({
      ...each,
      result: each.result && withAcceptance(each.result, each.finding, terms),
    }));
  const results = known.flatMap(({ result }) => result ?? []);
  const status = auditStatus(results);
  const sequence = sandbox.auditCount + 1;
  const policyHash = await finishRow(transaction, auditId, { ...audit, status }, sequence);

  // A late escape may have begun a span between the end of this audit and now.
  const starts = known.map(({ span }) => span?.startedAt.getTime() ?? 0);
  const latest = new Date(Math.max(at.getTime(), ...starts));
  const moment = { auditId, sequence, at: latest, previousAt: sandbox.lastAuditAt };
  const facts = await recordFacts(transaction, { sandboxId, sequence, at }, known, audit.facts);
  const tracked = known.map((each) => ({ ...each, changes: facts.changes.get(each.check.id) }));
  await recordDiscovered(transaction, sandbox, sequence, audit);
  await recordSpans(transaction, tracked, moment);
  const numbers = await openCauses(transaction, tracked, audit.causes, {
    at: latest,
    source: "audit",
  });
  const news = await recordFindings(transaction, tracked, moment, terms, numbers);
  const hasFindings = news.opened > 0 || known.some(({ finding }) => finding);
  if (hasFindings) await settleCauses(transaction, sandboxId, latest);
  const endsAt = freshnessAfter(sandbox, audit, policyHash, at);
  await recordStatus(transaction, { sandboxId, status, startedAt: at, endsAt });
  const gaps = coverageOf({ ...audit, results });
  await keepCoverage(transaction, sandbox, gaps, at);
  // Each further audit would lengthen a finding's streak, or count towards blindness.
  const isCounting =
    given.some(({ finding, result }) => finding && result?.verdict === "contained") ||
    whyUnmeasured(results) !== undefined;
  const isSteady = facts.isCalm && !isCounting && terms.now <= at;
  const told = digest && isSteady ? await readKnown(transaction, sandboxId) : undefined;
  await transaction
    .update(sandboxes)
    .set({
      auditCount: sequence,
      lastAuditId: auditId,
      lastAuditAt: at,
      reviewedAt: null,
      isWatched,
      idleSince: null,
      freshUntil: endsAt,
      status,
      families: familyVerdicts(results),
      gaps,
      steady: digest && told ? { digest, known: told.digest, until: firstExpiry(terms) } : null,
    })
    .where(eq(sandboxes.id, sandboxId));
  if (tellsOfSight(sandbox, audit, results))
    await recordSight(transaction, sandbox, results, occasion);
  if (instanceNews?.audited.length) await settleIdleness(transaction, sandbox, instanceNews, at);
  if (hasFindings) await bringIntoStep(transaction, sandboxId, occasion);
  return { ...news, status };
}

/** An audit that was made with no lease. Its id makes it safe to record twice. */
export interface Unleased {
  auditId: string;
  trigger: "start" | "upload";
  policyHash: string;
  /** For one that may have ended long ago. Its alerts are as of now, so that they are retried in full. */
  now?: Date;
  /** It was made by hand, and says nothing of whether a runner still watches the sandbox. */
  isOneOff?: boolean;
}

/**
 * Call it in a transaction that holds the sandbox's row. Gives undefined, and changes nothing, if an
 * audit has that id already.
 */
export async function recordUnleased(
  transaction: Database,
  sandbox: SandboxRow,
  { auditId, trigger, policyHash, ...occasion }: Unleased,
  audit: Audit,
  announcer: Announcer,
): Promise<Recorded | undefined> {
  if ((await transaction.$count(audits, eq(audits.id, auditId))) > 0) return undefined;
  const values = { id: auditId, sandboxId: sandbox.id, trigger, policyHash };
  await addDoneAudit(transaction, values, new Date(audit.startedAt));
  return recordUnderLock(transaction, sandbox, auditId, audit, announcer, occasion);
}

/**
 * Records an audit, its spans, its findings and its alerts in one transaction. Gives undefined,
 * and changes nothing, if the lease has passed to another worker or the sandbox is retired.
 */
export async function recordAudit(
  database: Database,
  lease: Lease,
  audit: Audit,
  announcer: Announcer,
): Promise<Recorded | undefined> {
  const digest = audit.instanceNews ? undefined : auditDigest(audit);
  const status = digest && (await recordRepeat(database, lease, audit, digest));
  if (status) return { opened: 0, resolved: 0, status };
  return database.transaction(async (transaction) => {
    const sandbox = await lockSandbox(transaction, lease.sandboxId);
    if (!sandbox || (await transaction.$count(audits, isHeld(lease))) === 0) return undefined;
    return recordUnderLock(transaction, sandbox, lease.auditId, audit, announcer, { digest });
  });
}
