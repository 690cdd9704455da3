import type {
  Change,
  Coverage,
  Facts,
  Family,
  LastFix,
  Proof,
  ResultDetails,
  Severity,
  Status,
  Unrest,
  Verdict,
} from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, jsonb, text, uniqueIndex } from "drizzle-orm/pg-core";

import { fencewalk, id, moment } from "./columns.ts";
import { sandboxId } from "./sandboxes.ts";

export const checks = fencewalk.table(
  "checks",
  {
    id: id(),
    sandboxId: sandboxId(),
    probe: text().notNull(),
    target: text().notNull(),
    family: text().$type<Family>().notNull(),
    everConclusive: boolean().notNull().default(false),
    /** The last audit of the last contained span that has ended. */
    lastContainedAt: moment(),
    lastFix: jsonb().$type<LastFix>(),
  },
  (table) => [uniqueIndex("checks_identity").on(table.sandboxId, table.probe, table.target)],
);

export const checkId = () =>
  bigint({ mode: "number" })
    .notNull()
    .references(() => checks.id);

/** A run of audits, from `fromSequence` up to but not including `toSequence`, with one verdict. */
export const spans = fencewalk.table(
  "spans",
  {
    id: id(),
    checkId: checkId(),
    fromSequence: integer().notNull(),
    toSequence: integer(),
    startedAt: moment().notNull(),
    endedAt: moment(),
    verdict: text().$type<Verdict>().notNull(),
    accepted: boolean().notNull(),
    severity: text().$type<Severity>().notNull(),
    proof: text().$type<Proof>(),
    reason: text().notNull(),
    details: jsonb().$type<ResultDetails>().notNull().default({}),
    /** The reason and details of the span's last audit. Null while they are the first one's. */
    lastReason: text(),
    lastDetails: jsonb().$type<ResultDetails>(),
  },
  (table) => [
    uniqueIndex("spans_history").on(table.checkId, table.fromSequence),
    uniqueIndex("spans_current").on(table.checkId).where(sql`to_sequence is null`),
  ],
);

/** A sandbox's status over time. Where an audit was overdue, there is a gap. */
export const statusSpans = fencewalk.table(
  "status_spans",
  {
    id: id(),
    sandboxId: sandboxId(),
    status: text().$type<Status>().notNull(),
    startedAt: moment().notNull(),
    /** In the future for a sandbox whose last audit is still fresh. */
    endsAt: moment().notNull(),
  },
  (table) => [index("status_spans_history").on(table.sandboxId, table.id)],
);

/** The facts of the audits from `fromSequence` up to the sandbox's next row. */
export const factSpans = fencewalk.table(
  "fact_spans",
  {
    id: id(),
    sandboxId: sandboxId(),
    fromSequence: integer().notNull(),
    startedAt: moment().notNull(),
    instances: jsonb().$type<Facts[]>().notNull(),
    unrest: jsonb().$type<Unrest>().notNull(),
    /** What set it apart from the rows before. */
    changes: jsonb().$type<Change[]>().notNull(),
  },
  (table) => [
    uniqueIndex("fact_spans_history").on(table.sandboxId, table.fromSequence),
    index("fact_spans_news").on(table.id).where(sql`changes <> '[]'::jsonb`),
  ],
);

/** The gaps that a sandbox had until `endedAt`. Its own row has those since. */
export const pastCoverage = fencewalk.table(
  "past_coverage",
  {
    id: id(),
    sandboxId: sandboxId(),
    gaps: jsonb().$type<Coverage>().notNull(),
    endedAt: moment().notNull(),
  },
  (table) => [index("past_coverage_history").on(table.sandboxId, table.endedAt)],
);
