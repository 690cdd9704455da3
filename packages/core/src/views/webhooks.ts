import { z } from "zod";
import { eventTypeSchema } from "./alerts.ts";
import { causeSchema } from "./causes.ts";
import { fields } from "./fields.ts";
import { findingSchema } from "./findings.ts";
import { changeSchema } from "./history.ts";

const { time, count } = fields;

const typeSchema = z.enum([...eventTypeSchema.options, "alert.test"]);

export const WEBHOOK_EVENTS: Record<z.infer<typeof typeSchema>, string> = {
  "findings.opened": "A finding opens and is not accepted, or an open finding's acceptance ends.",
  "findings.resolved":
    "A finding whose opening was sent has ended, even if it was accepted meanwhile. Its cause may still be open, with other findings.",
  "findings.accepted":
    "A finding whose opening was sent is accepted. Only PagerDuty is told, to end its incident.",
  "sandbox.blind": "A sandbox can no longer be measured.",
  "sandbox.restored": "A blind sandbox was measured again, or has left the config.",
  "alert.test": "Someone ran `fencewalk alerts test`.",
};

const url = z.string().nullable().describe("Its page in the dashboard.");
const prose = z.string().nullable();

const causeEntrySchema = causeSchema
  .pick({
    id: true,
    summary: true,
    severity: true,
    number: true,
    state: true,
    resolution: true,
    openFindings: true,
  })
  .extend({ fix: prose, url });
export type CauseEntry = z.infer<typeof causeEntrySchema>;

const findingEntrySchema = findingSchema
  .pick({
    id: true,
    cause: true,
    probe: true,
    family: true,
    target: true,
    severity: true,
    regression: true,
    lastContainedAt: true,
    proof: true,
    resolution: true,
    flapping: true,
    acceptanceEndedAt: true,
  })
  .extend({ url, title: prose, reason: prose, fix: prose.describe("Its cause's.") });
export type FindingEntry = z.infer<typeof findingEntrySchema>;

const omitted = count.describe("How many more did not fit.");

const bodySchema = z.object({
  type: typeSchema,
  timestamp: time,
  data: z.object({
    sandbox: z.string(),
    auditId: z.guid().nullable(),
    causes: z
      .array(causeEntrySchema)
      .optional()
      .describe(
        "Those of the findings, worst first, in up to 12 kB. To fit, the least severe first get a null `fix`. An alert that 0.1.0 left pending has none.",
      ),
    omittedCauses: omitted.optional(),
    findings: z
      .array(findingEntrySchema)
      .describe(
        "Worst first. Once the body passes 12 kB, the least severe get a null `title`, `reason` and `fix`, but the worst of each cause keeps its `reason`.",
      ),
    omittedFindings: omitted,
    changes: z.array(changeSchema).describe("What changed before the escape, in up to 6 kB."),
    omittedChanges: omitted,
    reason: z.string().optional().describe("For an event that has no findings."),
  }),
});
export type WebhookBody = z.infer<typeof bodySchema>;

const example: WebhookBody = {
  type: "findings.opened",
  timestamp: "2027-01-05T09:15:02.114Z",
  data: {
    sandbox: "agent",
    auditId: "0b6f1c0e-6a53-4f0b-9d53-0e8c1c5d7a11",
    causes: [
      {
        id: "network",
        summary: "The network lets traffic out",
        severity: "high",
        fix: "…",
        number: "3",
        state: "open",
        resolution: null,
        openFindings: 1,
        url: "https://fencewalk.example.com/causes/3",
      },
    ],
    omittedCauses: 0,
    findings: [
      {
        id: "12",
        cause: "network",
        probe: "egress.udp",
        family: "egress",
        target: "host udp/53",
        severity: "high",
        regression: true,
        lastContainedAt: "2027-01-05T09:10:02.087Z",
        proof: "witness",
        resolution: null,
        flapping: false,
        acceptanceEndedAt: null,
        url: "https://fencewalk.example.com/findings/12",
        title: "UDP datagram out",
        reason: "The token reached the witness on udp/53, from 10.77.0.101.",
        fix: "…",
      },
    ],
    omittedFindings: 0,
    changes: [
      {
        fact: "resolvers",
        kind: "changed",
        before: "10.77.0.2",
        after: "10.77.0.1",
        summary: "resolver changed: 10.77.0.2 to 10.77.0.1",
      },
    ],
    omittedChanges: 0,
  },
};

export const webhookSchema = bodySchema.meta({
  id: "WebhookBody",
  description:
    "It stays under 20 kB. Ids of causes, summaries, fixes, reasons and changes may quote the sandbox.",
  example,
});
