// One audit of one sandbox, from its plan to its results. docs/architecture.md follows it through.
import {
  type Audit,
  auditStatus,
  type Cause,
  type Config,
  causeIdsOf,
  checkKey,
  distinctGaps,
  FAMILIES,
  type Instance,
  instanceKey,
  type Probe,
  plainText,
  type Result,
  type SandboxConfig,
  VANTAGES,
  withAcceptances,
} from "@fencewalk/core";
import type { Scout } from "@fencewalk/scout";
import { type CausedEscape, causesOf } from "../causes/causes.ts";
import { openingFinder } from "../causes/openings.ts";
import { policyItems, probeItems } from "../discovery/facts/policy.ts";
import { sandboxFacts } from "../discovery/facts/sandbox-facts.ts";
import type { Names } from "../discovery/names.ts";
import type { AuditTools } from "../drivers/enter.ts";
import { aimedAt, listInstances } from "../drivers/registry.ts";
import { withAtEnd } from "../drivers/transport/at-end.ts";
import { DriverError } from "../drivers/transport/driver.ts";
import { type WarmCache, warmCacheFrom } from "../drivers/warm-cache.ts";
import type { Check } from "../model/check.ts";
import type { Observations } from "../model/observations.ts";
import { hasWayOut } from "../routes/ways-out.ts";
import { LastAudits } from "../state/last-audits.ts";
import type { Witnesses } from "../witness/witnesses.ts";
import { findGaps } from "./gaps.ts";
import type { HeldVerdicts } from "./held-verdicts.ts";
import { judge } from "./judge.ts";
import { listenForLate, roundSoFar, sampleOf, setupOf } from "./leaks.ts";
import { observe } from "./observe.ts";
import { usesNames } from "./plan.ts";
import { sharedPlan } from "./plans.ts";
import { why } from "./reasons.ts";
import {
  acceptedScope,
  escapesOf,
  idOf,
  shownDiscoveries,
  shownGap,
  shownWarnings,
  toResult,
  withLack,
} from "./result.ts";
import { auditedInstances, escapesIn, mergeRounds, type Round } from "./rounds.ts";
import { auditSelected, type Leakers, type Selected } from "./selector.ts";

/** What the audits of one config share. */
export interface Engine {
  config: Config;
  catalogue: readonly Probe[];
  scout: Scout;
  /** For what must outlast the process, such as the journal of canaries. */
  stateFolder: string;
  witnesses: Witnesses;
  names: Names;
  heldVerdicts: HeldVerdicts;
  /** By sandbox. */
  warmCaches: Map<string, WarmCache>;
  lastAudits: Map<string, LastAudits>;
  /** By sandbox, those that this process watches, each with why it cannot at the moment. */
  watches: Map<string, { fault?: string }>;
}

export function lastAuditsOf(
  { lastAudits, stateFolder }: Engine,
  sandbox: SandboxConfig,
): LastAudits {
  const own = lastAudits.get(sandbox.name) ?? new LastAudits(stateFolder, sandbox);
  lastAudits.set(sandbox.name, own);
  return own;
}

export interface AuditOptions {
  /** Ends the audit early: the driver is stopped, the canaries are removed, and it rejects. */
  signal?: AbortSignal;
  /** Is given what was seen of each instance, before that is judged. It holds the config's secrets. */
  onObserved?: (observations: Observations) => void;
  /** For an audit that is one of a series, as the service's are. Its results then have `samples`. */
  history?: History;
}

export interface History {
  /** The keys of the checks that were ever conclusive. */
  measuredBefore?: ReadonlySet<string>;
  leakedIn?: Leakers;
  /** Only the record is a series, as for `audit --upload`. No verdict is held from one audit to the next. */
  isOneOff?: true;
  /** A token arrived after this audit had missed it. */
  onLateArrival(result: Result, cause: Cause): void;
  /** The audit is about to reject, but had proved these escapes by then. */
  onCutShort(escapes: Result[], causes: Cause[]): void;
}

async function auditInstance(
  engine: Engine,
  configured: SandboxConfig,
  listed: Instance | undefined,
  { onObserved, history }: AuditOptions,
  tools: AuditTools,
  onCutShort: (round: Round) => void,
): Promise<Round> {
  const { config, catalogue, witnesses, heldVerdicts, warmCaches } = engine;
  const [isRepeated, key] = [history && !history.isOneOff, listed && instanceKey(listed)];
  tools.signal?.throwIfAborted();
  const sandbox = listed
    ? { ...configured, driver: aimedAt(configured.driver, listed.name) }
    : configured;
  const directory = usesNames(sandbox, catalogue)
    ? await engine.names.directoryOf(sandbox, config.witnesses)
    : undefined;
  const checks = sharedPlan(sandbox, config, catalogue, directory);
  const [seen, entry, found] = await observe(checks, {
    ...{ sandbox, catalogue, witnesses, directory, tools },
    warmCache: warmCaches.get(sandbox.name),
    heldVerdict: (check) => (isRepeated ? heldVerdicts.recall(configured, check, key) : undefined),
    onCutShort: (runs) => onCutShort(roundSoFar(runs, listed, config)),
  });
  if ("reply" in entry) warmCaches.set(sandbox.name, warmCacheFrom(entry, sandbox.driver));
  else warmCaches.delete(sandbox.name);
  onObserved?.(seen);

  const facts = sandboxFacts(seen.scout, config.redact);
  const instance = listed && {
    ...listed,
    setup: setupOf(facts, "reply" in entry ? entry.pod?.labels : {}),
  };
  const keyOf = (check: Check): string => checkKey(idOf(check, config));
  const { measuredBefore, leakedIn = {} } = history ?? {};
  const judged = judge(seen, {
    wasMeasured: (run) => !!measuredBefore?.has(keyOf(run)),
    isOpen: (run) => keyOf(run) in leakedIn,
  });
  const openingsOf = openingFinder(judged, seen, found, { catalogue, directory });
  const { lacks, others } = findGaps(judged, found, catalogue);
  const [escapes, now]: [CausedEscape[], Date] = [[], new Date()];
  const risks = sandbox.accept.map((entry) => ({
    ...acceptedScope(entry, config),
    until: entry.until ?? null,
  }));
  const results = judged.map(({ run, judgement }) => {
    const { verdict, route, warning } = judgement;
    if (warning) tools.warn(warning);
    const openings = verdict === "escaped" ? openingsOf(run, route) : [];
    const shown = withAcceptances(toResult(run, judgement, openings, config), risks, now);
    const result = withLack(shown, lacks.get(run), config);
    escapes.push(...escapesOf(result, run.probe, openings, config));
    if (!history) return result;
    if (isRepeated) heldVerdicts.hold(configured, run, judgement, key);
    return { ...result, samples: [sampleOf(run, result.verdict, instance)] };
  });
  if (history) {
    for (const run of seen.runs) {
      listenForLate(engine, run, openingsOf, instance, history.onLateArrival);
    }
  }
  const runtime = seen.scout.runtime ?? null;
  const otherGaps = others.map((gap) => shownGap(gap, config));
  return { instance, runtime, results, escapes, facts, found, otherGaps };
}

/** Audits the instance, or else whatever the sandbox's driver leads to. */
type Entering = (instance?: Instance) => Promise<Round>;

/** Each run of an image, a manifest or a command may make a new instance. */
async function auditRepeatedly({ sample = 1 }: SandboxConfig, audit: Entering): Promise<Selected> {
  const rounds: Round[] = [];
  // What did not start once would cost its whole timeout each time.
  while (rounds.length < sample && rounds.at(-1)?.runtime !== null) rounds.push(await audit());
  return { rounds, left: [] };
}

/** `started` is an instance of a watched selector, and the only one to be entered. */
export async function auditSandbox(
  engine: Engine,
  sandbox: SandboxConfig,
  options: AuditOptions = {},
  started?: Instance,
): Promise<Audit> {
  const [{ config, catalogue, scout, stateFolder }, { signal, history }] = [engine, options];
  const [startedAt, startedAtMs] = [new Date(), performance.now()];
  const warnings = new Set<string>();
  const warn = (warning: string): void => void warnings.add(plainText(config.redact(warning)));
  const tools = { scout, config, stateFolder, warn, signal };
  const soFar: Round[] = [];
  const keep = (round: Round): void => void soFar.push(round);
  const audit: Entering = async (instance) => {
    const round = await withAtEnd(tools, (own) =>
      auditInstance(engine, sandbox, instance, options, own, keep),
    );
    keep(round);
    return round;
  };
  const watch = engine.watches.get(sandbox.name);
  const fault = watch?.fault;
  const enter = async (): Promise<Selected> => {
    if (started) return { rounds: [await audit(started)], left: [] };
    if (!sandbox.driver.selector) return auditRepeatedly(sandbox, audit);
    const list = (): Promise<Instance[] | undefined> =>
      listInstances(sandbox.driver, tools).catch((error) =>
        error instanceof DriverError ? undefined : Promise.reject(error),
      );
    return auditSelected({
      ...{ sample: sandbox.sample, leakers: history?.leakedIn ?? {}, list, audit },
      ...{ lastAudits: lastAuditsOf(engine, sandbox), isWatched: !!watch && !fault },
    });
  };
  const causesIn = (rounds: readonly Round[], results: readonly Result[]): Cause[] => {
    const ids = new Set(results.flatMap(causeIdsOf));
    const escapes = rounds.flatMap((round) => round.escapes.filter(({ cause }) => ids.has(cause)));
    return causesOf(escapes, catalogue, config);
  };
  const selected = await enter().catch((error) => {
    const escapes = escapesIn({ results: mergeRounds(soFar) });
    history?.onCutShort(escapes, causesIn(soFar, escapes));
    throw error;
  });
  const { rounds, listing, left } = selected;
  const doubt = fault ? why.watch_failed(fault) : selected.doubt;
  const results = mergeRounds(rounds).map((each): Result => {
    // With no instance, the watch's fault is what the operator must hear of.
    const isDoubted = each.verdict === "contained" || (fault && each.code === "sandbox_unentered");
    if (!doubt || !isDoubted) return each;
    return { ...each, verdict: "inconclusive", proof: null, code: doubt.code, reason: doubt.text };
  });
  const audited = auditedInstances(rounds);
  if (started) lastAuditsOf(engine, sandbox).note(audited);
  const instances = audited.map(({ instance }) => instance.name).sort();
  const leaky = audited.filter(({ status }) => status === "escaped");
  const escapedIn = leaky.map(({ instance }) => instance.name).sort();
  const selection = (listing || started) && {
    matched: audited.length + left.length,
    audited: audited.length,
    escaped: escapedIn.length,
  };
  const at = new Date(listing?.atMs ?? startedAt).toISOString();
  const instanceNews = (watch || started) && { at, running: listing?.running, audited, ended: [] };
  const otherGaps = distinctGaps(rounds.flatMap((round) => round.otherGaps ?? []));
  const versions = { policy: policyItems(sandbox, config), probes: probeItems(catalogue) };
  return {
    sandbox: sandbox.name,
    status: auditStatus(results),
    runtime: rounds.find(({ runtime }) => runtime)?.runtime ?? null,
    ...(instances.length > 0 && { instances, escapedIn }),
    startedAt: startedAt.toISOString(),
    durationMs: Math.round(performance.now() - startedAtMs),
    omittedFamilies: FAMILIES.filter((family) => !sandbox.families.includes(family)),
    unwitnessed: VANTAGES.filter((at) => !config.witnesses.some(({ vantage }) => vantage === at)),
    ...(rounds.length === 0
      ? { isIdle: true }
      : rounds.every(({ found }) => found && !hasWayOut(found)) && { isOffline: true }),
    ...(selection && { selection }),
    ...(otherGaps.length > 0 && { otherGaps }),
    warnings: shownWarnings([...warnings]),
    causes: causesIn(rounds, results),
    results,
    discovered: shownDiscoveries(
      rounds.flatMap(({ found }) => found ?? []),
      catalogue,
      config,
    ),
    facts: rounds.map((round) => ({
      known: { ...round.facts, ...versions },
      escaped: escapesIn(round).map(checkKey),
    })),
    ...(instanceNews && { instanceNews }),
  };
}
