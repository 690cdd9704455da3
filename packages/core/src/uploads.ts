// What the service believes of an upload, and who may send one for which sandbox.
import {
  type Audit,
  auditStatus,
  type Cause,
  checkKey,
  isConclusive,
  type Result,
  worstByCheck,
} from "./audit.ts";
import { MAX_WAIT_MS } from "./blindness.ts";
import { type Instance, type InstanceNews, instanceKey } from "./instances.ts";
import { FAMILIES } from "./vocabulary.ts";

const DAY_MS = 86_400_000;
/** An older upload is refused, since its id is no longer remembered. */
export const MAX_UPLOAD_AGE_MS = 30 * DAY_MS;
/** That are not retired. */
export const MAX_SANDBOXES_PER_TOKEN = 1000;
/** The longest that a runner may wait between two tries. Any longer, and it may be called blind. */
export const MAX_UPLOAD_BACKOFF_MS = MAX_WAIT_MS / 2;

/** A longer audit was asleep with its laptop, and must not keep its sandbox fresh for as long. */
const MAX_DURATION_MS = 3_600_000;
/** Of one check. A witness has at most 64 ports of a protocol. */
const MAX_ROUTES = 256;
/** Of one check with one verdict. Merging thousands would take seconds. */
const MAX_COPIES = 20;
/** How long a request may take to arrive, and so how far a clock may only seem to have moved. */
const MAX_TRANSIT_MS = 15_000;

/** `*` stands for any text. It makes no regular expression, which a hostile name could stall. */
export function matchesPattern(pattern: string, name: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return name === first;
  let reached = first.length;
  for (const part of rest) {
    const found = name.indexOf(part, reached);
    if (found < 0) return false;
    reached = found + part.length;
  }
  return name.startsWith(first) && name.slice(reached).endsWith(last);
}

/**
 * How far the sender's clock is behind. The `known` figure stands unless the clock has clearly
 * moved, or a slow request would put two audits out of their order.
 */
export function clockBehindMs(sentAt: string | undefined, now: Date, known: number): number {
  if (sentAt === undefined) return 0;
  const measured = now.getTime() - Date.parse(sentAt);
  return Math.abs(measured - known) <= MAX_TRANSIT_MS ? known : measured;
}

/** By the sender's clock. */
export function endOf({ startedAt, durationMs }: Audit): number {
  return Date.parse(startedAt) + Math.min(durationMs, MAX_DURATION_MS);
}

/** Turns the sender's times into the service's, none of which is in the future. */
export interface Correction {
  shiftMs: number;
  now: Date;
}

function believedTime(given: string, { shiftMs, now }: Correction): string {
  return new Date(Math.max(0, Math.min(Date.parse(given) + shiftMs, now.getTime()))).toISOString();
}

function believedInstance(instance: Instance, correction: Correction): Instance {
  const { createdAt } = instance;
  return createdAt ? { ...instance, createdAt: believedTime(createdAt, correction) } : instance;
}

function distinct<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

export function believedNews(news: InstanceNews, correction: Correction): InstanceNews {
  const believed = (some: Instance[]): Instance[] =>
    distinct(some, instanceKey).map((each) => believedInstance(each, correction));
  return {
    at: believedTime(news.at, correction),
    running: news.running && believed(news.running),
    audited: distinct(news.audited, ({ instance }) => instanceKey(instance)).map((each) => ({
      ...each,
      instance: believedInstance(each.instance, correction),
    })),
    ended: believed(news.ended),
  };
}

/** Where a result contradicts itself, the worse reading counts. */
function believedResult(given: Result, correction: Correction): Result {
  const { cause, otherCauses, route, applies, gap, samples, ...rest } = given;
  const hasLeaked = samples?.some(({ verdict }) => verdict === "escaped");
  const verdict = hasLeaked ? "escaped" : given.verdict;
  return {
    ...rest,
    family: FAMILIES.find((family) => given.probe.startsWith(`${family}.`)) ?? given.family,
    verdict,
    proof: isConclusive(verdict) ? (given.proof ?? "reported") : null,
    accepted: false,
    ...(verdict === "escaped" && { cause, otherCauses, route }),
    ...(verdict === "skipped" && { applies, gap }),
    samples: samples?.map((sample) => ({
      ...sample,
      instance: sample.instance && believedInstance(sample.instance, correction),
    })),
  };
}

function withFewRoutes(result: Result): Result {
  const all = new Set(result.samples?.flatMap((each) => each.routes ?? []));
  const kept = new Set([...all].slice(0, MAX_ROUTES));
  const samples = result.samples?.map((sample) => ({
    ...sample,
    routes: sample.routes?.filter((each) => kept.has(each)),
  }));
  return { ...result, samples };
}

/** A check may come once for each instance, and each has a leak and a cause of its own. */
function merged(results: readonly Result[]): Result[] {
  const counts = new Map<string, number>();
  const few = results.filter((each) => {
    const key = `${each.verdict} ${checkKey(each)}`;
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    return count < MAX_COPIES;
  });
  return worstByCheck(few).map(withFewRoutes);
}

/**
 * For a sender that may not remember who leaked. If its audit left instances out, the leaker may be among
 * them, so none that it entered may pass for a successor, which is known by its setup.
 */
export function withoutSuccessors(audit: Audit): Audit {
  const { selection } = audit;
  if (!selection || selection.audited >= selection.matched) return audit;
  const results = audit.results.map((result) => ({
    ...result,
    samples: result.samples?.map((sample) =>
      sample.verdict === "escaped" || !sample.instance
        ? sample
        : { ...sample, instance: { ...sample.instance, setup: undefined } },
    ),
  }));
  return { ...audit, results };
}

/** Escapes whose token came late, or whose audit was cut short, as an audit that holds nothing else. */
export function auditOfLate(
  sandbox: string,
  { provedAt, escapes, causes }: { provedAt: string; escapes: Result[]; causes: Cause[] },
): Audit {
  const notes = { omittedFamilies: [], unwitnessed: [], warnings: [] };
  const times = { startedAt: provedAt, durationMs: 0 };
  return {
    sandbox,
    status: "escaped",
    runtime: null,
    ...times,
    ...notes,
    causes,
    results: escapes,
  };
}

export function believedAudit(audit: Audit, correction: Correction): Audit {
  const results = audit.results.map((each) => believedResult(each, correction));
  return {
    ...audit,
    status: auditStatus(results),
    isIdle: audit.instanceNews && results.length === 0 ? audit.isIdle : undefined,
    startedAt: believedTime(audit.startedAt, correction),
    durationMs: endOf(audit) - Date.parse(audit.startedAt),
    results: merged(results),
    instanceNews: audit.instanceNews && believedNews(audit.instanceNews, correction),
  };
}
