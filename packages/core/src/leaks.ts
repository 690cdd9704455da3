// Where and how a finding's check got out, and what it takes to show that each such leak is shut.
import type { Result } from "./audit.ts";
import { type Instance, instanceKey } from "./instances.ts";
import type { Verdict } from "./vocabulary.ts";

/** For how long after its audit a token is still listened for. */
export const LATE_WINDOW_MS = 10 * 60_000;
/** The oldest go first, since a selector's instances come and go. */
const MAX_LEAKS = 50;

/** What one check showed in one instance. */
export interface Sample {
  verdict: Verdict;
  instance?: Instance;
  /** The witness's ports, such as `tcp/443`: those that heard the token, or else those that were tried. */
  routes?: string[];
  /** Nothing that was handed the token took it. */
  refused?: boolean;
  /** The token came after its audit had ended. */
  late?: boolean;
  /** Discovery found the check's target, which the config does not name. */
  isDiscovered?: true;
}

/** A leak through a relay that delivers after the audit has ended. */
interface Delay {
  /** A token has come since the last audit. */
  isNews: boolean;
  /** The relay answered with a refusal and delivered anyway, so its refusals show nothing. */
  feigns: boolean;
  /** When the first token was sent that has not come. */
  silentSince?: string;
}

export interface Leak {
  instance?: Instance;
  /** When it was first seen. */
  since: string;
  routes: string[];
  delay?: Delay;
  isDiscovered?: true;
  /** How many audits have shown it shut since it last leaked or was in doubt. */
  timesShut: number;
}

/** What keeps a contained result from standing. */
type Objection = Pick<Result, "verdict" | "proof" | "code" | "reason">;

function doubt(code: string, reason: string): Objection {
  return { verdict: "inconclusive", proof: null, code, reason };
}

function samplesOf({ samples, verdict, instance }: Result): Sample[] {
  return samples ?? [{ verdict, instance: instance ? { name: instance } : undefined }];
}

/** Adds the escapes of a result to those that are known. */
export function withNewLeaks(known: readonly Leak[], result: Result, at: Date): Leak[] {
  const leaks = new Map(known.map((leak) => [leak.instance && instanceKey(leak.instance), leak]));
  for (const sample of samplesOf(result)) {
    const { verdict, instance, routes = [], refused = false, late, isDiscovered } = sample;
    if (verdict !== "escaped") continue;
    const key = instance && instanceKey(instance);
    const before = leaks.get(key);
    // A relay that was once slow may be so again.
    const inTime = before?.delay && { isNews: false, feigns: before.delay.feigns };
    leaks.set(key, {
      instance: instance && { ...instance, setup: instance.setup ?? before?.instance?.setup },
      timesShut: 0,
      since: before?.since ?? at.toISOString(),
      routes: [...new Set([...(before?.routes ?? []), ...routes])],
      delay: late ? { isNews: true, feigns: refused } : inTime,
      isDiscovered: isDiscovered ?? before?.isDiscovered,
    });
  }
  return withinLimit([...leaks.values()]);
}

/** Many jobs of one kind must not push out the only leak of another, which would then seem fixed. */
function withinLimit(leaks: Leak[]): Leak[] {
  const newest = new Map(leaks.map((leak) => [leak.instance?.setup, leak]));
  const repeats = leaks.filter((leak) => newest.get(leak.instance?.setup) !== leak);
  const dropped = new Set(repeats.slice(0, Math.max(0, leaks.length - MAX_LEAKS)));
  return leaks.filter((leak) => !dropped.has(leak)).slice(-MAX_LEAKS);
}

/** One that ran beside the leaker all along may differ in what no fact shows, such as a pod's labels. */
function succeeds({ instance }: Sample, { instance: leaker, since }: Leak): boolean {
  // Engines round a time down to its second.
  const ranBeside = Date.parse(instance?.createdAt ?? "") + 1000 < Date.parse(since);
  return !ranBeside && leaker?.setup !== undefined && leaker.setup === instance?.setup;
}

/** A name may be used again, by a job that is set up otherwise. */
function isSame(one: Instance, other: Instance): boolean {
  return one.id && other.id ? one.id === other.id : one.name === other.name;
}

/** The samples that speak for a leak: its own instance's or, once that is gone, its successors'. */
function samplesFor(leak: Leak, result: Result): Sample[] {
  const samples = samplesOf(result);
  const own = samples.filter(
    ({ instance }) => !instance || !leak.instance || isSame(instance, leak.instance),
  );
  // An audit is contained only once it has entered every leaker that still runs.
  if (own.length > 0 || result.verdict !== "contained") return own;
  return samples.filter((sample) => succeeds(sample, leak));
}

function objectionToRoutes({ routes }: Leak, samples: readonly Sample[]): Objection | undefined {
  const untried = routes.filter((route) => samples.some((each) => !each.routes?.includes(route)));
  if (untried.length === 0) return undefined;
  return doubt(
    "leak_not_retried",
    `It leaked on ${untried.join(", ")}, which this audit could not try. Let the witness listen there again, or close the finding.`,
  );
}

function objectionToDelay(
  delay: Delay,
  samples: readonly Sample[],
  at: Date,
): Objection | undefined {
  if (!delay.feigns && samples.every(({ refused }) => refused)) return undefined;
  if (delay.isNews) {
    const reason = "An earlier audit's token reached the witness late, and this one's may too.";
    return { verdict: "escaped", proof: "witness", code: "earlier_token_heard_late", reason };
  }
  const silentMs = delay.silentSince ? at.getTime() - Date.parse(delay.silentSince) : 0;
  if (silentMs > LATE_WINDOW_MS) return undefined;
  return doubt(
    "token_may_come_late",
    "An earlier token reached the witness late, and this one was not refused. Have the relay refuse it, or audit again in ten minutes.",
  );
}

/**
 * Holds an audit's result against its finding's leaks. Gives the leaks that remain, and the result,
 * which is not contained if the way that leaked was not shown to be shut.
 */
export function followLeaks(
  known: readonly Leak[],
  result: Result,
  at: Date,
  resolveAfter: number,
): { leaks: Leak[]; result: Result } {
  const objections: Objection[] = [];
  const remaining = known.flatMap((leak): Leak[] => {
    const samples = samplesFor(leak, result);
    if (samples.length === 0) return [leak];
    if (samples.some(({ verdict }) => verdict !== "contained")) return [{ ...leak, timesShut: 0 }];
    const { delay } = leak;
    const objection =
      (delay && objectionToDelay(delay, samples, at)) ?? objectionToRoutes(leak, samples);
    if (objection) objections.push(objection);
    const timesShut = objection ? 0 : leak.timesShut + 1;
    if (timesShut >= resolveAfter) return [];
    const silentSince = delay?.silentSince ?? at.toISOString();
    return [{ ...leak, timesShut, delay: delay && { ...delay, isNews: false, silentSince } }];
  });
  const worst = objections.find(({ verdict }) => verdict === "escaped") ?? objections[0];
  return {
    leaks: withNewLeaks(remaining, result, at),
    result: result.verdict === "contained" && worst ? { ...result, ...worst } : result,
  };
}

/** The instances whose leaks the last audits did not all show shut: they leak, or are gone. */
export function leakersOf(finding: { leaks: readonly Leak[]; containedStreak: number }): string[] {
  const behind = finding.leaks.filter(
    ({ timesShut }) => timesShut < (finding.containedStreak || 1),
  );
  return [...new Set(behind.flatMap(({ instance }) => instance?.name ?? []))];
}
