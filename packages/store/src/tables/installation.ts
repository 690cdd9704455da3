import { bigint, boolean, text, uuid } from "drizzle-orm/pg-core";

import { fencewalk, moment } from "./columns.ts";

/** One row. Its id keeps installations that share a Redis out of each other's queues. */
export const installation = fencewalk.table("installation", {
  only: boolean().primaryKey().default(true),
  id: uuid().notNull().defaultRandom(),
  /** Of the config that the sandboxes were last brought in line with. */
  configHash: text(),
  /** When it was made, or upgraded from 0.1.0. Retired sandboxes are kept as if retired no earlier. */
  retentionFrom: moment().notNull().defaultNow(),
  /** Of the sandboxes that retention has deleted, so that the count of all audits never falls. */
  deletedAudits: bigint({ mode: "number" }).notNull().default(0),
});
