import { date, integer } from "drizzle-orm/pg-core";

import { fencewalk, moment } from "./columns.ts";
import { sandboxId } from "./sandboxes.ts";

/** How far each sandbox's audits are pruned. Apart from its row, so pruning holds up no audit. */
export const prunings = fencewalk.table("prunings", {
  sandboxId: sandboxId().primaryKey(),
  /** The audits up to this one have been judged, and those that are left stay. */
  throughSequence: integer().notNull(),
  /** The latest of their slots. No audit is made for it, or for an earlier one. */
  throughSlot: moment().notNull(),
});

/** A tally of the sandboxes that retention deleted, so that a report can say what it lacks. */
export const deletedSandboxes = fencewalk.table("deleted_sandboxes", {
  /** In UTC. A row to a day keeps it small, however many jobs come and go. */
  retiredOn: date().primaryKey(),
  count: integer().notNull(),
  firstAuditAt: moment().notNull(),
  lastRetiredAt: moment().notNull(),
});
