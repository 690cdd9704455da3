import type { DeliveryView, EventType } from "@fencewalk/core";
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  index,
  integer,
  jsonb,
  text,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";

import { fencewalk, id, moment } from "./columns.ts";
import { sandboxId } from "./sandboxes.ts";

/** The outbox. */
export const deliveries = fencewalk.table(
  "deliveries",
  {
    id: id(),
    webhookId: uuid().notNull().defaultRandom(),
    sandboxId: sandboxId(),
    auditId: uuid(),
    type: text().$type<EventType>().notNull(),
    /** The alert's name in the config. Its URL and secret are never stored. */
    destination: text().notNull(),
    /** Text, so that each retry sends the same bytes. */
    body: text().notNull(),
    state: text().$type<DeliveryView["state"]>().notNull().default("pending"),
    attempts: integer().notNull().default(0),
    lastOutcome: text(),
    /** When the first try began that failed, unless one has succeeded since. */
    failingSince: moment(),
    /** A try is under way, and `nextAttemptAt` is the end of its lease. */
    isSending: boolean().notNull().default(false),
    createdAt: moment().notNull(),
    /** When the newest alert joined the line behind it. Retries slow down from then. */
    backoffFrom: moment().notNull(),
    nextAttemptAt: moment(),
    deliveredAt: moment(),
    replays: integer().notNull().default(0),
    /** What it is about, sorted. Alerts of several sandboxes are grouped by these. */
    topics: jsonb().$type<string[]>().notNull().default([]),
    /** The PagerDuty incident that an opening started or joined. */
    incident: uuid(),
  },
  (table) => [
    index("deliveries_pending")
      .on(table.destination, table.sandboxId, table.id)
      .where(sql`state = 'pending'`),
    index("deliveries_parked").on(table.destination, table.id).where(sql`state = 'parked'`),
    index("deliveries_recent").on(table.destination, table.createdAt),
    index("deliveries_sandbox").on(table.sandboxId),
    index("deliveries_incident").on(table.incident).where(sql`incident is not null`),
    uniqueIndex("deliveries_webhook_id").on(table.webhookId),
  ],
);

const deliveryId = () => bigint({ mode: "number" }).references(() => deliveries.id);

/** That a destination was told of a finding or of blindness, and so is owed word of its end. */
export const notices = fencewalk.table(
  "notices",
  {
    id: id(),
    sandboxId: sandboxId(),
    /** Null for what 0.1.0 had announced. That is noted for the destinations at the upgrade. */
    destination: text(),
    /** A finding's id, or `blindness`. */
    subject: text().notNull(),
    /** `lapsed`: the present receiver never got the opening. */
    standing: text().$type<"told" | "accepted" | "lapsed">().notNull().default("told"),
    /** Null if it was noted without an alert. */
    openedBy: deliveryId(),
    closedBy: deliveryId(),
  },
  (table) => [
    index("notices_sandbox").on(table.sandboxId, table.closedBy),
    index("notices_opened_by").on(table.openedBy),
    index("notices_closed_by").on(table.closedBy),
  ],
);

/** What all workers must know of a destination. Its row is the lock on taking its deliveries. */
export const destinations = fencewalk.table("destinations", {
  name: text().primaryKey(),
  /** Nothing is sent before then: it has a rate limit, or asked for a pause. */
  quietUntil: moment(),
  disabledAt: moment(),
  /** How its last try failed, or null if that succeeded. */
  lastError: text(),
  /** Tells one receiver from another, and reveals nothing of its address. Empty until a worker gives it. */
  addressMark: text().notNull().default(""),
});
