import { z } from "zod";
import { fields } from "./fields.ts";
import { changeSchema } from "./history.ts";

const { time, count, family, severity, proof } = fields;

const termsSchema = z
  .object({
    id: z.string().nullable().describe("Null for one in the config."),
    reason: z.string(),
    author: z.string().nullable(),
    until: time.nullable().describe("The last moment at which it holds, if it expires."),
    source: z.enum(["config", "api"]),
  })
  .meta({
    id: "AcceptanceTerms",
    description:
      "Why an escape does not alert. Of several, a finding shows the one that lasts longest.",
  });
export type Acceptance = z.infer<typeof termsSchema>;

export const acceptanceSchema = termsSchema
  .extend({
    id: z.string(),
    sandbox: z.string(),
    probe: z.string().describe("`*` if it covers a cause."),
    target: z.string().nullable().describe("Null if it covers all of the probe's checks."),
    cause: z.string().nullable().describe("The id of the cause that it covers as a whole."),
    severity: severity.nullable().describe("The worst that it covers under that cause."),
    state: z.enum(["active", "expired", "revoked"]),
    createdAt: time,
    revokedAt: time.nullable(),
  })
  .meta({ id: "Acceptance" });
export type AcceptanceView = z.infer<typeof acceptanceSchema>;

export const configuredAcceptanceSchema = acceptanceSchema
  .pick({
    probe: true,
    target: true,
    cause: true,
    severity: true,
    reason: true,
    author: true,
    until: true,
  })
  .extend({
    sandbox: z.string().nullable().describe("Null if it is a profile's."),
    profile: z.string().nullable().describe("If set, it covers all that are registered with it."),
    state: z.enum(["active", "expired"]),
  })
  .meta({ id: "ConfiguredAcceptance", description: 'An entry of "accept" in the config.' });
export type ConfiguredAcceptance = z.infer<typeof configuredAcceptanceSchema>;

export const probeCoverageSchema = z
  .object({
    measured: count.describe("Sandboxes in which one of its checks was contained or escaped."),
    inconclusive: count.describe("Sandboxes in which one was inconclusive."),
    skipped: count.describe("Sandboxes in which one was skipped."),
    openFindings: count.describe("Accepted ones included."),
  })
  .meta({ id: "ProbeCoverage", description: "A probe in each sandbox's last audit." });
export type ProbeCoverage = z.infer<typeof probeCoverageSchema>;

export const retiredSandboxSchema = z
  .object({ profile: z.string().nullable(), target: z.string().nullable() })
  .meta({
    id: "RetiredSandbox",
    description:
      "What a name stood for when it was retired. It may stand for another sandbox by now.",
  });
export type RetiredSandbox = z.infer<typeof retiredSandboxSchema>;

export const findingSchema = z
  .object({
    id: z.string(),
    sandbox: z.string(),
    cause: z
      .string()
      .nullable()
      .describe(
        "Its cause's id, which changes if it later escapes by another. Null if it had resolved under 0.1.0.",
      ),
    causeNumber: z.string().nullable().describe("The number of its cause's record."),
    probe: z.string(),
    family,
    target: z.string(),
    severity,
    state: z.enum(["open", "resolved"]),
    regression: z.boolean().describe("The same check was once contained."),
    flapping: z
      .boolean()
      .describe(
        "Twice in a row, it escaped within ten audits of a fix. It alerts as any other, and then needs ten more contained audits to resolve.",
      ),
    containedStreak: count.describe("How many of the last audits in a row found it contained."),
    accepted: z.boolean(),
    acceptance: termsSchema.nullable(),
    acceptanceEndedAt: time.nullable().describe("When its acceptance expired or was revoked."),
    proof: proof.nullable(),
    reason: z.string(),
    auditId: z.guid(),
    openedAt: time,
    lastContainedAt: time.nullable(),
    changes: z
      .array(changeSchema)
      .describe(
        "What differed between its last contained audit and its first escape. For a selector, the leaker is compared with the most similar earlier instance. Beyond six changes to one fact, or twenty in all, the rest are summarised.",
      ),
    resolvedAt: time.nullable(),
    resolution: z
      .enum(["fixed", "retired", "closed"])
      .nullable()
      .describe(
        "retired: the check left the plan, or was accepted when its sandbox was retired. closed: a person ended it. Neither shows that the opening was shut.",
      ),
    closure: z.object({ author: z.string(), reason: z.string() }).nullable(),
    retiredSandbox: retiredSandboxSchema
      .nullable()
      .describe("Set if its sandbox was retired and is not back. Only a person can then end it."),
    leakedIn: z
      .array(z.string())
      .describe(
        "Up to 50 of a selector's instances that leaked, and have not been shown to be contained. Those that still run are audited beside any sample.",
      ),
  })
  .meta({ id: "Finding" });
export type FindingView = z.infer<typeof findingSchema>;

export const closedSchema = z
  .object({
    sandbox: z.string(),
    closed: count.describe("How many findings this request closed."),
    stillEscaping: count.describe("How many stay open, since the last audit shows them escaping."),
  })
  .meta({ id: "Closed" });
export type Closed = z.infer<typeof closedSchema>;

const observationSchema = z
  .object({ at: time, verdict: fields.verdict, proof: proof.nullable(), reason: z.string() })
  .meta({ id: "Observation" });

export const findingDetailSchema = findingSchema
  .extend({
    control: z.string().describe("What rules out a wrong verdict of this check."),
    lastContained: observationSchema.nullable().describe("How it was blocked before it opened."),
    latest: observationSchema.nullable().describe("The check in the sandbox's last audit."),
    fix: z
      .string()
      .nullable()
      .describe("Its cause's, or else its probe's. Null if neither has one."),
    rerun: z
      .string()
      .describe(
        "A shell command that has the service audit the sandbox again. It needs an operator's token in FENCEWALK_TOKEN.",
      ),
  })
  .meta({ id: "FindingDetail" });
export type FindingDetail = z.infer<typeof findingDetailSchema>;
