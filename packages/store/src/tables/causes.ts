import type { CauseView, RetiredSandbox, Severity } from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { boolean, index, integer, jsonb, text, uniqueIndex } from "drizzle-orm/pg-core";

import { fencewalk, id, moment } from "./columns.ts";
import { sandboxId } from "./sandboxes.ts";

/** All from `severity` on is worked out from the findings, by `settleCauses`. */
export const causes = fencewalk.table(
  "causes",
  {
    number: id(),
    sandboxId: sandboxId(),
    id: text().notNull(),
    /** Empty, like `fix`, while it is named by a probe, since no audit has told its findings' cause. */
    summary: text().notNull().default(""),
    fix: text().notNull().default(""),
    /** That of its findings. */
    retiredSandbox: jsonb().$type<RetiredSandbox>(),
    severity: text().$type<Severity>().notNull(),
    accepted: boolean().notNull().default(false),
    regression: boolean().notNull().default(false),
    findings: integer().notNull().default(0),
    openFindings: integer().notNull().default(0),
    probes: jsonb().$type<string[]>().notNull().default([]),
    /** What a search looks through, so that it need not read the findings. */
    searchText: text().notNull().default(""),
    openedAt: moment().notNull(),
    resolvedAt: moment(),
    resolution: text().$type<NonNullable<CauseView["resolution"]>>(),
  },
  (table) => [
    uniqueIndex("causes_open")
      .on(table.sandboxId, table.id, sql`coalesce(retired_sandbox, 'null')`)
      .where(sql`resolved_at is null`),
    index("causes_sandbox").on(table.sandboxId, table.number),
    index("causes_severity").on(table.severity, table.number),
    index("causes_worst").on(table.severity, table.number).where(sql`resolved_at is null`),
  ],
);
