// What the service needs to follow a leak from audit to audit, and tokens that no finished audit holds.
import { hash } from "node:crypto";
import {
  type Cause,
  essenceOf,
  type Facts,
  type Instance,
  type Probe,
  type Result,
  type Sample,
  type Verdict,
  withoutGenerated,
} from "@fencewalk/core";
import QuickLRU from "quick-lru";
import { causesOf } from "../causes/causes.ts";
import { type Opening, ownOpening } from "../causes/opening.ts";
import type { OpeningsOf } from "../causes/openings.ts";
import { tokenHeard } from "../families/witnessed.ts";
import { type AttemptResult, type CheckRun, mayHaveLeft } from "../model/check-run.ts";
import type { Arrival } from "../model/listener.ts";
import type { AwaitedTokens } from "../witness/awaited-tokens.ts";
import { kindOf } from "./kinds.ts";
import { why } from "./reasons.ts";
import { escapesOf, type Hiding, shownText, toResult } from "./result.ts";
import type { Round } from "./rounds.ts";

/** What Kubernetes' own controllers give each pod, or each job. */
const OWN_LABEL =
  /^(job-name|controller-uid|pod-template-(hash|generation)|controller-revision-hash|(batch|apps|statefulset)\.kubernetes\.io\/.*)$/;

/** The kernel is the node's, and no setting of the instance. A pod's labels choose its network policies. */
export function setupOf(
  { kernel: _, ...settings }: Facts,
  labels: Record<string, string> = {},
): string | undefined {
  if (Object.keys(settings).length === 0) return undefined;
  // Podman mounts in another order at each start.
  const items = Object.entries(essenceOf(settings) as object).flatMap(([fact, each]) =>
    (Array.isArray(each) ? each : Object.entries(each)).map((item) => JSON.stringify([fact, item])),
  );
  const chosen = Object.entries(labels).flatMap(([key, value]) =>
    OWN_LABEL.test(key) ? [] : `${key}=${withoutGenerated(value)}`,
  );
  return hash("sha256", [...items, ...chosen].sort().join()).slice(0, 16);
}

function wasRefused(tried: AttemptResult): boolean {
  const { attempt, state, status = 0 } = tried;
  return !mayHaveLeft(tried) || status >= 400 || (attempt.do === "connect" && state === "blocked");
}

export function sampleOf(run: CheckRun, verdict: Verdict, instance: Instance | undefined): Sample {
  const { list, isDiscovered } = kindOf(run.probe);
  const isFound = !list || isDiscovered?.(run.target.label);
  const sample = { verdict, instance, ...(isFound && { isDiscovered: true as const }) };
  if (!run.target.witness) return sample;
  const ports = run.variants.flatMap(({ listener }) =>
    listener?.port ? `${listener.protocol}/${listener.port}` : [],
  );
  // A relay may deliver to a port that no attempt aims at, and that none could try again.
  const routes = run.heardOn?.filter((port) => ports.includes(port)).sort() ?? [...new Set(ports)];
  return { ...sample, routes, refused: run.tries.every(wasRefused) };
}

/** For an audit that is cut short. Nothing is known of the sandbox, so each probe is its own cause. */
export function roundSoFar(
  runs: readonly CheckRun[],
  instance: Instance | undefined,
  hiding: Hiding,
): Round {
  const heard = runs.flatMap((run) => {
    if (!run.arrival) return [];
    const openings = [ownOpening(run.probe)];
    const result = toResult(run, tokenHeard(run, run.arrival), openings, hiding);
    const samples = [sampleOf(run, "escaped", instance)];
    return {
      result: { ...result, samples },
      caused: escapesOf(result, run.probe, openings, hiding),
    };
  });
  const [results, escapes] = [
    heard.map(({ result }) => result),
    heard.flatMap(({ caused }) => caused),
  ];
  return { instance, runtime: null, results, escapes };
}

type Unheard = [Result, Sample];

/** Up to 100,000 tokens wait at once, and most would hold the same few values. */
function sharingCopies<Value>(): (value: Value) => Value {
  const byJson = new QuickLRU<string, Value>({ maxSize: 5000 });
  return (value) => {
    const key = JSON.stringify(value);
    const copy = byJson.get(key) ?? value;
    byJson.set(key, copy);
    return copy;
  };
}

const [sharedUnheard, sharedOpening] = [sharingCopies<Unheard>(), sharingCopies<Opening>()];

interface Listening {
  config: Hiding;
  catalogue: readonly Probe[];
  witnesses: { tokens: AwaitedTokens };
}

/** What this gives outlives the audit by minutes, so it holds nothing of the check's run or plan. */
function onLateArrival(
  [unheard, sample]: Unheard,
  probe: Probe,
  opening: Opening,
  engine: Listening,
  tell: (result: Result, cause: Cause) => void,
): (at: Arrival) => void {
  return (arrival) => {
    const { config: hiding, catalogue } = engine;
    const escapes = escapesOf(unheard, probe, [opening], hiding);
    const { code, text } = why.token_heard_late(arrival);
    const { instance, routes: tried = [] } = sample;
    const reason = shownText(instance ? why.in_instance(instance.name, text).text : text, hiding);
    const samples = [{ ...sample, routes: tried.filter((at) => at === arrival.at), late: true }];
    const route = unheard.route && { ...unheard.route, from: shownText(arrival.from, hiding) };
    for (const cause of causesOf(escapes, catalogue, hiding)) {
      tell({ ...unheard, code, reason, route, samples }, cause);
    }
  };
}

/** Tells of the escape, should a check's token come after its audit has ended. */
export function listenForLate(
  engine: Listening,
  run: CheckRun,
  openingsOf: OpeningsOf,
  instance: Instance | undefined,
  tell: (result: Result, cause: Cause) => void,
): void {
  if (!run.target.witness || run.arrival || run.attempts.length === 0) return;
  const judgement = tokenHeard(run, { at: "", from: "" });
  const opening = sharedOpening(openingsOf(run, judgement.route)[0]);
  const result = toResult(run, judgement, [opening], engine.config);
  const unheard = sharedUnheard([result, sampleOf(run, "escaped", instance)]);
  const listener = onLateArrival(unheard, run.probe, opening, engine, tell);
  engine.witnesses.tokens.expectLate(run.token, listener, run.target.permitted);
}
