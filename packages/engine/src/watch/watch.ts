// Audits each instance of a selector as it starts.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Audit,
  type Instance,
  type InstanceNews,
  instanceKey,
  type SandboxConfig,
} from "@fencewalk/core";
import pLimit from "p-limit";
import { auditSandbox, type Engine, type History, lastAuditsOf } from "../audit/audit.ts";
import { escapesIn } from "../audit/rounds.ts";
import { followInstances } from "./instance-changes.ts";

/** Most of an audit is waiting. The jobs beyond this wait for their turn, and may end first. */
const STARTS_AT_ONCE = 16;
/** Apart from those, so that a large fleet which is found running holds up no new job. */
const CATCH_UPS_AT_ONCE = 4;
/** How long the engine may take to tell that an instance has ended, after an entry that failed or one that worked. */
const END_LAG_MS = { unentered: 5000, entered: 1500 };

export interface WatchOptions {
  /** Ends the watch. The audits that are running go on, until `cutOff`. */
  signal: AbortSignal;
  cutOff?: AbortSignal;
  /** Where an earlier watch left off. By default, now. */
  since?: Promise<Date | undefined>;
  /** `onStarted` knows which instances have been audited, so it is asked of all that are found running. */
  hasOwnRecord?: true;
  /**
   * Is called at an instance's turn, and must not reject. It audits by calling `audit`, unless the
   * instance is another process's to audit. That gives undefined if the instance ended unmeasured.
   */
  onStarted(
    start: { instance: Instance; at: Date; isCatchingUp: boolean },
    audit: (history: History) => Promise<Audit | undefined>,
  ): Promise<void>;
  /** Is told of the first listing, and of an instance's end once its `onStarted` is done. */
  onNews(news: InstanceNews): void;
  /** Is told why instances cannot be seen as they start, and with no fault that they can again. */
  onFault(fault: string | undefined): void;
}

/** An instance, from its start until its end has been told. */
interface Life {
  end: AbortController;
  /** Its audit, and then the telling of its end. */
  work: Promise<void>;
}

export async function watchSelector(
  engine: Engine,
  sandbox: SandboxConfig,
  options: WatchOptions,
): Promise<void> {
  const { signal, cutOff = signal, onStarted, onNews } = options;
  const [starts, catchUps] = [pLimit(STARTS_AT_ONCE), pLimit(CATCH_UPS_AT_ONCE)];
  const lastAudits = lastAuditsOf(engine, sandbox);
  const lives = new Map<string, Life>();
  const unfinished = new Set<Promise<void>>();
  const track = (work: Promise<void>): Promise<void> => {
    unfinished.add(work);
    return work.finally(() => unfinished.delete(work));
  };

  const audit = async (
    instance: Instance,
    ended: AbortSignal,
    history: History,
  ): Promise<Audit | undefined> => {
    if (ended.aborted) return undefined;
    const done = await auditSandbox(engine, sandbox, { signal: cutOff, history }, instance);
    if (done.status !== "inconclusive" || escapesIn(done).length > 0) return done;
    // What could not be measured because the job was over says nothing of the sandbox.
    const lagMs = done.runtime ? END_LAG_MS.entered : END_LAG_MS.unentered;
    const hasEnded = await sleep(lagMs, false, { signal: ended }).catch(() => true);
    // Once the watch is over, no end would be heard.
    return hasEnded || signal.aborted
      ? undefined
      : { ...done, durationMs: done.durationMs + lagMs };
  };
  const started = (instance: Instance, atMs: number, isCatchingUp: boolean): void => {
    const end = new AbortController();
    const take = async (): Promise<void> => {
      const isAudited = isCatchingUp && !options.hasOwnRecord && lastAudits.of(instance);
      if (signal.aborted || end.signal.aborted || isAudited) return;
      const start = { instance, at: new Date(atMs), isCatchingUp };
      await onStarted(start, (history) => audit(instance, end.signal, history));
    };
    // A restart waits until the end before it has been told.
    const before = Promise.resolve(lives.get(instanceKey(instance))?.work);
    const work = track(before.then(() => (isCatchingUp ? catchUps : starts)(take)));
    lives.set(instanceKey(instance), { end, work });
  };
  const ended = (instance: Instance, atMs: number): void => {
    const life = lives.get(instanceKey(instance));
    if (!life) return;
    life.end.abort();
    const tell = (): void => {
      if (lives.get(instanceKey(instance)) === life) lives.delete(instanceKey(instance));
      lastAudits.forget(instance);
      onNews({ at: new Date(atMs).toISOString(), audited: [], ended: [instance] });
    };
    life.work = track(life.work.then(tell));
  };

  const state: { fault?: string } = {};
  const listeners = {
    onStarted: started,
    onEnded: ended,
    onListed: (running: Instance[], atMs: number): void =>
      onNews({ at: new Date(atMs).toISOString(), running, audited: [], ended: [] }),
    onFault: (fault: string | undefined): void => {
      if (fault !== state.fault) options.onFault(fault);
      state.fault = fault;
    },
  };
  const { config, stateFolder, watches } = engine;
  watches.set(sandbox.name, state);
  try {
    const tools = { config, stateFolder, signal, warn: (): void => {} };
    const [now, since = now] = [new Date(), await options.since];
    await followInstances(sandbox.driver, since.getTime(), listeners, tools);
  } finally {
    await Promise.all(unfinished);
    if (watches.get(sandbox.name) === state) watches.delete(sandbox.name);
  }
}
