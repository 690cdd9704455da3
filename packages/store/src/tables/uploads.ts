import { index, primaryKey, text, uuid } from "drizzle-orm/pg-core";

import { fencewalk, moment } from "./columns.ts";

/** The ids of the uploads that were taken. They outlast pruned audits, and so go by the sandbox's name. */
export const uploadReceipts = fencewalk.table(
  "upload_receipts",
  {
    id: uuid().notNull(),
    sandbox: text().notNull(),
    /** By then, a repeat would be refused for its age. */
    keptUntil: moment().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.id, table.sandbox] }),
    index("upload_receipts_age").on(table.keptUntil),
  ],
);
