import { z } from "zod";
import { INSTANCE_STATUSES } from "../instances.ts";
import { fields } from "./fields.ts";

const { time, count } = fields;

const statusSchema = z
  .enum(INSTANCE_STATUSES)
  .describe("That of its last audit. pending awaits its first, and unmeasured ended before it.");

export const instanceSchema = z
  .object({
    id: z.string().describe("Fencewalk's own, since a name may be used again."),
    name: z.string().describe("As its engine gave it."),
    status: statusSchema,
    seenAt: time,
    endedAt: time.nullable().describe("Null while it runs."),
    auditId: z.guid().nullable().describe("Null if it has no audit, or that has been pruned."),
  })
  .meta({
    id: "Instance",
    description:
      "A container or pod of a watched selector. It is deleted once it has been ended for the retention period and at least a day, unless it escaped or is the newest.",
  });
export type InstanceView = z.infer<typeof instanceSchema>;

export const instanceCountsSchema = z
  .object({
    running: count,
    lastDay: z.record(statusSchema, count).describe("Those that ran in the last 24 hours."),
  })
  .meta({ id: "InstanceCounts" });
export type InstanceCounts = z.infer<typeof instanceCountsSchema>;

export const missedInstancesSchema = z
  .object({ sandbox: z.string(), unmeasured: count, inconclusive: count })
  .meta({ id: "MissedInstances" });
export type MissedInstances = z.infer<typeof missedInstancesSchema>;
