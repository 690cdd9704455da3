import { z } from "zod";
import { auditCauseSchema } from "./causes.ts";
import { discoveredSchema } from "./discovered.ts";
import { fields } from "./fields.ts";
import { coverageFields, gapSchema } from "./gaps.ts";

const { time, count, family, severity, verdict, status, proof, vantage } = fields;

const subjectSchema = z
  .object({
    witness: z.string(),
    protocol: z.string(),
    port: z.int(),
    address: z.string(),
    path: z.string(),
    cache: z.string(),
    provider: z.string(),
    peer: z.string(),
  })
  .partial();

const routeSchema = z.object({
  by: z.enum(["network", "proxy", "cache", "path"]),
  via: z
    .string()
    .optional()
    .describe("Where the proxy is named, the cache's name, or the path inside the sandbox."),
  from: z.string().optional().describe("The address from which a witness heard the token."),
});

const resultSchema = z
  .object({
    probe: z.string(),
    target: z.string(),
    family,
    severity,
    verdict,
    proof: proof.nullable().describe("Null unless the verdict is conclusive."),
    accepted: z.boolean(),
    reason: z.string().describe("It may quote the sandbox."),
    code: z.string().optional().describe("What the reason says, as one word for programs."),
    subject: subjectSchema.optional().describe("The target in parts. It may quote the sandbox."),
    route: routeSchema
      .optional()
      .describe("The way that an escape took. It may quote the sandbox."),
    needs: z.string().optional().describe("What a check with nothing to aim at lacks."),
    applies: z.literal(false).optional().describe("Skipped, as the sandbox has no such thing."),
    gap: gapSchema
      .optional()
      .describe(
        "For a skipped check that applies. One that 0.1.0 recorded has neither this nor `applies`.",
      ),
    cause: z.string().optional().describe("For an escape, the id of one of the audit's causes."),
    otherCauses: z.array(z.string()).optional().describe("Those by which it also got out."),
    instance: z.string().optional(),
  })
  .meta({ id: "Result" });

export const auditSummarySchema = z
  .object({
    id: z.guid(),
    sandbox: z.string(),
    state: z.enum(["queued", "running", "done"]),
    trigger: z
      .enum(["schedule", "request", "start", "upload", "late"])
      .describe(
        "start: an instance of a watched selector started. late: it holds only escapes that were recorded after their audit.",
      ),
    status: status.nullable().describe("Null until the audit is done."),
    hasAcceptedEscape: z.boolean().describe("A check escaped, and was accepted at the time."),
    isIdle: z
      .literal(true)
      .optional()
      .describe("Its watched selector had no instance. It is inconclusive, and has no results."),
    startedAt: time.nullable(),
    durationMs: count.nullable(),
    policyHash: z.string().nullable(),
    runtime: z.string().nullable().describe("The scout that ran, if one did."),
  })
  .meta({ id: "AuditSummary" });
export type AuditSummary = z.infer<typeof auditSummarySchema>;

export const auditSchema = auditSummarySchema
  .extend({
    omittedFamilies: z.array(family).describe("Those that the config leaves out."),
    unwitnessed: z.array(vantage).describe("The vantages with no witness."),
    isOffline: z.literal(true).optional().describe("It has no route, proxy or cache."),
    otherGaps: z.array(gapSchema).optional().describe("Those that no skipped check stands for."),
    selection: z
      .object({ matched: count, audited: count, escaped: count })
      .optional()
      .describe("For a selector: how many instances ran, were audited, and escaped."),
    warnings: z.array(z.string()),
    ...coverageFields,
    causes: z.array(auditCauseSchema).describe("Worst first."),
    results: z.array(resultSchema),
    discovered: discoveredSchema
      .optional()
      .describe("Kept until an audit discovers something else. It may quote the sandbox."),
  })
  .meta({ id: "Audit" });
export type AuditView = z.infer<typeof auditSchema>;

const fixPartsSchema = z.object({
  general: z.string().describe("Empty if all the advice is for particular tools."),
  byTool: z.array(z.object({ tool: z.string(), steps: z.string() })),
});
export type FixParts = z.infer<typeof fixPartsSchema>;

export const probeSchema = z
  .object({
    id: z.string(),
    family,
    title: z.string(),
    severity,
    tries: z.string(),
    matters: z.string(),
    fix: z.string(),
    fixParts: fixPartsSchema
      .optional()
      .describe("The same advice, if some of it is for particular tools."),
    references: z.array(z.string()),
    attack: z.string().nullable().describe("A MITRE ATT&CK technique."),
  })
  .meta({ id: "Probe" });
export type ProbeView = z.infer<typeof probeSchema>;
