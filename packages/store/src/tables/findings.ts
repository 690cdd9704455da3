import type {
  Acceptance,
  Change,
  Family,
  FindingView,
  Leak,
  Proof,
  RetiredSandbox,
  Severity,
  Stretch,
} from "@fencewalk/core";
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  check,
  index,
  integer,
  jsonb,
  text,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";

import { causes } from "./causes.ts";
import { fencewalk, id, moment } from "./columns.ts";
import { checkId } from "./history.ts";
import { sandboxId } from "./sandboxes.ts";

export const findings = fencewalk.table(
  "findings",
  {
    id: id(),
    checkId: checkId(),
    /** Null only for one that had resolved under 0.1.0. */
    causeNumber: bigint({ mode: "number" }).references(() => causes.number),
    /** That record's id, so that acceptances and filters need no join. */
    cause: text(),
    /** The check's, so that counting by family needs no join. */
    family: text().$type<Family>().notNull(),
    /** What a search looks through, so that it needs no join. */
    searchText: text().notNull(),
    auditId: uuid().notNull(),
    openedAt: moment().notNull(),
    /** Null if the check was never contained, and so the finding is no regression. */
    lastContainedAt: moment(),
    changes: jsonb().$type<Change[]>().notNull().default([]),
    severity: text().$type<Severity>().notNull(),
    proof: text().$type<Proof>(),
    reason: text().notNull(),
    accepted: boolean().notNull(),
    acceptance: jsonb().$type<Acceptance>(),
    acceptanceEndedAt: moment(),
    /** In order, and none touches the next. They may reach beyond the finding's own time. */
    acceptedSpans: jsonb().$type<Stretch[]>().notNull().default([]),
    /** Those that no audit has shown to be shut. It is not fixed while it has one. */
    leaks: jsonb().$type<Leak[]>().notNull().default([]),
    reopenings: integer().notNull().default(0),
    containedStreak: integer().notNull().default(0),
    /** While this is set, no audit or acceptance of the name touches it. See records/outliving.ts. */
    retiredSandbox: jsonb().$type<RetiredSandbox>(),
    /** When it first outlived its sandbox. From then on, timelines show it though nothing is measured. */
    outlivedAt: moment(),
    resolvedAt: moment(),
    resolution: text().$type<NonNullable<FindingView["resolution"]>>(),
    closure: jsonb().$type<NonNullable<FindingView["closure"]>>(),
  },
  (table) => [
    uniqueIndex("findings_open")
      .on(table.checkId, sql`coalesce(retired_sandbox, 'null')`)
      .where(sql`resolved_at is null`),
    // A view that leads with causes would hide an open finding without one.
    check("findings_caused", sql`resolved_at is not null or cause_number is not null`),
    index("findings_cause").on(table.causeNumber, table.id),
    index("findings_check").on(table.checkId, table.id),
    index("findings_severity").on(table.severity, table.id),
    // All that a trend reads, so that it need not visit the wide rows.
    index("findings_trend").on(
      table.resolvedAt,
      table.openedAt,
      table.accepted,
      table.severity,
      table.family,
      table.checkId,
    ),
    index("findings_ever_accepted").on(table.resolvedAt).where(sql`accepted_spans <> '[]'::jsonb`),
    index("findings_worst").on(table.severity, table.id).where(sql`resolved_at is null`),
    index("findings_expiry").on(sql`(acceptance->>'until')`).where(sql`resolved_at is null`),
  ],
);

/** Those that were made through the API. Ended ones stay, as a record of who accepted what. */
export const acceptances = fencewalk.table(
  "acceptances",
  {
    id: id(),
    sandboxId: sandboxId(),
    probe: text().notNull(),
    target: text(),
    cause: text(),
    severity: text().$type<Severity>(),
    reason: text().notNull(),
    author: text().notNull(),
    until: moment().notNull(),
    createdAt: moment().notNull(),
    revokedAt: moment(),
  },
  (table) => [index("acceptances_holding").on(table.sandboxId, table.until)],
);
