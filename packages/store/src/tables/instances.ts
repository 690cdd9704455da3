import type { AuditedInstance, InstanceStatus } from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { index, jsonb, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";

import { fencewalk, id, moment } from "./columns.ts";
import { sandboxId } from "./sandboxes.ts";

/** Each container or pod that a watched selector has led to. */
export const instances = fencewalk.table(
  "instances",
  {
    id: id(),
    sandboxId: sandboxId(),
    engineId: text().notNull(),
    name: text().notNull(),
    seenAt: moment().notNull(),
    endedAt: moment(),
    /** That of its last audit. */
    status: text().$type<InstanceStatus>().notNull(),
    auditId: uuid(),
    /** Only while it runs. */
    doubt: jsonb().$type<AuditedInstance["doubt"]>(),
  },
  (table) => [
    uniqueIndex("instances_identity").on(table.sandboxId, table.engineId),
    index("instances_history").on(table.sandboxId, table.id),
    index("instances_by_status").on(table.sandboxId, table.status, table.seenAt, table.id),
    // For counts and retention.
    index("instances_ends").on(table.sandboxId, table.status, table.endedAt),
    index("instances_running").on(table.sandboxId).where(sql`ended_at is null`),
  ],
);
