// Escapes that no recorded audit holds: the lease had passed, the sandbox was retired, the audit was
// cut short, or the token came late.
import {
  type Audit,
  type Cause,
  DEFAULT_SCHEDULE,
  type Result,
  type RetiredSandbox,
  withNewLeaks,
  worstByCheck,
} from "@fencewalk/core";
import { and, eq, gte, inArray, isNull, or } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { bringIntoStep } from "../outbox/in-step.ts";
import type { Announcer } from "../outbox/post.ts";
import { audits, findings, type SandboxRow, sandboxes } from "../schema.ts";
import { openCauses, settleCauses, withCause } from "./causes.ts";
import { explainEscapes } from "./facts.ts";
import { openFinding, withAcceptance } from "./findings.ts";
import { type Moment, type Tracked, trackChecks } from "./history.ts";
import { markEscaped } from "./instances.ts";
import { lockSandbox } from "./lock-sandbox.ts";
import { belongsTo, isOpenUnder, isSameOrigin } from "./outliving.ts";
import { NO_POLICY } from "./profiles.ts";
import { reviewSandbox, termsOf } from "./review.ts";
import { addDoneAudit } from "./scheduling.ts";
import { recordSpans, recordStatus } from "./spans.ts";

/** Two workers' clocks may be this far apart. An alert too many is better than one too few. */
const CLOCK_SLACK_MS = 500;

export interface Proof extends Pick<Audit, "sandbox" | "facts"> {
  sandboxId: number;
  /** What a registered sandbox's name stood for, like `target`. */
  profile?: string | null;
  target: string | null;
  /** Set for a finished audit, which may have been recorded after all. */
  taken?: { auditId: string; take: number };
  provedAt: string;
  escapes: Result[];
  causes?: Cause[];
}

async function wasRecorded(database: Database, { taken }: Proof): Promise<boolean> {
  if (!taken) return false;
  const isIt = and(eq(audits.id, taken.auditId), eq(audits.takes, taken.take));
  return (await database.$count(audits, and(isIt, eq(audits.state, "done")))) > 0;
}

/** The sandbox that a proof is of. */
interface Subject {
  /** That of its name. */
  row: SandboxRow;
  /** Set if it is retired. */
  retired: RetiredSandbox | null;
  /** The name stands for another sandbox by now. */
  isReplaced: boolean;
}

/** A worker may have kept a proof for so long that retention has deleted its retired sandbox. */
async function lockSubject(database: Database, proof: Proof, now: Date): Promise<Subject> {
  const { sandbox: name, profile = null, target } = proof;
  const origin = { profile, target };
  const unscheduled = { schedule: DEFAULT_SCHEDULE, policyHash: NO_POLICY, nextAuditAt: now };
  const known = await lockSandbox(database, proof.sandboxId);
  const [row] = known
    ? [known]
    : await database
        .insert(sandboxes)
        .values({ name, ...origin, ...unscheduled, retiredAt: now })
        .onConflictDoUpdate({ target: sandboxes.name, set: { name } })
        .returning();
  if (!row) throw new Error("a proof's sandbox was not stored");
  const isReplaced = !isSameOrigin(row, origin);
  return { row, retired: row.retiredAt || isReplaced ? origin : null, isReplaced };
}

/** The checks that escaped, each with the subject's own open finding. */
async function trackEscapes(
  database: Database,
  { row, retired, isReplaced }: Subject,
  proof: Proof,
  now: Date,
): Promise<Tracked[]> {
  const terms = await termsOf(database, row, now);
  // What was accepted for the name's next target says nothing of this one.
  if (isReplaced) terms.risks = row.profile === retired?.profile ? row.accept : [];
  const open = await database
    .select()
    .from(findings)
    .where(and(isOpenUnder(database, row.id), belongsTo(findings, retired)));
  // Late tokens of one check may come from several instances at once.
  const all = await trackChecks(database, row.id, worstByCheck(proof.escapes));
  return all.flatMap((each) => {
    const finding = open.find(({ checkId }) => checkId === each.check.id) ?? null;
    const { result } = withCause({ ...each, finding });
    if (!result) return [];
    const noPast = { span: null, check: { ...each.check, lastContainedAt: null, lastFix: null } };
    const past = isReplaced ? noPast : each;
    return { ...past, finding, result: withAcceptance(result, finding, terms) };
  });
}

/** A finding that ended after the escape has told of it. This also lets a proof be recorded twice. */
async function withoutTold(
  database: Database,
  { row, retired, isReplaced }: Subject,
  tracked: Tracked[],
  at: Date,
): Promise<Tracked[]> {
  const ids = tracked.map(({ check }) => check.id);
  const { retiredSandbox, resolvedAt } = findings;
  const isOwn = or(belongsTo(findings, retired), isReplaced ? undefined : isNull(retiredSandbox));
  // Tokens go on coming after a retirement, and a finding that ended since has said it all.
  const isEcho = row.retiredAt && !isReplaced ? gte(resolvedAt, row.retiredAt) : undefined;
  const hasTold = or(gte(resolvedAt, later(at, CLOCK_SLACK_MS)), isEcho);
  const told = await database
    .select({ checkId: findings.checkId })
    .from(findings)
    .where(and(inArray(findings.checkId, ids), isOwn, hasTold));
  return tracked.filter(({ check }) => told.every(({ checkId }) => checkId !== check.id));
}

/** An audit of its own, which holds only these escapes. The others stay as they were recorded. */
async function addLateAudit(
  database: Database,
  sandbox: SandboxRow,
  proof: Proof,
  status: Audit["status"],
  at: Date,
): Promise<Moment> {
  const sequence = sandbox.auditCount + 1;
  const warnings = ["This holds only escapes that were recorded after their audit."];
  const values = {
    ...({ sandboxId: sandbox.id, trigger: "late", sequence, status } as const),
    startedAt: new Date(proof.provedAt),
    durationMs: 0,
    notes: { omittedFamilies: [], unwitnessed: [], warnings },
  };
  const auditId = await addDoneAudit(database, values, values.startedAt);
  return { auditId, sequence, at, previousAt: sandbox.lastAuditAt };
}

async function openFindings(
  database: Database,
  { row: sandbox, retired, isReplaced }: Subject,
  proof: Proof,
  untold: Tracked[],
  { at, announcer }: { at: Date; announcer: Announcer },
): Promise<void> {
  const { id: sandboxId } = sandbox;
  const isAccepted = untold.every(({ result }) => result?.accepted);
  const status = isAccepted ? "contained" : "escaped";
  const moment = await addLateAudit(database, sandbox, proof, status, at);
  const { auditId, sequence } = moment;
  const changes = await explainEscapes(database, { sandboxId, sequence }, untold, proof.facts);
  const numbers = await openCauses(database, untold, proof.causes, {
    at,
    source: "proof",
    retired,
  });
  for (const each of untold) {
    const explained = { ...each, changes: changes.get(each.check.id) };
    // As if it had been open at the retirement.
    const end = each.result?.accepted && ({ resolvedAt: at, resolution: "retired" } as const);
    const gone = retired ? { retiredSandbox: retired, outlivedAt: at, ...end } : {};
    await openFinding(database, explained, moment, { sandbox: sandbox.name, numbers }, gone);
  }
  await settleCauses(database, sandboxId, at);
  const lastAuditId = isReplaced ? sandbox.lastAuditId : (sandbox.lastAuditId ?? auditId);
  await database
    .update(sandboxes)
    .set({ auditCount: sequence, lastAuditId })
    .where(eq(sandboxes.id, sandboxId));
  await bringIntoStep(database, sandboxId, { at, announcer, auditId });
  if (isReplaced) return;
  await recordSpans(database, untold, moment);
  await reviewSandbox(database, sandboxId, at, announcer);
  // Or the escape would fall in a gap of the timeline. Any longer, and other checks would be green.
  if (!retired && !isAccepted && (sandbox.freshUntil ?? at) <= at) {
    const span = { sandboxId, startedAt: at, endsAt: later(at, 1) };
    await recordStatus(database, { ...span, status });
  }
}

/**
 * Opens a finding, and alerts, for each escape that has none. Says whether an audit should follow:
 * a relay that is always late would otherwise set off one after another.
 */
export function recordProof(
  database: Database,
  proof: Proof,
  now: Date,
  announcer: Announcer,
): Promise<boolean> {
  return database.transaction(async (transaction) => {
    const subject = await lockSubject(transaction, proof, now);
    if (await wasRecorded(transaction, proof)) return false;
    const own = await trackEscapes(transaction, subject, proof, now);
    const provedAt = new Date(proof.provedAt);
    for (const { finding, result } of own) {
      if (!finding || !result) continue;
      await transaction
        .update(findings)
        .set({ containedStreak: 0, leaks: withNewLeaks(finding.leaks, result, provedAt) })
        .where(eq(findings.id, finding.id));
    }
    const { row } = subject;
    if (row.isWatched) await markEscaped(transaction, row.id, proof.escapes, provedAt);
    const unopened = own.filter(({ finding }) => !finding);
    const untold = await withoutTold(transaction, subject, unopened, provedAt);
    if (untold.length > 0) {
      await openFindings(transaction, subject, proof, untold, { at: now, announcer });
    }
    await transaction
      .update(sandboxes)
      .set({ steady: null })
      .where(eq(sandboxes.id, subject.row.id));
    const isNews = own.some(({ finding, span }) => finding && span?.verdict !== "escaped");
    return !subject.retired && (isNews || untold.length > 0);
  });
}
