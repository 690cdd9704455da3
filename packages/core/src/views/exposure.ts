import { z } from "zod";
import { causeSchema } from "./causes.ts";
import { fields, pageSchema } from "./fields.ts";
import { acceptanceSchema } from "./findings.ts";
import { gapSchema } from "./gaps.ts";

const { time, count } = fields;

const exposureCauseSchema = causeSchema
  .pick({
    id: true,
    summary: true,
    severity: true,
    accepted: true,
    openedAt: true,
    resolvedAt: true,
    resolution: true,
    changes: true,
  })
  .extend({
    number: z.string().nullable().describe("Null for a finding that had resolved under 0.1.0."),
    closedAfterMs: count.nullable().describe("From its opening to its end. Null if it is open."),
  })
  .meta({ id: "ExposureCause", description: "A cause that was open in a period, as it is now." });
export type ExposureCause = z.infer<typeof exposureCauseSchema>;

const acceptedRiskSchema = acceptanceSchema
  .pick({ author: true, until: true, source: true, revokedAt: true })
  .extend({
    reason: z.string().nullable().describe("Null if its entry has since left the config."),
    causes: z.array(z.string()).describe("The ids of those whose findings it excused."),
    probes: z.array(z.string()).describe("Of those findings."),
    from: time.describe("When it first excused one in the period."),
    to: time.describe("When it last did."),
  })
  .meta({ id: "ExposureRisk", description: "An acceptance that excused a finding in a period." });
export type ExposureRisk = z.infer<typeof acceptedRiskSchema>;

const exposureGapSchema = z
  .object(gapSchema.shape)
  .extend({ throughout: z.boolean().describe("It was never covered in the period.") })
  .meta({ id: "ExposureGap" });
export type ExposureGap = z.infer<typeof exposureGapSchema>;

export const exposureSchema = z
  .object({
    sandbox: z.string(),
    retiredAt: time.nullable(),
    containedMs: count.describe("A fresh audit had found it contained, and no finding was open."),
    openMs: count.describe("It escaped, or the fix of a finding was not yet confirmed."),
    acceptedMs: count.describe("Every open finding was accepted, and all else was contained."),
    unmeasuredMs: count.describe("All the rest of the period."),
    unmeasured: z
      .object({
        findingOpenMs: count.describe("A finding was open and not accepted."),
        inconclusiveMs: count.describe("Its last audit was inconclusive."),
        absentMs: count.describe("Before its first audit, or after its retirement."),
        gapMs: count.describe("It had no fresh audit, being stale, blind, paused or idle."),
      })
      .describe("The parts of unmeasuredMs. A moment counts towards the first that applies."),
    causes: z.array(exposureCauseSchema).describe("Oldest first."),
    acceptedRisks: z.array(acceptedRiskSchema),
    gaps: z.array(exposureGapSchema).describe("What applied to it, and was not tried."),
  })
  .meta({ id: "Exposure", description: "A sandbox in a period. Its four times add up to that." });
export type ExposureView = z.infer<typeof exposureSchema>;

export const exposurePageSchema = pageSchema(exposureSchema).extend({
  from: time,
  to: time,
  deletedSandboxes: count.describe(
    "At most this many sandboxes of the period are missing, since retention deleted them after their retirement. None had a finding.",
  ),
});
export type ExposurePage = z.infer<typeof exposurePageSchema>;
