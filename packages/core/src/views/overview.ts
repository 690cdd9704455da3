import { z } from "zod";
import { causeSchema } from "./causes.ts";
import { fields } from "./fields.ts";
import { findingSchema } from "./findings.ts";
import { missedInstancesSchema } from "./instances.ts";
import { sandboxStatusSchema } from "./sandboxes.ts";

const { time, count, severity } = fields;

const gapSchema = z
  .object({
    gap: z.string().describe('Such as "no witness at internet".'),
    fix: z.string().optional().describe("The line that closes it, if it is the same for all."),
    sandboxes: count,
    examples: z.array(z.string()).describe("The names of the first few."),
  })
  .meta({ id: "CoverageGap" });
export type CoverageGap = z.infer<typeof gapSchema>;

export const overviewSchema = z
  .object({
    asOf: time.describe("The service's clock."),
    sandboxes: z.object({
      total: count,
      byStatus: z.record(sandboxStatusSchema, count),
      byState: z
        .record(fields.currentState, count)
        .describe("The total leaves out those whose state is retired."),
      stale: count.describe("This includes escaped ones that are overdue."),
      overdue: count.describe("Those that are stale, and not paused."),
      blind: count,
      paused: count,
      oldestAuditAt: time
        .nullable()
        .describe(
          "The oldest of the sandboxes' last audits, but for those that are known to be idle.",
        ),
      newestAuditAt: time.nullable(),
    }),
    causes: z.object({
      open: count.describe("Accepted ones are counted apart."),
      accepted: count,
      worst: causeSchema.nullable().describe("The newest of the most severe that are open."),
    }),
    findings: z.object({
      open: count.describe("Accepted ones are counted apart, here and below."),
      accepted: count,
      sandboxes: count.describe("How many have an open finding."),
      bySeverity: z.record(severity, count),
      oldestOpenedAt: time.nullable(),
      worst: findingSchema.nullable().describe("The newest of the most severe."),
    }),
    gaps: z.array(gapSchema).describe("What is not covered, the most widespread first."),
    missedInstances: z
      .array(missedInstancesSchema)
      .describe(
        "The watched sandboxes with instances of the last 24 hours that have no verdict, the most first.",
      ),
    parkedDeliveries: count.describe("Alerts that were given up, and wait for a replay."),
  })
  .meta({ id: "Overview" });
export type OverviewView = z.infer<typeof overviewSchema>;
