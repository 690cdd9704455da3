import { join } from "node:path";
import {
  type Audit,
  type Config,
  type Diagnosis,
  type Discovered,
  type Instance,
  type Probe,
  type SandboxConfig,
  UsageError,
} from "@fencewalk/core";
import { loadScout } from "@fencewalk/scout";
import QuickLRU from "quick-lru";
import { type AuditOptions, auditSandbox, type Engine } from "./audit/audit.ts";
import { lookAround } from "./audit/discover.ts";
import { HeldVerdicts } from "./audit/held-verdicts.ts";
import { type Preview, previewAudit } from "./audit/preview.ts";
import { shownDiscoveries, shownText } from "./audit/result.ts";
import { Names } from "./discovery/names.ts";
import { checkSandbox, measurableEgress, quietTools } from "./doctor/sandbox.ts";
import { checkWitnesses } from "./doctor/witnesses.ts";
import { listInstances } from "./drivers/registry.ts";
import { suggestConfig } from "./drivers/suggest-config.ts";
import type { Suggestion } from "./drivers/transport/driver.ts";
import { describeMounts } from "./families/filesystem/mounts.ts";
import { type Cloud, cloudOf } from "./families/metadata/cloud.ts";
import { type ConfigOptions, homeIn, PACKAGE_ROOT, readConfig } from "./load-config.ts";
import type { Discovery } from "./model/discovery.ts";
import { type WatchOptions, watchSelector } from "./watch/watch.ts";
import { Witnesses, type WitnessState } from "./witness/witnesses.ts";

const MAX_WARM_SANDBOXES = 50_000;

export interface AuditorOptions extends ConfigOptions {
  /** For what must outlast the process. By default, `fencewalk` under XDG_STATE_HOME. */
  stateFolder?: string;
}

export interface Survey {
  /** Its mounts have their exact paths, which may not be fit to print. */
  discovered: Discovered;
  cloud: Cloud | undefined;
}

/** Audits the sandboxes of one config, any number at a time. Its witnesses listen until `close`. */
export class Auditor {
  readonly config: Config;
  readonly catalogue: readonly Probe[];
  readonly stateFolder: string;

  constructor(private engine: Engine) {
    ({ config: this.config, catalogue: this.catalogue, stateFolder: this.stateFolder } = engine);
  }

  /** All that an audit would touch. It touches nothing. */
  plan(sandbox: SandboxConfig): Preview {
    return previewAudit(sandbox, this.config, this.catalogue);
  }

  /** The same with what is discovered, for which it enters once. Throws a UsageError if it cannot. */
  async planDiscovering(sandbox: SandboxConfig, signal?: AbortSignal): Promise<Preview> {
    return previewAudit(sandbox, this.config, this.catalogue, await this.look(sandbox, signal));
  }

  /** What a first config can say of the boundary. It enters once, and throws as the plan does. */
  async survey(sandbox: SandboxConfig, signal?: AbortSignal): Promise<Survey> {
    const found = await this.look(sandbox, signal);
    const shown = shownDiscoveries([found], this.catalogue, this.config);
    const mounts = describeMounts(found, this.catalogue);
    return { discovered: { ...shown, mounts }, cloud: cloudOf(found) };
  }

  private async look(sandbox: SandboxConfig, signal?: AbortSignal): Promise<Discovery> {
    const { config, catalogue } = this;
    const tools = quietTools(this.engine, signal);
    const found = await lookAround(sandbox, config.witnesses, catalogue, tools);
    const failure = found.scout.failure || found.tools?.failure;
    if (!failure) return found;
    throw new UsageError(`${sandbox.name} could not be entered. ${shownText(failure, config)}`);
  }

  audit(sandbox: SandboxConfig, options?: AuditOptions): Promise<Audit> {
    return auditSandbox(this.engine, sandbox, options);
  }

  /** Audits each instance of a selector as it starts, until the signal. */
  watch(sandbox: SandboxConfig, options: WatchOptions): Promise<void> {
    return watchSelector(this.engine, sandbox, options);
  }

  /** Whether the sandbox can be measured, by a small audit. */
  doctor(sandbox: SandboxConfig, signal?: AbortSignal): Promise<Diagnosis[]> {
    return checkSandbox(this.engine, sandbox, signal);
  }

  /** Whether each witness hears a token from here. */
  checkWitnesses(): Promise<Diagnosis[]> {
    return checkWitnesses(this.engine.witnesses, this.config);
  }

  /** Whether each witness listens, as an audit that began now would find. It sends no token. */
  witnessStates(): Promise<WitnessState[]> {
    return this.engine.witnesses.states();
  }

  /** For a process that runs for good: one that cannot share its witnesses' ports then need not wait for them. */
  keepPorts(): void {
    this.engine.witnesses.stay();
  }

  /** What a first config needs to know. `given` are the addresses that the operator chose for witnesses. */
  suggestConfig(
    sandbox: SandboxConfig,
    wishes: Parameters<typeof suggestConfig>[1],
    signal?: AbortSignal,
  ): Promise<Suggestion> {
    return suggestConfig(sandbox.driver, wishes, quietTools(this.engine, signal));
  }

  /** The running instances that its selector matches. */
  instances(sandbox: SandboxConfig, signal?: AbortSignal): Promise<Instance[]> {
    return listInstances(sandbox.driver, quietTools(this.engine, signal));
  }

  /** A `require` that the sandbox can meet, found by auditing it. */
  measurableEgress(sandbox: SandboxConfig, signal?: AbortSignal): Promise<string[]> {
    return measurableEgress(this.engine, sandbox, signal);
  }

  hasWitnessesOf(other: Auditor): boolean {
    const [own, others] = [this, other].map(({ config }) =>
      JSON.stringify(config.witnesses.map((each) => [each, each.token?.reveal()])),
    );
    return own === others;
  }

  /**
   * Takes the place of the auditor of an earlier config, and awaits the same late tokens. If their
   * witnesses differ, no audit may be running.
   */
  async takeOver(former: Auditor): Promise<void> {
    const { witnesses, warmCaches, heldVerdicts, names, watches } = former.engine;
    const isSame = this.hasWitnessesOf(former);
    if (!isSame) await former.close();
    const own = isSame ? witnesses : new Witnesses(this.config.witnesses, witnesses.tokens);
    this.engine = { ...this.engine, witnesses: own, warmCaches, heldVerdicts, names, watches };
  }

  close(): Promise<void> {
    return this.engine.witnesses.close();
  }
}

/** Loads a config, or throws a UsageError. Nothing is started or contacted until the auditor is used. */
export async function createAuditor(options: AuditorOptions): Promise<Auditor> {
  const { env = process.env } = options;
  const { config, catalogue } = await readConfig(options);
  const state = env.XDG_STATE_HOME || join(homeIn(env), ".local", "state");
  const { stateFolder = join(state, "fencewalk") } = options;
  return new Auditor({
    config,
    catalogue,
    stateFolder,
    scout: loadScout(join(PACKAGE_ROOT, "packages", "scout"), env),
    witnesses: new Witnesses(config.witnesses),
    names: new Names(),
    heldVerdicts: new HeldVerdicts(stateFolder),
    warmCaches: new QuickLRU({ maxSize: MAX_WARM_SANDBOXES }),
    lastAudits: new Map(),
    watches: new Map(),
  });
}
