import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  type Audit,
  type AuditedInstance,
  auditOfLate,
  believedAudit,
  believedNews,
  clockBehindMs,
  endOf,
  type InstanceNews,
  MAX_UPLOAD_AGE_MS,
  type Upload,
  withoutSuccessors,
} from "@fencewalk/core";
import { and, eq, inArray, isNotNull, lt } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { bringIntoStep } from "../outbox/in-step.ts";
import type { Announcer } from "../outbox/post.ts";
import { recordUnleased } from "../records/audit.ts";
import { engineIdOf, recordInstanceNews, recordInstances } from "../records/instances.ts";
import { lockSandbox } from "../records/lock-sandbox.ts";
import { resumeFindings } from "../records/outliving.ts";
import { recordProof } from "../records/proofs.ts";
import { reviewSandbox } from "../records/review.ts";
import { audits, instances, sandboxes, uploadReceipts } from "../schema.ts";
import {
  type ClaimRefusal,
  claimSandbox,
  lockKey,
  type UploadedRow,
  type Uploader,
} from "./claim.ts";
import { nextUpload, withSettings } from "./settings.ts";

export type UploadOutcome = "recorded" | "late" | "repeated";
export type UploadRefusal = ClaimRefusal | "too-old";

interface Arrival {
  /** It names no schedule, as only a runner does. */
  isOneOff: boolean;
  id: string;
  audit: Audit;
  now: Date;
  announcer: Announcer;
}

async function save(database: Database, id: number, given: Partial<UploadedRow>): Promise<void> {
  const { id: _, ...values } = given;
  await database.update(sandboxes).set(values).where(eq(sandboxes.id, id));
}

function isOvertaken({ retiredAt, upload: { recordedUntil } }: UploadedRow, at: Date): boolean {
  return [retiredAt, recordedUntil].some((mark) => mark && new Date(mark) >= at);
}

/** An instance that has been audited since keeps its status. */
async function recordLateInstances(
  database: Database,
  row: UploadedRow,
  news: InstanceNews,
  auditId: string,
): Promise<void> {
  const idOf = ({ instance }: AuditedInstance): string => engineIdOf(instance);
  const { sandboxId, engineId } = instances;
  const isAudited = and(eq(sandboxId, row.id), isNotNull(instances.auditId));
  const known = await database
    .select({ engineId })
    .from(instances)
    .where(and(isAudited, inArray(engineId, news.audited.map(idOf))));
  const ids = new Set(known.map((each) => each.engineId));
  const audited = news.audited.filter((each) => !ids.has(idOf(each)));
  await recordInstances(database, row.id, { ...news, audited }, auditId);
}

/** Only its escapes count. They are recorded at their own time if that is still free, or else as of now. */
async function recordLate(
  database: Database,
  row: UploadedRow,
  { id, audit, now, announcer }: Arrival,
): Promise<void> {
  const { sandbox, causes, facts, instanceNews } = audit;
  if (instanceNews && !row.retiredAt) await recordLateInstances(database, row, instanceNews, id);
  const escapes = audit.results.filter(({ verdict }) => verdict === "escaped");
  if (escapes.length === 0) return;
  const at = new Date(endOf(audit));
  const [provedAt, asOf] = [at.toISOString(), isOvertaken(row, at) ? now : at];
  const proof = { sandbox, sandboxId: row.id, target: null, provedAt, escapes, causes, facts };
  await recordProof(database, proof, asOf, announcer);
  if ((await lockSandbox(database, row.id))?.auditCount === row.auditCount) return;
  await save(database, row.id, { upload: { ...row.upload, recordedUntil: asOf.toISOString() } });
}

/** `former` is the row from before the upload's settings. */
async function recordInOrder(
  database: Database,
  { former, row }: { former: UploadedRow; row: UploadedRow },
  { id, audit, now, announcer, isOneOff }: Arrival,
): Promise<void> {
  const at = new Date(endOf(audit));
  const upload = { ...row.upload, recordedUntil: at.toISOString() };
  await save(database, row.id, { ...row, upload, ...nextUpload(row, { ...audit, at }, now) });
  if (former.retiredAt) await resumeFindings(database, row, now);
  // To refuse an id that another sandbox has would lose the audit, and tell that the other exists.
  const isTaken = (await database.$count(audits, eq(audits.id, id))) > 0;
  const auditId = isTaken ? randomUUID() : id;
  const { policyHash } = row;
  const unleased = { auditId, trigger: "upload", policyHash, now, isOneOff } as const;
  await recordUnleased(database, row, unleased, audit, announcer);
  // The rest of a backlog must not undo a review either.
  const { reviewedAt } = row;
  if (reviewedAt && reviewedAt > at) await save(database, row.id, { reviewedAt });
  // An idle audit looks at no finding, but acceptances and routes count for those that are open.
  const termsOf = (each: UploadedRow): unknown => [each.accept, each.upload.labels];
  if (isDeepStrictEqual(termsOf(former), termsOf(row))) return;
  if (audit.isIdle) await reviewSandbox(database, row.id, now, announcer);
  else await bringIntoStep(database, row.id, { at: now, announcer });
}

/** Idleness ends a status on the timeline. However old the news, it must not cut into what is on record. */
function recordNews(database: Database, row: UploadedRow, news: InstanceNews): Promise<void> {
  const marks = [row.lastAuditAt, row.reviewedAt, row.upload.recordedUntil];
  const lastAuditAt = new Date(Math.max(...marks.map((mark) => new Date(mark ?? 0).getTime())));
  return recordInstanceNews(database, { ...row, lastAuditAt }, news);
}

/** Says whether the id is new. */
async function addReceipt(
  database: Database,
  receipt: Pick<typeof uploadReceipts.$inferInsert, "id" | "sandbox">,
  latest: Date,
): Promise<boolean> {
  const added = await database
    .insert(uploadReceipts)
    .values({ ...receipt, keptUntil: later(latest, MAX_UPLOAD_AGE_MS) })
    .onConflictDoNothing()
    .returning({ id: uploadReceipts.id });
  return added.length > 0;
}

const LAST_RECEIPT_MS = Date.UTC(9000, 0);

/** Records an upload, its findings and its alerts in one transaction. A refusal changes nothing. */
export async function recordUpload(
  database: Database,
  upload: Upload,
  uploader: Uploader | null,
  now: Date,
  announcer: Announcer,
): Promise<UploadOutcome | { refusal: UploadRefusal }> {
  const { id, sentAt, instanceNews, late, settings = {} } = upload;
  const name = upload.audit?.sandbox ?? upload.sandbox ?? "";
  const audit = late ? auditOfLate(name, late) : upload.audit;
  const givenMs = audit ? endOf(audit) : Date.parse(instanceNews?.at ?? "");
  const ageMs = (sentAt ? Date.parse(sentAt) : now.getTime()) - givenMs;
  if (ageMs > MAX_UPLOAD_AGE_MS) return { refusal: "too-old" };
  return database.transaction(async (transaction) => {
    await lockKey(transaction, "id", id.toLowerCase());
    const claimed = await claimSandbox(transaction, name, uploader, now);
    if (typeof claimed === "string") return { refusal: claimed };
    const latest = new Date(Math.min(now.getTime() + Math.max(0, -ageMs), LAST_RECEIPT_MS));
    if (!(await addReceipt(transaction, { id, sandbox: name }, latest))) return "repeated";

    const behindMs = clockBehindMs(sentAt, now, claimed.upload.clockBehindMs);
    const shiftMs = Math.min(behindMs, now.getTime() - givenMs);
    const [correction, at] = [{ shiftMs, now }, new Date(givenMs + shiftMs)];
    const row = withSettings(claimed, settings, {
      shiftMs,
      behindMs: sentAt ? behindMs : undefined,
    });
    // Once there is an audit, only audits change settings or show that the runner is at work.
    const isFirst = !upload.audit && claimed.auditCount === 0 && !claimed.retiredAt;
    if (isFirst)
      await save(transaction, row.id, { ...row, ...nextUpload(row, { at, durationMs: 0 }, now) });
    const standing = isFirst ? row : claimed;
    if (audit) {
      const believed = believedAudit(audit, correction);
      const isOneOff = !settings.schedule;
      // Only a runner is sure to enter every leaker that still runs.
      const counted = isOneOff ? withoutSuccessors(believed) : believed;
      const arrival = { id, audit: counted, now, announcer, isOneOff };
      if (late || isOvertaken(claimed, at)) {
        await recordLate(transaction, standing, arrival);
        return "late";
      }
      await recordInOrder(transaction, { former: claimed, row }, arrival);
    } else if (instanceNews && !claimed.retiredAt) {
      await recordNews(transaction, standing, believedNews(instanceNews, correction));
    }
    return "recorded";
  });
}

export async function forgetUploads(database: Database, now: Date): Promise<void> {
  await database.delete(uploadReceipts).where(lt(uploadReceipts.keptUntil, now));
}
