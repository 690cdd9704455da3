import { z } from "zod";
import { discoveredSchema } from "./discovered.ts";
import { fields } from "./fields.ts";
import { coverageFields } from "./gaps.ts";
import { instanceCountsSchema } from "./instances.ts";

const { time, count, family, verdict, currentState } = fields;

export const sandboxStatusSchema = z
  .enum(["escaped", "inconclusive", "stale", "unaudited", "contained", "idle"])
  .describe(
    "stale stands in for a status that is overdue, unless that status is escaped. idle is a watched selector with no instance, which reads escaped while a finding is open and not accepted.",
  );
export type SandboxStatus = z.infer<typeof sandboxStatusSchema>;

export const sandboxSchema = z
  .object({
    name: z.string(),
    status: sandboxStatusSchema,
    state: currentState.describe(
      "What the dashboard shows: the first that holds of escaped, open, retired, paused, unaudited, stale, inconclusive, blind, accepted, idle and contained.",
    ),
    familyStates: z
      .record(family, currentState)
      .describe("The same for each family, or skipped where none of its checks was tried."),
    stale: z.boolean(),
    blind: z.boolean().describe("Fencewalk cannot measure it."),
    blindSince: time.nullable(),
    blindReason: z.string().nullable(),
    paused: z.boolean().describe("Its schedule is suspended, and nextAuditAt is null."),
    watched: z.boolean().describe("Each instance of its selector is audited as it starts."),
    idleSince: time
      .nullable()
      .describe(
        "Null unless it is watched, and has no instance. `families` and `lastAuditId` then stay those of the last audit that found one.",
      ),
    instances: instanceCountsSchema
      .optional()
      .describe("For one that is watched. Only getSandbox gives it."),
    schedule: z.string().describe("Empty if it is uploaded with none."),
    timezone: z.string(),
    lastAuditAt: time.nullable(),
    lastAuditId: z.guid().nullable(),
    nextAuditAt: time
      .nullable()
      .describe("Null if it is paused or retired, has no schedule, or no profile allows it."),
    families: z.partialRecord(family, verdict).describe("As the last audit found them."),
    acceptedFamilies: z.array(family).describe("Those with an open finding that is accepted."),
    ...coverageFields,
    source: z
      .enum(["config", "api", "upload"])
      .describe("The API cannot retire one from the config, nor audit an uploaded one."),
    profile: z.string().nullable().describe("Null unless the API registered it, like target."),
    target: z.string().nullable(),
    retiredAt: time.nullable().describe("Its state is retired once it has no open finding."),
    discovered: discoveredSchema
      .optional()
      .describe(
        "By the last audit that could enter it. Only getSandbox gives it. It may quote the sandbox.",
      ),
    discoveredAt: time.optional().describe("When that audit was."),
    firstAuditId: z
      .guid()
      .optional()
      .describe("Only in the answer to a registration: the audit that it has queued."),
  })
  .meta({ id: "Sandbox" });
export type SandboxView = z.infer<typeof sandboxSchema>;

export const profileSchema = z
  .object({
    name: z.string(),
    targets: z
      .array(z.string())
      .describe("What may be registered. `*` stands for a part of a name."),
    driver: z.string().describe("The driver's type."),
    schedule: z.string(),
    sandboxes: count.describe("How many are registered with it."),
  })
  .meta({ id: "Profile" });
export type ProfileView = z.infer<typeof profileSchema>;
