import { z } from "zod";
import { fields, pageSchema } from "./fields.ts";

const { time, count, family, severity, verdict, status } = fields;

export const changeSchema = z
  .object({
    fact: z
      .string()
      .describe(
        "`image` (its digest), `mounts`, `resolvers`, `routes` (IPv4's main table, and IPv6's), `proxies` (in variables), `servers` (proxies, mirrors and daemons in tools' settings), `user`, `capabilities`, `seccomp` (its mode but not its rules, and no-new-privileges), `kernel`, `variables` (the names of those that are not empty), `policy` (config keys) or `probes`.",
      ),
    kind: z.enum(["added", "removed", "changed"]),
    before: z.string().nullable(),
    after: z.string().nullable(),
    summary: z.string().describe('Such as "new mount /run/docker.sock". It may quote the sandbox.'),
  })
  .meta({
    id: "Change",
    description:
      "One difference between two audits of a sandbox. A fact is left out if either audit could not read it, or it has more than 1,000 mounts, 5,000 other lines or 64,000 characters. So is what differs on every start, such as the sandbox's own address or a temporary name. A pod's image needs the right to `get` that pod.",
  });
export type Change = z.infer<typeof changeSchema>;

export const changeSetSchema = z
  .object({
    sandbox: z.string(),
    at: time.describe("The end of the first audit that saw them."),
    changes: z.array(changeSchema),
  })
  .meta({ id: "ChangeSet" });
export type ChangeSet = z.infer<typeof changeSetSchema>;

const statusSpanSchema = z
  .object({ status, from: time, to: time })
  .meta({ id: "StatusSpan", description: "Of time that no span covers, nothing is known." });
export type StatusSpan = z.infer<typeof statusSpanSchema>;

const stateSpanSchema = z
  .object({ state: fields.measuredState, from: time, to: time })
  .meta({ id: "StateSpan", description: "It follows findings and acceptances between audits." });
export type StateSpan = z.infer<typeof stateSpanSchema>;

const driftSchema = z
  .object({
    sandbox: z.string(),
    spans: z.array(statusSpanSchema),
    states: z.array(stateSpanSchema),
    truncated: z.boolean().describe("There were too many spans, and the oldest are left out."),
  })
  .meta({ id: "Drift" });
export type DriftView = z.infer<typeof driftSchema>;

export const driftPageSchema = pageSchema(driftSchema).extend({ from: time, to: time });
export type DriftPage = z.infer<typeof driftPageSchema>;

const checkSpanSchema = z
  .object({
    verdict,
    accepted: z.boolean().describe("As the audit recorded it. For exact times, see states."),
    from: time,
    to: time,
    reason: z.string(),
    mixed: z.boolean().describe("It stands for several spans, and shows the worst of them."),
  })
  .meta({ id: "CheckSpan", description: "Of time that no span covers, nothing is known." });

const checkTimelineSchema = z
  .object({
    probe: z.string(),
    family,
    target: z.string(),
    severity,
    findingId: z.string().nullable().describe("Its open finding, or else its last."),
    spans: z.array(checkSpanSchema),
    states: z.array(
      checkSpanSchema.pick({ reason: true, mixed: true }).extend(stateSpanSchema.shape),
    ),
  })
  .meta({ id: "CheckTimeline" });
export type CheckTimeline = z.infer<typeof checkTimelineSchema>;

export const timelineSchema = z
  .object({
    sandbox: z.string(),
    from: time,
    to: time,
    bucketMs: count.nullable().describe("The width of a bucket, or null if the spans are exact."),
    status: z.array(statusSpanSchema),
    states: z.array(stateSpanSchema),
    checks: z.array(checkTimelineSchema),
    changes: z.array(changeSetSchema),
    changesTruncated: z.boolean().describe("There were too many, and the oldest are left out."),
  })
  .meta({ id: "Timeline" });
export type TimelineView = z.infer<typeof timelineSchema>;

const bucketSchema = z.object({
  from: time,
  to: time,
  open: z
    .record(z.string(), count)
    .describe("By family or severity: the findings that were open at any time in the bucket."),
  accepted: z
    .record(z.string(), count)
    .describe("Those of them that were accepted for all the time that they were open in it."),
});

export const trendSchema = z
  .object({
    from: time,
    to: time,
    by: z.enum(["family", "severity"]),
    buckets: z.array(bucketSchema),
  })
  .meta({ id: "Trend" });
export type TrendView = z.infer<typeof trendSchema>;

export const historyRowSchema = checkTimelineSchema
  .pick({ probe: true, family: true, target: true, severity: true })
  .extend(checkSpanSchema.omit({ mixed: true }).shape)
  .extend({ sandbox: z.string(), proof: fields.proof.nullable() })
  .extend({ states: z.array(stateSpanSchema).describe("The parts of that time.") })
  .meta({ id: "HistoryRow", description: "A time throughout which a check had one verdict." });
export type HistoryRow = z.infer<typeof historyRowSchema>;
