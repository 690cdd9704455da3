// Steps 2 to 5: all of an audit that touches anything. What it gives is all that the judges get.

import { Canaries, hostFor } from "../canaries/canaries.ts";
import { readThisMachine } from "../discovery/this-machine.ts";
import { type AuditTools, enter, ordersFor, type ScoutTools } from "../drivers/enter.ts";
import { DRIVERS } from "../drivers/registry.ts";
import type { WarmCache } from "../drivers/warm-cache.ts";
import { pathsOf } from "../model/canary.ts";
import type { Check } from "../model/check.ts";
import { type CheckRun, mayHaveLeft, takeTries } from "../model/check-run.ts";
import type { Judgement } from "../model/judgement.ts";
import type { AuditContext } from "../model/kind.ts";
import type { Trouble } from "../model/listener.ts";
import { listenerFault } from "../model/listener.ts";
import type { Observations, ScoutReport } from "../model/observations.ts";
import { needsSibling, placementOf, type ThisMachine } from "../model/placement.ts";
import type { ScoutAnswer, ScoutRun } from "../model/scout-run.ts";
import { removeStaleDrafts } from "../state/files.ts";
import { ENTRY_LEASE_MS } from "../state/journal.ts";
import type { WitnessSession } from "../witness/session.ts";
import type { Witnesses } from "../witness/witnesses.ts";
import { runControls, SETTLE_MS } from "./controls.ts";
import { exchangeNotes } from "./exchange.ts";
import { followMounts } from "./follow-mounts.ts";
import { prepareRun } from "./prepare.ts";

export interface ObserveOptions extends Pick<AuditContext, "sandbox" | "catalogue"> {
  witnesses: Witnesses;
  tools: AuditTools;
  warmCache?: WarmCache;
  heldVerdict(check: Check): Judgement | undefined;
  /** It is about to reject. These have their arrivals so far. */
  onCutShort(runs: CheckRun[]): void;
}

function withArrivals(runs: readonly CheckRun[], session: WitnessSession): CheckRun[] {
  return runs.map((run) => {
    const arrival = session.arrivalOf(run.token);
    return arrival ? { ...run, arrival, heardOn: session.portsOf(run.token) } : run;
  });
}

function aimsAtWitness({ target, attempts }: CheckRun): boolean {
  return !!target.witness && attempts.length > 0;
}

/** Step 3: enters the sandbox once, for all the checks' attempts. */
async function attempt(
  prepared: readonly CheckRun[],
  { sandbox, tools, warmCache }: ObserveOptions,
  session: WitnessSession,
): Promise<[ScoutRun, CheckRun[]]> {
  const witnessed = prepared.filter(aimsAtWitness);
  await session.expect(witnessed.map(({ token, target: { permitted } }) => ({ token, permitted })));
  const attempts = prepared.flatMap((run) => run.attempts.map((each) => each.attempt));
  const orders = { ...ordersFor(sandbox, attempts), isAudit: true };
  const entry = await enter(
    sandbox.driver,
    orders,
    { ...tools, runtime: sandbox.runtime },
    warmCache,
  );
  const reports = ("reply" in entry ? entry.reply.reports : []).values();
  const runs = prepared.map((run) => ({ ...run, tries: takeTries(run.attempts, reports) }));
  return [entry, withArrivals(runs, session)];
}

function awaitTokens(
  runs: readonly CheckRun[],
  entry: ScoutRun,
  session: WitnessSession,
): Promise<void> {
  const onTheirWay = runs
    .filter(aimsAtWitness)
    .filter(({ tries }) => "failure" in entry || tries.some(mayHaveLeft));
  const tokens = onTheirWay.map(({ token }) => token);
  return session.waitFor(tokens, SETTLE_MS);
}

/** A sandbox with a kernel of its own cannot show where its engine is, but a plain instance can. */
async function enterSibling(
  { driver, ...sandbox }: AuditContext["sandbox"],
  entry: ScoutRun,
  machine: ThisMachine,
  tools: ScoutTools,
): Promise<ScoutAnswer | undefined> {
  if ("failure" in entry || !needsSibling(sandbox, entry, machine)) return undefined;
  const image = entry.image ?? driver.image;
  const sibling = image && DRIVERS[driver.type].sibling?.(driver, image);
  if (!sibling) return undefined;
  const orders = { attempts: [], timeoutMs: sandbox.timeoutMs };
  const found = await enter(sibling, orders, tools);
  return "reply" in found ? found : undefined;
}

/**
 * Takes back the tries at a witness that may have missed a token: a connect that it took unrecorded
 * would pass for one that something in between had swallowed.
 */
function unlessUnheard(run: CheckRun, troubles: Map<unknown, Trouble | undefined>): CheckRun {
  const trouble = troubles.get(run.target.witness?.name);
  if (!trouble || run.arrival || run.tries.every(({ state }) => state === "unable")) return run;
  return { ...run, tries: [], listenerFaults: [...run.listenerFaults, listenerFault(trouble)] };
}

function reportOf(entry: ScoutRun): ScoutReport {
  if ("failure" in entry) return { failure: entry.failure };
  const {
    reply: { reports: _reports, ...said },
    launch: _launch,
    ...rest
  } = entry;
  return { ...rest, ...said };
}

export async function observe(
  checks: readonly Check[],
  options: ObserveOptions,
): Promise<[Observations, ScoutRun]> {
  const { sandbox, catalogue, witnesses, tools } = options;
  removeStaleDrafts(tools.stateFolder);
  const targets = checks.flatMap((check) => (check.skip ? [] : check.target));
  const host = hostFor(sandbox, targets, tools);
  const canaries = new Canaries(host);
  const needsWitness = checks.some(({ target }) => target.witness);
  const session = await witnesses.begin(({ url }) => needsWitness || !url);
  const machine = readThisMachine();
  const context = { sandbox, catalogue, canaries, ownFacts: machine.facts };
  const anyRuntime = { ...tools, runtime: "auto" } as const;
  let runs: CheckRun[] = [];

  const measure = async (): Promise<[Omit<Observations, "runs">, ScoutRun]> => {
    for (const warning of await host.open()) tools.warn(warning);
    // The sandbox twice, its twin or sibling, and three entries each way for every peer.
    await canaries.plant(targets, (3 + 6 * sandbox.peers.length) * ENTRY_LEASE_MS);
    runs = checks.map((check) =>
      prepareRun(check, context, session.faultOf, options.heldVerdict(check)),
    );
    const [entry, attempted] = await attempt(runs, options, session);
    runs = attempted;
    const [controlled, sibling] = await Promise.all([
      runControls(runs, sandbox, session, anyRuntime),
      enterSibling(sandbox, entry, machine, anyRuntime),
      awaitTokens(runs, entry, session),
    ]);
    tools.signal?.throwIfAborted();
    runs = controlled;
    if ("reply" in entry) {
      runs = await followMounts(runs, entry, context, { ...tools, runtime: sandbox.runtime });
      runs = await exchangeNotes(runs, context, tools);
    }
    tools.signal?.throwIfAborted();
    const report = await canaries.inspect(sandbox.timeoutMs);
    await session.catchUp();
    const troubles = new Map(session.statuses.map((each) => [each.witness.name, each.trouble()]));
    runs = withArrivals(runs, session).map((run) => unlessUnheard(run, troubles));
    const placement = placementOf({
      ...{ sandbox, sibling, machine, via: report.via?.host },
      answer: "reply" in entry ? entry : undefined,
      canaryPaths: targets.flatMap((target) => pathsOf(target, report)),
      witnesses: session.statuses.map(({ witness }) => witness),
    });
    const witnessLosses =
      [...troubles.values()].some(Boolean) ||
      runs.some(({ listenerFaults }) => listenerFaults.some(({ skippable }) => !skippable));
    return [{ sandbox, scout: reportOf(entry), placement, canaries: report, witnessLosses }, entry];
  };

  try {
    const [seen, entry] = await measure().finally(async () => {
      for (const warning of await host.close()) tools.warn(warning);
    });
    // Last of all, so that no token falls between this audit and the wait for late ones.
    return [{ ...seen, runs: withArrivals(runs, session) }, entry];
  } catch (error) {
    await session.catchUp().catch(() => {});
    options.onCutShort(withArrivals(runs, session));
    throw error;
  } finally {
    session.end();
  }
}
