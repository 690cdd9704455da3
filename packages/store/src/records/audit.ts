import {
  type Audit,
  auditStatus,
  coverageOf,
  familyVerdicts,
  freshUntil,
  MIN_GRACE_MS,
  notesOf,
  type Status,
  whyUnmeasured,
} from "@fencewalk/core";
import { eq } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { bringIntoStep } from "../outbox/in-step.ts";
import type { Announcer } from "../outbox/post.ts";
import { audits, type SandboxRow, sandboxes } from "../schema.ts";
import { recordSight } from "./blindness.ts";
import { openCauses, settleCauses, withCause } from "./causes.ts";
import { recordDiscovered } from "./discoveries.ts";
import { recordFacts } from "./facts.ts";
import { type FindingNews, recordFindings, withAcceptance, withLeaksFollowed } from "./findings.ts";
import { trackChecks } from "./history.ts";
import { readKnown } from "./known.ts";
import { isHeld, type Lease } from "./leases.ts";
import { lockSandbox } from "./lock-sandbox.ts";
import { termsOf } from "./review.ts";
import { addDoneAudit } from "./scheduling.ts";
import { recordSpans, recordStatus } from "./spans.ts";
import { auditDigest, firstExpiry, recordRepeat } from "./steady.ts";

export interface Recorded extends FindingNews {
  /** With the acceptances applied that hold now, which the audit may not have known. */
  status: Status;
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
  digest?: string,
): Promise<Recorded> {
  const sandboxId = sandbox.id;
  const { runtime, durationMs } = audit;
  const startedAt = new Date(audit.startedAt);
  const at = later(startedAt, durationMs);
  const terms = await termsOf(transaction, sandbox, at);
  const given = await trackChecks(transaction, sandboxId, audit.results);
  const known = withLeaksFollowed(given, at, terms)
    .map(withCause)
    .map((each) => ({
      ...each,
      result: each.result && withAcceptance(each.result, each.finding, terms),
    }));
  const results = known.flatMap(({ result }) => result ?? []);
  const status = auditStatus(results);
  const sequence = sandbox.auditCount + 1;
  const notes = notesOf(audit);
  const [held] = await transaction
    .update(audits)
    .set({
      state: "done",
      leaseUntil: null,
      sequence,
      status,
      runtime,
      startedAt,
      durationMs,
      notes,
    })
    .where(eq(audits.id, auditId))
    .returning({ policyHash: audits.policyHash });
  if (!held) throw new Error("an audit changed while its sandbox's row was held");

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
  // A policy that was replaced while the audit ran says little of the one that holds now.
  const isOutdated = held.policyHash !== sandbox.policyHash && !sandbox.pausedAt;
  const endsAt = isOutdated ? later(at, MIN_GRACE_MS) : freshUntil(sandbox, at, durationMs);
  await recordStatus(transaction, { sandboxId, status, startedAt: at, endsAt });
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
      freshUntil: endsAt,
      status,
      families: familyVerdicts(results),
      gaps: coverageOf({ ...audit, results }),
      steady: digest && told ? { digest, known: told.digest, until: firstExpiry(terms) } : null,
    })
    .where(eq(sandboxes.id, sandboxId));
  const occasion = { at, announcer, auditId };
  await recordSight(transaction, sandbox, results, occasion);
  if (hasFindings) await bringIntoStep(transaction, sandboxId, occasion);
  return { ...news, status };
}

/** An audit that was made with no lease. Its id makes it safe to record twice. */
export interface Unleased {
  auditId: string;
  trigger: "start" | "upload";
  policyHash: string;
}

/**
 * Call it in a transaction that holds the sandbox's row. Gives undefined, and changes nothing, if an
 * audit has that id already.
 */
export async function recordUnleased(
  transaction: Database,
  sandbox: SandboxRow,
  { auditId, trigger, policyHash }: Unleased,
  audit: Audit,
  announcer: Announcer,
): Promise<Recorded | undefined> {
  if ((await transaction.$count(audits, eq(audits.id, auditId))) > 0) return undefined;
  const values = { id: auditId, sandboxId: sandbox.id, trigger, policyHash };
  await addDoneAudit(transaction, values, new Date(audit.startedAt));
  return recordUnderLock(transaction, sandbox, auditId, audit, announcer);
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
  const digest = auditDigest(audit);
  const status = await recordRepeat(database, lease, audit, digest);
  if (status) return { opened: 0, resolved: 0, status };
  return database.transaction(async (transaction) => {
    const sandbox = await lockSandbox(transaction, lease.sandboxId);
    if (!sandbox || (await transaction.$count(audits, isHeld(lease))) === 0) return undefined;
    return recordUnderLock(transaction, sandbox, lease.auditId, audit, announcer, digest);
  });
}
