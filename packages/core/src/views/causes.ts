import { z } from "zod";
import { fields } from "./fields.ts";
import { retiredSandboxSchema } from "./findings.ts";
import { changeSchema } from "./history.ts";

const { time, count, severity } = fields;

export const auditCauseSchema = z
  .object({
    id: z.string().describe("The same in every audit, such as network or mount:/workspace."),
    summary: z.string().describe("It may quote the sandbox."),
    severity: severity.describe("Of its worst escape, leaving out accepted ones unless all are."),
    fix: z
      .string()
      .describe(
        "For this sandbox, one step to a line. A line that starts with four spaces is to be copied as it stands. It may quote the sandbox.",
      ),
  })
  .meta({ id: "AuditCause", description: "One thing that is wrong with a sandbox." });

export const causeSchema = auditCauseSchema
  .extend({
    number: z.string().describe("Of this record. A cause that comes back gets a new one."),
    sandbox: z.string(),
    state: z.enum(["open", "resolved"]).describe("It resolves when all its findings have."),
    accepted: z.boolean().describe("All its open findings are accepted, or were when it resolved."),
    regression: z.boolean().describe("One of its findings is a regression."),
    findings: count.describe("Resolved ones included."),
    openFindings: count,
    probes: z.array(z.string()).describe("Of its open findings or, once it is resolved, of all."),
    openedAt: time,
    resolvedAt: time.nullable(),
    resolution: z
      .enum(["fixed", "retired", "closed", "regrouped"])
      .nullable()
      .describe(
        "fixed only if all its findings were. regrouped: its last open findings went to other causes.",
      ),
    retiredSandbox: retiredSandboxSchema.nullable().describe("As its findings have it."),
    changes: z.array(changeSchema).describe("What changed before its first finding opened."),
  })
  .meta({
    id: "Cause",
    description: "A cause in one sandbox, from its first finding to its last.",
  });
export type CauseView = z.infer<typeof causeSchema>;
