import { Canaries } from "./canaries/canaries.ts";
import type { CanarySet } from "./canaries/canary-set.ts";
import { restsOnCanary } from "./canaries/reach.ts";
import { RemoteCanaries } from "./canaries/remote/remote-canaries.ts";
import type { AuditTools } from "./drivers/enter.ts";
import type { WarmCache } from "./drivers/warm-cache.ts";
import { Exchanges } from "./isolation/exchange.ts";
import { kindOf } from "./kinds/all.ts";
import { measure } from "./measure.ts";
import type { Check } from "./model/check.ts";
import { type CheckRun, discard } from "./model/check-run.ts";
import type { Scene } from "./model/judgement.ts";
import type { AuditContext } from "./model/kind.ts";
import { prepareTrial } from "./prepare.ts";
import { removeStaleDrafts } from "./state/files.ts";
import { ENTRY_LEASE_MS } from "./state/journal.ts";
import { Hearing } from "./witness/hearing.ts";
import { listenerFault, type Watch } from "./witness/watch.ts";
import type { Witnesses } from "./witness/witnesses.ts";

export interface Observation {
  trials: CheckRun[];
  setting: AuditContext;
  scene: Omit<Scene, "standIns" | "trials">;
  warnings: string[];
}

/** Takes back the tries at each witness that may have missed a token. Says whether any is at fault. */
function discardUnheard(trials: readonly CheckRun[], watches: readonly Watch[]): boolean {
  const troubled = watches.filter((watch) => {
    const trouble = watch.trouble();
    const own = trials.filter(({ target }) => target.witness?.name === watch.witness.name);
    if (trouble) for (const trial of own) discard(trial, listenerFault(trouble));
    return trouble !== undefined;
  });
  const faults = trials.flatMap(({ listenerFaults }) => listenerFaults);
  return troubled.length > 0 || faults.some(({ skippable }) => !skippable);
}

/** All of an audit that touches anything: plants the canaries, makes the attempts, and cleans up. */
export async function observe(
  checks: readonly Check[],
  given: Omit<AuditContext, "canaries">,
  witnesses: Witnesses,
  tools: AuditTools,
  last?: WarmCache,
  onCutShort?: (trials: readonly CheckRun[]) => void,
): Promise<Observation> {
  const { sandbox, stateFolder } = given;
  removeStaleDrafts(stateFolder);
  const targets = checks.flatMap((check) => (check.unconfigured ? [] : check.target));
  const { via } = sandbox.files;
  const canaries: CanarySet =
    via && targets.some(restsOnCanary) ? new RemoteCanaries(via, tools) : new Canaries(stateFolder);
  const warnings: string[] = [];
  const withRemote = checks.some(({ target }) => target.witness);
  const shift = await witnesses.beginShift({ withRemote });
  const hearing = new Hearing(witnesses.ledger, shift.watches);
  const setting = { ...given, canaries };
  let trials: CheckRun[] = [];
  const noteArrivals = (): void => {
    for (const trial of trials) {
      trial.arrival ??= hearing.arrivalOf(trial.token);
      if (trial.arrival) trial.heardOn = hearing.portsOf(trial.token);
    }
  };
  const run = async (): Promise<Observation> => {
    try {
      warnings.push(...(await canaries.sweep()));
      // The sandbox, its twin, and three entries each way for every peer.
      await canaries.plant(targets, (2 + 6 * sandbox.peers.length) * ENTRY_LEASE_MS);
      trials = checks.map((check) => prepareTrial(check, shift, setting));
      const entry = await measure(
        sandbox,
        trials,
        hearing,
        { ...tools, runtime: sandbox.runtime },
        last,
      );
      tools.signal?.throwIfAborted();
      if ("reply" in entry) {
        const exchanges = new Exchanges(
          tools,
          (trial, direction) => kindOf(trial.probe).notes?.(trial, direction, setting) ?? [],
        );
        await exchanges.run(sandbox, trials);
        warnings.push(...exchanges.warnings);
        tools.signal?.throwIfAborted();
      }
      const files = await canaries.inspect(sandbox.timeoutMs);
      const { sockets, linkFault, landmark } = canaries;
      // A copy: a failure while cleaning up takes nothing from what was seen.
      const farHost = canaries.farHost && { ...canaries.farHost };
      await hearing.catchUp();
      noteArrivals();
      const witnessLosses = discardUnheard(trials, shift.watches);
      const scene = { sandbox, entry, files, sockets, landmark, linkFault, farHost, witnessLosses };
      return { trials, setting, scene, warnings };
    } catch (error) {
      await hearing.catchUp().catch(() => {});
      throw error;
    } finally {
      try {
        warnings.push(...(await canaries.remove()));
      } finally {
        // Last of all, so that no token falls between this audit and the wait for late ones.
        noteArrivals();
        hearing.end();
      }
    }
  };
  return run().catch((error) => {
    onCutShort?.(trials);
    throw error;
  });
}
