import { z } from "zod";
import { fields } from "./fields.ts";

const { time, count } = fields;

export const eventTypeSchema = z.enum([
  "findings.opened",
  "findings.resolved",
  "findings.accepted",
  "sandbox.blind",
  "sandbox.restored",
]);
export type EventType = z.infer<typeof eventTypeSchema>;

export const deliverySchema = z
  .object({
    id: z.guid().describe("Also the webhook-id header."),
    type: eventTypeSchema,
    sandbox: z.string(),
    auditId: z.guid().nullable(),
    destination: z.string(),
    findingIds: z.array(z.string()).describe("The findings that it tells of."),
    state: z
      .enum(["pending", "delivered", "parked", "dropped"])
      .describe(
        "`parked`: it is kept, but not tried until a replay. `dropped`: its destination left the config, or refused three replays of it while taking others, and it tells of nothing that is still open.",
      ),
    attempts: count.describe("Since it was made, or last replayed."),
    replays: count,
    lastOutcome: z.string().nullable(),
    createdAt: time,
    deliveredAt: time.nullable(),
    nextAttemptAt: time.nullable(),
    waitsFor: z
      .enum(["answer", "earlier-alert", "receiver", "retry", "turn"])
      .nullable()
      .describe("While it is pending. receiver: that has asked for a pause, with Retry-After."),
  })
  .meta({ id: "Delivery" });
export type DeliveryView = z.infer<typeof deliverySchema>;

export const destinationSchema = z
  .object({
    name: z.string(),
    type: z.enum(["webhook", "slack", "pagerduty"]),
    state: z
      .enum(["active", "failing", "disabled"])
      .describe("disabled: it answered 410, and its alerts are parked until one is replayed."),
    disabledAt: time.nullable(),
    failingSince: time.nullable().describe("The first failed try of an alert that it still lacks."),
    lastError: z
      .string()
      .nullable()
      .describe("It may quote 200 characters of the receiver's answer, without URLs or secrets."),
    pending: count,
    parked: count,
  })
  .meta({ id: "Destination" });
export type DestinationView = z.infer<typeof destinationSchema>;
