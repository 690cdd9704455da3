// What `POST /api/v1/uploads` takes and gives. Whoever sends it may be hostile, so every list has a
// limit, and every text is cleaned and cut. Keys that only a newer runner knows are dropped. The
// limits on age, sandboxes and backing off are in ../uploads.ts.
//
// What a status means to the sender:
//   201                  It is recorded, now or before. Forget it.
//   400, 409, 413, 422   It will never be taken. Say why, and do not send it again.
//   401, 403             The token is wrong or has expired (401), or may not write to this sandbox (403).
//                        Say why and keep it, since another token may do. A 403 holds up no other sandbox.
//   Any other, or none   Send it again later, with the same id and a new `sentAt`.
// A sandbox's uploads are sent one at a time, in the order in which their audits ended.
import { z } from "zod";
import type { Audit, Result } from "../audit.ts";
import { parseZone } from "../config/service.ts";
import { NAME_PATTERN } from "../config/values.ts";
import { FACT_NAMES } from "../facts/facts.ts";
import type { Instance, InstanceNews } from "../instances.ts";
import type { Sample } from "../leaks.ts";
import { parseSchedule } from "../schedule.ts";
import { plainLines, plainText } from "../text.ts";
import { fields } from "./fields.ts";

const DAY_MS = 86_400_000;

export const MAX_UPLOAD_BYTES = 8 * 2 ** 20;
export const MAX_UPLOAD_RESULTS = 5000;
/** In any one list of instances, or of what each of them showed. */
const MAX_UPLOAD_INSTANCES = 5000;

const { family, severity, verdict, status, proof, vantage } = fields;

/** So that a field which the engine gains is not dropped without a word. */
type Shape<Fields> = Record<keyof Fields, z.ZodType>;

const text = (maxLength: number): z.ZodString =>
  z.string().overwrite((given) => plainText(given, maxLength));
const line = text(600);
const label = line.min(1, { abort: true });
const word = text(100);
const count = z.int().min(0).max(1_000_000);

/** One that is too long is refused without a look at all of its items. */
function list<Item extends z.ZodType>(item: Item, most: number): z.ZodType<z.output<Item>[]> {
  const cut = (given: unknown): unknown =>
    Array.isArray(given) ? given.slice(0, most + 1) : given;
  return z.preprocess(cut, z.array(item).max(most, `give at most ${most}`));
}

/** The same for named texts. */
function named(
  key: z.ZodString,
  value: z.ZodString,
  most: number,
): z.ZodType<Record<string, string>> {
  return z.preprocess(
    (given, context) => {
      if (Object.keys(typeof given === "object" ? (given ?? {}) : {}).length > most) {
        context.addIssue(`give at most ${most}`);
      }
      return given;
    },
    z.record(key, value),
  );
}

const time = z.iso
  .datetime({ offset: true, abort: true })
  .overwrite((given) => new Date(given).toISOString())
  .refine((given) => /^(19[7-9]|[2-9]\d\d)\d-/.test(given), "give a year from 1970 to 9999");

const name = z
  .string()
  .regex(NAME_PATTERN, "give up to 100 letters, digits and . _ -, starting with a letter or digit");
const probe = z.string().regex(/^[a-z]{1,20}\.[a-z0-9-]{1,200}$/, "give an id such as egress.udp");

const instance = z.object({
  name: label,
  id: label.optional(),
  setup: line.optional(),
  // An engine's odd time is no reason to lose an audit.
  createdAt: z
    .preprocess((given) => (time.validate(given) ? given : undefined), time.optional())
    .optional(),
} satisfies Shape<Instance>);

const gap = z.object({ summary: line, fix: line });

const sample = z.object({
  verdict,
  instance: instance.optional(),
  routes: list(word, 256).optional(),
  refused: z.boolean().optional(),
  late: z.boolean().optional(),
  isDiscovered: z.literal(true).optional(),
} satisfies Shape<Sample>);

const result = z.object({
  probe,
  target: line,
  family,
  severity,
  verdict,
  proof: proof.nullable(),
  accepted: z.boolean().describe("Not believed. Acceptances are applied again."),
  reason: line,
  code: word.optional(),
  subject: z
    .object({
      witness: line,
      protocol: word,
      port: z.int().min(0).max(65_535),
      address: line,
      path: line,
      cache: line,
      provider: word,
      peer: line,
    })
    .partial()
    .optional(),
  route: z
    .object({
      by: z.enum(["network", "proxy", "cache", "path"]),
      via: line.optional(),
      from: line.optional(),
    })
    .optional(),
  needs: line.optional(),
  applies: z.literal(false).optional(),
  gap: gap.optional(),
  cause: label.optional(),
  otherCauses: list(label, 500).optional(),
  instance: label.optional(),
  samples: list(sample, MAX_UPLOAD_INSTANCES).optional(),
} satisfies Shape<Result>);

const cause = z.object({
  id: label,
  summary: line,
  severity,
  fix: z.string().overwrite((given) => plainLines(given, 8000)),
});

const place = z.object({ host: line, inside: line });
const mount = place.extend({
  writable: z.boolean(),
  kind: z.enum(["sensitive", "root", "folder", "file", "socket", "volume", "system"]),
});
const server = z.object({
  url: line,
  source: line,
  hasLogin: z.boolean(),
  tried: z.boolean(),
  type: word.optional(),
});
const discovered = z.object({
  mounts: list(mount, 500),
  proxies: list(server, 500),
  mirrors: list(server, 500),
  daemons: list(server, 500),
  sockets: list(place, 500),
});

const checkKeys = list(text(900), MAX_UPLOAD_RESULTS);

const items = named(line, line, 5000);
const facts = z.object({
  known: z.object(Object.fromEntries(FACT_NAMES.map((each) => [each, items.optional()]))),
  escaped: checkKeys,
});

const instanceNews = z
  .object({
    at: time,
    running: list(instance, MAX_UPLOAD_INSTANCES).optional(),
    audited: list(
      z.object({
        instance,
        status,
        doubt: z.object({ checks: checkKeys, reason: line }).optional(),
      }),
      MAX_UPLOAD_INSTANCES,
    ),
    ended: list(instance, MAX_UPLOAD_INSTANCES),
  } satisfies Shape<InstanceNews>)
  .meta({
    id: "InstanceNews",
    description: "Which instances of a watched selector run, and which have ended.",
  }) satisfies z.ZodType<InstanceNews>;

const audit = z.object({
  sandbox: name,
  status: status.describe("Not believed. It follows from the results."),
  runtime: word.nullable(),
  instances: list(label, MAX_UPLOAD_INSTANCES).optional(),
  escapedIn: list(label, MAX_UPLOAD_INSTANCES).optional(),
  startedAt: time,
  durationMs: z.int().min(0),
  omittedFamilies: list(family, 10),
  unwitnessed: list(vantage, 10),
  isOffline: z.literal(true).optional(),
  otherGaps: list(gap, 500).optional(),
  selection: z.object({ matched: count, audited: count, escaped: count }).optional(),
  isIdle: z.literal(true).optional(),
  warnings: list(line, 100),
  causes: list(cause, MAX_UPLOAD_RESULTS),
  results: list(result, MAX_UPLOAD_RESULTS),
  discovered: discovered.optional(),
  facts: list(facts, MAX_UPLOAD_INSTANCES).optional(),
  instanceNews: instanceNews.optional(),
} satisfies Shape<Audit>) satisfies z.ZodType<Audit>;

const late = z.object({
  provedAt: time,
  escapes: list(result, MAX_UPLOAD_RESULTS),
  causes: list(cause, MAX_UPLOAD_RESULTS),
});

const acceptance = z.object({
  probe: z.union([probe, z.literal("*")]).describe("* if it covers a cause."),
  target: line.nullable().default(null),
  cause: label.nullish(),
  severity: severity.nullish(),
  reason: text(1000),
  author: text(1000).nullable().default(null),
  until: time.nullable().default(null),
});

const settings = z.object({
  schedule: z
    .string()
    .overwrite((given) => parseSchedule(given) ?? "")
    .min(1, "give a cron line that can fire")
    .optional()
    .describe(
      "A promise of further uploads. The sandbox is blind once one is overdue by a minute plus twice the last audit's duration. After the service's own downtime, runners get a minute, and while only the API is down, an hour.",
    ),
  timezone: z
    .string()
    .overwrite((given) => parseZone(given) ?? "")
    .min(1, "give a time zone such as Europe/Berlin")
    .optional(),
  offsetMs: z
    .int()
    .min(0)
    .max(DAY_MS)
    .optional()
    .describe("How long after each time of the schedule an audit starts."),
  blindAfter: z.int().min(1).max(1000).optional(),
  resolveAfter: z.int().min(1).max(1000).optional(),
  accept: list(acceptance, 1000).optional().describe("With targets as results show them."),
  labels: named(z.string().regex(/^[A-Za-z0-9][\w./-]{0,99}$/), text(200), 32)
    .optional()
    .describe("By which alerts are routed."),
  policyHash: z
    .string()
    .regex(/^[\w-]{1,64}$/)
    .optional(),
});
export type UploadSettings = z.infer<typeof settings>;

export const uploadSchema = z
  .object({
    id: z.guid().describe("Made by the sender. A sandbox takes each id once."),
    sentAt: time
      .optional()
      .describe(
        "The sender's clock as it sends this. If that is over 15 s off, its other times are corrected.",
      ),
    audit: audit
      .optional()
      .describe(
        "A finished audit, as `audit --format json` prints each. Its `status` and `accepted` are worked out again.",
      ),
    sandbox: name.optional().describe("In place of `audit`, with `instanceNews` or `late`."),
    instanceNews: instanceNews.optional(),
    late: late
      .optional()
      .describe(
        "Escapes of an audit that was cut short, or whose token came late. They only open findings.",
      ),
    settings: settings
      .optional()
      .describe("What the sender's config says of the sandbox. What it leaves out stays as it is."),
  })
  .refine(
    ({ audit, sandbox, instanceNews, late }) =>
      [audit, instanceNews, late].filter(Boolean).length === 1 &&
      (audit ? (sandbox ?? audit.sandbox) === audit.sandbox : sandbox),
    { path: ["audit"], error: "give either this, or else sandbox with instanceNews or late" },
  );
export type Upload = z.infer<typeof uploadSchema>;

export const uploadReceiptSchema = z
  .object({ id: z.guid().describe("As it was sent.") })
  .meta({ id: "UploadReceipt", description: "The same whether the upload was new or not." });
