// Escapes that no recorded audit holds: the lease had passed, the sandbox was retired, the audit was
// cut short, or the token came late.
import {
  type Audit,
  type Cause,
  LATE_WINDOW_MS,
  type Result,
  withNewLeaks,
  worstByCheck,
} from "@fencewalk/core";
import { and, eq, gte, inArray, or, type SQL } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { bringIntoStep, tellOfEnded } from "../outbox/in-step.ts";
import type { Announcer } from "../outbox/post.ts";
import { audits, findings, type SandboxRow, sandboxes } from "../schema.ts";
import { openCauses, settleCauses, withCause } from "./causes.ts";
import { explainEscapes } from "./facts.ts";
import { openFinding, withAcceptance } from "./findings.ts";
import { type Moment, type Tracked, trackChecks } from "./history.ts";
import { lockSandbox } from "./lock-sandbox.ts";
import { reviewSandbox, termsOf } from "./review.ts";
import { addDoneAudit } from "./scheduling.ts";
import { recordSpans, recordStatus } from "./spans.ts";

/** Two workers' clocks may be this far apart. An alert too many is better than one too few. */
const CLOCK_SLACK_MS = 500;

export interface Proof extends Pick<Audit, "sandbox" | "facts"> {
  sandboxId: number;
  /** What a registered sandbox's name stood for. */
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

/** A finding that ended after the escape has told of it. This also lets a proof be recorded twice. */
async function withoutTold(
  database: Database,
  tracked: Tracked[],
  at: Date,
  isGone: boolean,
): Promise<Tracked[]> {
  const ids = tracked.map(({ check }) => check.id);
  const endedAfter = (ms: number): SQL => gte(findings.resolvedAt, later(at, ms));
  // Tokens go on coming after a retirement, and the first of them has said it all.
  const wasRetired = and(eq(findings.resolution, "retired"), endedAfter(-LATE_WINDOW_MS));
  const hasTold = or(endedAfter(CLOCK_SLACK_MS), isGone ? wasRetired : undefined);
  const told = await database
    .select({ checkId: findings.checkId })
    .from(findings)
    .where(and(inArray(findings.checkId, ids), hasTold));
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
  sandbox: SandboxRow,
  proof: Proof,
  untold: Tracked[],
  occasion: { at: Date; announcer: Announcer; isGone: boolean },
): Promise<void> {
  const { at, announcer, isGone } = occasion;
  const { id: sandboxId } = sandbox;
  const isAccepted = untold.every(({ result }) => result?.accepted);
  const status = isAccepted ? "contained" : "escaped";
  const moment = await addLateAudit(database, sandbox, proof, status, at);
  const { auditId, sequence } = moment;
  const changes = await explainEscapes(database, { sandboxId, sequence }, untold, proof.facts);
  const source = isGone ? "gone" : "proof";
  const numbers = await openCauses(database, untold, proof.causes, { at, source });
  const under = { sandbox: sandbox.name, numbers };
  const ids: string[] = [];
  for (const each of untold) {
    const explained = { ...each, changes: changes.get(each.check.id) };
    const end = isGone ? ({ resolvedAt: at, resolution: "retired" } as const) : {};
    const opened = await openFinding(database, explained, moment, under, end);
    if (opened) ids.push(String(opened.id));
  }
  await settleCauses(database, sandboxId, at);
  const lastAuditId = isGone ? sandbox.lastAuditId : (sandbox.lastAuditId ?? auditId);
  await database
    .update(sandboxes)
    .set({ auditCount: sequence, lastAuditId })
    .where(eq(sandboxes.id, sandboxId));
  if (sandbox.target === proof.target) await recordSpans(database, untold, moment);
  if (isGone) return tellOfEnded(database, sandboxId, ids, { at, announcer, auditId });
  await bringIntoStep(database, sandboxId, { at, announcer, auditId });
  await reviewSandbox(database, sandboxId, at, announcer);
  // Or the escape would fall in a gap of the timeline. Any longer, and other checks would be green.
  if (!isAccepted && (sandbox.freshUntil ?? at) <= at) {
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
    const sandbox = await lockSandbox(transaction, proof.sandboxId);
    if (!sandbox || (await wasRecorded(transaction, proof))) return false;
    // The name may have been registered again since, for another target.
    const isGone = sandbox.retiredAt !== null || sandbox.target !== proof.target;
    const terms = await termsOf(transaction, sandbox, now);
    // Late tokens of one check may come from several instances at once.
    const all = await trackChecks(transaction, sandbox.id, worstByCheck(proof.escapes));
    const own = all.flatMap((each) => {
      const { result, finding } = withCause({ ...each, finding: isGone ? null : each.finding });
      return result ? { ...each, finding, result: withAcceptance(result, finding, terms) } : [];
    });
    const provedAt = new Date(proof.provedAt);
    for (const { finding, result } of own) {
      if (!finding || !result) continue;
      await transaction
        .update(findings)
        .set({ containedStreak: 0, leaks: withNewLeaks(finding.leaks, result, provedAt) })
        .where(eq(findings.id, finding.id));
    }
    const unopened = own.filter(({ finding }) => !finding);
    const untold = await withoutTold(transaction, unopened, provedAt, isGone);
    if (untold.length > 0) {
      await openFindings(transaction, sandbox, proof, untold, { at: now, announcer, isGone });
    }
    await transaction.update(sandboxes).set({ steady: null }).where(eq(sandboxes.id, sandbox.id));
    const isNews = own.some(({ finding, span }) => finding && span?.verdict !== "escaped");
    return !isGone && (isNews || untold.length > 0);
  });
}
