// What an upload says of its sandbox.
import {
  type AcceptedRisk,
  MAX_WAIT_MS,
  NO_SCHEDULE,
  nextDue,
  type UploadSettings,
} from "@fencewalk/core";
import { later } from "../database.ts";
import type { UploadedRow } from "./claim.ts";

const WEEK_MS = 7 * 86_400_000;

/** `shiftMs` turns the sender's times into the service's. Its schedule goes by its own clock too. */
export function withSettings(
  row: UploadedRow,
  settings: UploadSettings,
  { shiftMs, behindMs = row.upload.clockBehindMs }: { shiftMs: number; behindMs?: number },
): UploadedRow {
  const { schedule, timezone = "UTC", offsetMs = 0 } = settings;
  const accept = settings.accept?.map(
    (risk): AcceptedRisk => ({ ...risk, id: null, source: "config" }),
  );
  return {
    ...row,
    // One that was retired comes back, and owes no upload until it names a schedule again.
    ...(row.retiredAt && { retiredAt: null, schedule: NO_SCHEDULE }),
    ...(schedule && { schedule, timezone, offsetMs: offsetMs + (shiftMs % WEEK_MS) }),
    blindAfter: settings.blindAfter ?? row.blindAfter,
    resolveAfter: settings.resolveAfter ?? row.resolveAfter,
    policyHash: settings.policyHash ?? row.policyHash,
    accept: accept ?? row.accept,
    upload: {
      ...row.upload,
      labels: settings.labels ?? row.upload.labels,
      clockBehindMs: behindMs,
    },
  };
}

/**
 * When the upload after one of `at` is due, and when its absence is silence. A runner that is
 * sending its backlog is not silent, however old that is.
 */
export function nextUpload(
  row: UploadedRow,
  { at, durationMs }: { at: Date; durationMs: number },
  now: Date,
): Partial<Pick<UploadedRow, "nextAuditAt" | "silentAt">> {
  if (row.schedule === NO_SCHEDULE) return { silentAt: null };
  const nextAuditAt = nextDue(row, at);
  const expectedMs = Math.max(nextAuditAt.getTime() + 2 * durationMs, now.getTime());
  return { nextAuditAt, silentAt: later(new Date(expectedMs), MAX_WAIT_MS) };
}
