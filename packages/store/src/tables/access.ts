import type { Role } from "@fencewalk/core";
import { isNull } from "drizzle-orm";
import { bigint, index, text, uniqueIndex } from "drizzle-orm/pg-core";

import { fencewalk, id, moment } from "./columns.ts";

export const tokens = fencewalk.table(
  "tokens",
  {
    id: id(),
    name: text().notNull(),
    sha256: text().notNull().unique(),
    role: text().$type<Role>().notNull(),
    createdAt: moment().notNull().defaultNow(),
    /** For a runner: the pattern of the names for which it may upload. */
    sandboxes: text(),
    expiresAt: moment(),
    lastUsedAt: moment(),
    revokedAt: moment(),
  },
  (table) => [uniqueIndex("tokens_live_name").on(table.name).where(isNull(table.revokedAt))],
);

/** Null stands for FENCEWALK_TOKEN, which is not stored. */
const tokenId = () => bigint({ mode: "number" }).references(() => tokens.id);

export const sessions = fencewalk.table(
  "sessions",
  {
    id: id(),
    hash: text().notNull().unique(),
    tokenId: tokenId(),
    expiresAt: moment().notNull(),
  },
  (table) => [index().on(table.tokenId)],
);

export const actions = fencewalk.table("actions", {
  id: id(),
  at: moment().notNull(),
  actor: text().notNull(),
  tokenId: tokenId(),
  action: text().notNull(),
  subject: text().notNull(),
  detail: text(),
});
