import type { ProcessView } from "@fencewalk/core";
import { boolean, integer, jsonb, text, uuid } from "drizzle-orm/pg-core";

import { fencewalk, moment } from "./columns.ts";

/** A witness, as one worker found it. */
export interface WitnessReport {
  name: string;
  /** Null if it was up. */
  trouble: string | null;
  checkedAt: string;
}

/** A row for each role of each running process. It is no part of the record. */
export const processes = fencewalk.table("processes", {
  id: uuid().primaryKey(),
  role: text().$type<ProcessView["role"]>().notNull(),
  host: text().notNull(),
  pid: integer().notNull(),
  version: text().notNull(),
  startedAt: moment().notNull(),
  seenAt: moment().notNull(),
  configHash: text().notNull(),
  /** How far its machine's clock is ahead of the database's. */
  clockAheadS: integer().notNull(),
  reachesQueue: boolean().notNull(),
  pools: jsonb().$type<string[]>().notNull(),
  concurrency: integer(),
  witnesses: jsonb().$type<WitnessReport[]>().notNull(),
});

/** Every config that was adopted, so that an old file is known for one. */
export const configs = fencewalk.table("configs", {
  hash: text().primaryKey(),
  adoptedAt: moment().notNull(),
  /** The host of the process that did. */
  adoptedBy: text().notNull(),
  /** How many sandboxes that retired. */
  retired: integer().notNull(),
});
