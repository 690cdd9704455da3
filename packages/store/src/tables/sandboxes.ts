import {
  type AcceptedRisk,
  type Coverage,
  type FamilyVerdicts,
  NO_GAPS,
  type Status,
} from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, jsonb, text, uuid } from "drizzle-orm/pg-core";

import { fencewalk, id, moment } from "./columns.ts";

/** Recording the last audit once more would change no span, finding or fact. */
export interface Steady {
  /** Of that audit. */
  digest: string;
  /** Of what the next one is told: the checks that were measured, and the instances that leak. */
  known: string;
  /** After this, an acceptance has expired. */
  until: string | null;
}

/** What is known of a sandbox that is audited elsewhere. */
export interface UploadState {
  /** The runner's token that last uploaded it. */
  tokenId: number | null;
  labels: Record<string, string>;
  clockBehindMs: number;
  /** How far its record reaches. An audit that ended by then can no longer be put in its place. */
  recordedUntil?: string;
}

export const sandboxes = fencewalk.table(
  "sandboxes",
  {
    id: id(),
    name: text().notNull().unique(),
    /** Null for a sandbox from the config, like the target. */
    profile: text(),
    target: text(),
    schedule: text().notNull(),
    timezone: text().notNull().default("UTC"),
    offsetMs: integer().notNull().default(0),
    pool: text().notNull().default("default"),
    pausedAt: moment(),
    blindAfter: integer().notNull().default(3),
    /** In a row, up to the last. */
    unmeasuredAudits: integer().notNull().default(0),
    blindSince: moment(),
    blindReason: text(),
    policyHash: text().notNull(),
    nextAuditAt: moment().notNull(),
    resolveAfter: integer().notNull().default(2),
    /** The config's acceptances. */
    accept: jsonb().$type<AcceptedRisk[]>().notNull().default([]),
    /** When its findings were held against its acceptances, if that was after the last audit. */
    reviewedAt: moment(),
    /** Set once it has left the config, or the API has retired it. */
    retiredAt: moment(),
    /** Also the sequence number of the last audit, which the columns below describe. */
    auditCount: integer().notNull().default(0),
    lastAuditId: uuid(),
    lastAuditAt: moment(),
    freshUntil: moment(),
    status: text().$type<Status>(),
    families: jsonb().$type<FamilyVerdicts>().notNull().default({}),
    gaps: jsonb().$type<Coverage>().notNull().default(NO_GAPS),
    /** Its selector is watched, and `instances` says what that has led to. */
    isWatched: boolean().notNull().default(false),
    /** It is watched and has no instance. `freshUntil` then says for how long that is known. */
    idleSince: moment(),
    steady: jsonb().$type<Steady>(),
    /** Set if its audits are uploaded. The service then never audits it. */
    upload: jsonb().$type<UploadState>(),
    /** When it is blind, unless an upload comes first. */
    silentAt: moment(),
  },
  (table) => [index("sandboxes_due").on(table.nextAuditAt).where(sql`retired_at is null`)],
);

export type SandboxRow = typeof sandboxes.$inferSelect;

export const sandboxId = () =>
  bigint({ mode: "number" })
    .notNull()
    .references(() => sandboxes.id);
