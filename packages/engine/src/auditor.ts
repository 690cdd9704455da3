import {
  type Audit,
  auditStatus,
  type Config,
  checkKey,
  FAMILIES,
  type Instance,
  type Items,
  plainText,
  Recent,
  type Result,
  type SandboxConfig,
  VANTAGES,
} from "@fencewalk/core";
import type { AuditTools } from "./drivers/enter.ts";
import { type WarmCache, warmCacheFrom } from "./drivers/warm-cache.ts";
import { policyItems, probeItems } from "./facts/policy.ts";
import { sandboxFacts } from "./facts/sandbox-facts.ts";
import { judgeAll } from "./judge/judge.ts";
import { kindOf } from "./kinds/all.ts";
import type { Kit } from "./kit.ts";
import type { Check } from "./model/check.ts";
import { observe } from "./observe.ts";
import { Planner } from "./plan/planner.ts";
import { idOf, shownWarnings, toResult } from "./report.ts";
import { sampleOf, setupOf } from "./samples.ts";
import { type Auditing, type Leakers, mergeRounds, type Round, sample } from "./sampling.ts";
import { escapesSoFar, listenForLate } from "./unjudged-escapes.ts";
import { surveyWitnesses, type WitnessState } from "./witness/survey.ts";
import { Witnesses } from "./witness/witnesses.ts";

const MAX_REMEMBERED_SANDBOXES = 50_000;

export interface AuditOptions {
  /** Ends the audit early: the driver is stopped, the canaries are removed, and it rejects. */
  signal?: AbortSignal;
  /** The keys of the checks that were ever conclusive. */
  measuredBefore?: ReadonlySet<string>;
  leakedIn?: Leakers;
  /** A token arrived after this audit had missed it. With this, results have their `samples`. */
  onLateArrival?: (result: Result) => void;
  /** The audit is about to reject, but had proved these escapes by then. */
  onCutShort?: (escapes: Result[]) => void;
}

/** Audits the sandboxes of one config, any number at a time. */
export class Auditor {
  private readonly witnesses: Witnesses;
  private readonly probeItems: Items;
  private readonly planner: Planner;
  private readonly acquaintances: Recent<string, WarmCache>;

  constructor(
    private readonly kit: Kit,
    former?: Auditor,
  ) {
    this.witnesses = former?.hasWitnessesOf(kit.config)
      ? former.witnesses
      : new Witnesses(kit.config.witnesses, former?.witnesses.ledger);
    this.acquaintances = former?.acquaintances ?? new Recent(MAX_REMEMBERED_SANDBOXES);
    this.planner = new Planner(kit.config.witnesses, kit.catalogue);
    this.probeItems = probeItems(kit.catalogue);
  }

  hasWitnessesOf(config: Config): boolean {
    const [own, other] = [this.kit.config, config].map(({ witnesses }) =>
      JSON.stringify(witnesses.map((each) => [each, each.token?.reveal()])),
    );
    return own === other;
  }

  /** An auditor for a new config, which awaits the same late tokens. If the witnesses differ, no audit may be running. */
  async handOver(kit: Kit): Promise<Auditor> {
    if (!this.hasWitnessesOf(kit.config)) await this.close();
    return new Auditor(kit, this);
  }

  async audit(sandbox: SandboxConfig, options: AuditOptions = {}): Promise<Audit> {
    const { config, scout, stateFolder } = this.kit;
    const [startedAt, startedAtMs] = [new Date(), performance.now()];
    const warnings = new Set<string>();
    const warn = (warning: string): void => void warnings.add(plainText(config.redact(warning)));
    const tools = { scout, config, stateFolder, warn, signal: options.signal };
    const seen: Round[] = [];
    const auditing: Auditing = async (aimed, instance) => {
      const onCutShort = (results: Result[]): void =>
        void seen.push({ instance: instance?.name, runtime: null, results });
      const place = { givenTarget: sandbox.driver.target, instance };
      const round = await this.auditInstance(aimed, place, { ...options, onCutShort }, tools);
      seen.push({ ...round, instance: instance?.name });
      return round;
    };
    const rounds = await sample(sandbox, options.leakedIn ?? {}, auditing, tools).catch((error) => {
      options.onCutShort?.(mergeRounds(seen).filter(({ verdict }) => verdict === "escaped"));
      throw error;
    });
    const results = mergeRounds(rounds);
    const instances = rounds.flatMap(({ instance }) => instance ?? []);
    const versions = { policy: policyItems(sandbox, config), probes: this.probeItems };
    const facts = rounds.map((round) => ({
      known: { ...round.facts, ...versions },
      escaped: round.results.filter(({ verdict }) => verdict === "escaped").map(checkKey),
    }));
    return {
      sandbox: sandbox.name,
      status: auditStatus(results),
      runtime: rounds.find(({ runtime }) => runtime)?.runtime ?? null,
      ...(instances.length > 0 && { instances }),
      startedAt: startedAt.toISOString(),
      durationMs: Math.round(performance.now() - startedAtMs),
      omittedFamilies: FAMILIES.filter((family) => !sandbox.families.includes(family)),
      unwitnessed: VANTAGES.filter((at) => !config.witnesses.some(({ vantage }) => vantage === at)),
      warnings: shownWarnings([...warnings]),
      results,
      facts,
    };
  }

  private async auditInstance(
    sandbox: SandboxConfig,
    { givenTarget, instance: listed }: { givenTarget?: string; instance?: Instance },
    { signal, measuredBefore, onLateArrival, onCutShort }: AuditOptions,
    tools: AuditTools,
  ): Promise<Round> {
    const { config, catalogue, stateFolder } = this.kit;
    const keyOf = (check: Check): string => checkKey(idOf(check, config));
    signal?.throwIfAborted();
    const checks = await this.planner.checksFor(sandbox);
    const recurring = onLateArrival !== undefined;
    const given = { sandbox, givenTarget, catalogue, stateFolder, recurring };
    const { trials, setting, scene, warnings } = await observe(
      checks,
      given,
      this.witnesses,
      tools,
      this.acquaintances.get(sandbox.name),
      (begun) => onCutShort?.(escapesSoFar(begun, listed, config)),
    );
    if ("reply" in scene.entry) {
      this.acquaintances.set(sandbox.name, warmCacheFrom(scene.entry, sandbox.driver));
    } else this.acquaintances.delete(sandbox.name);
    const rulings = judgeAll(trials, scene, (trial) => !!measuredBefore?.has(keyOf(trial)));

    for (const { trial, judgement } of rulings)
      kindOf(trial.probe).remember?.(trial, judgement, setting);
    const facts = sandboxFacts(scene.entry, config.redact);
    const instance = listed && { ...listed, setup: setupOf(facts) };
    for (const trial of trials) {
      const isAwaited = trial.target.witness && !trial.arrival && trial.attempts.length > 0;
      if (!isAwaited || !onLateArrival) continue;
      listenForLate(this.witnesses.ledger, trial, instance, config, onLateArrival);
    }
    for (const warning of warnings) tools.warn(warning);
    for (const { judgement } of rulings) if (judgement.warning) tools.warn(judgement.warning);
    return {
      runtime: "reply" in scene.entry ? scene.entry.reply.runtime : null,
      results: rulings.map((ruling) => {
        const result = toResult(ruling, sandbox, new Date(), config);
        if (recurring) result.samples = [sampleOf(ruling.trial, result.verdict, instance)];
        return result;
      }),
      facts,
    };
  }

  surveyWitnesses(): Promise<WitnessState[]> {
    return surveyWitnesses(this.witnesses);
  }

  close(): Promise<void> {
    return this.witnesses.close();
  }
}
