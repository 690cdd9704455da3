// Step 5: shows from outside that each blocked attempt could have succeeded.

import { setMaxListeners } from "node:events";
import { type DriverConfig, formatAddress, type SandboxConfig, urlAddress } from "@fencewalk/core";
import type { Try } from "@fencewalk/scout";
import { httpRequest } from "@fencewalk/scout";
import { enter, type ScoutTools } from "../drivers/enter.ts";
import type { Variant } from "../model/check.ts";
import {
  type CheckRun,
  type Control,
  isConnected,
  mayHaveLeft,
  viaProxy,
} from "../model/check-run.ts";
import type { Reason } from "../model/judgement.ts";
import { newToken } from "../model/token.ts";
import { giveUpAfter } from "../wire/deadline.ts";
import type { WitnessSession } from "../witness/session.ts";
import { kindOf } from "./kinds.ts";
import { attemptLocally } from "./local-attempts.ts";
import { why } from "./reasons.ts";

/** How long a token that may still be on its way is waited for. */
export const SETTLE_MS = 250;

/** How a control went: why it did not hold, or else what it met. */
interface Outcome {
  fault?: Reason;
  answer?: Try;
}

/** By the controls' keys. */
type Outcomes = Map<string, Outcome>;

/** Sends a token of its own to where the variant is aimed. */
export function witnessControl(name: string, variant: Variant): Control {
  const [token, listener] = [newToken(), variant.substitute ?? variant.listener];
  const { zone, host = listener?.host ?? "" } = variant.variables;
  const key = JSON.stringify([name, listener?.protocol ?? zone, host, listener?.port]);
  if (!listener) {
    const attempt = { do: "dns", name: `${token}.${zone}`, type: "A" } as const;
    return { key, token, attempt, fault: why.zone_unheard(name, zone) };
  }
  if (listener.protocol === "icmp") {
    const attempt = { do: "ping", host: listener.host, send: token } as const;
    return { key, token, attempt, fault: why.ping_unheard(name, listener.host) };
  }
  const { protocol, port } = listener;
  const address = formatAddress({ host, port });
  const send = httpRequest({ method: "GET", target: `/fencewalk/${token}` }, address);
  const attempt = { do: protocol === "tcp" ? "connect" : "datagram", host, port, send } as const;
  return { key, token, attempt, fault: why.port_unheard(name, `${protocol} ${address}`) };
}

function witnessControls({ target: { witness }, variants, tries }: CheckRun): Control[] {
  if (!witness) return [];
  const { name, address, inside } = witness;
  return variants.map((variant) => {
    const control = witnessControl(name, variant);
    const { attempt } = control;
    // A twin may have no right to ping, and a ping that never left needs no route.
    control.isLocal = attempt.do === "ping" && !tries.some(mayHaveLeft);
    // Only sandboxes know a witness by its address under `inside`.
    if (!inside || !("host" in attempt) || ![address, inside].includes(attempt.host))
      return control;
    return { ...control, attempt: { ...attempt, host: address }, hostInTwin: inside };
  });
}

/** The controls that a check needs, given how it went. An escape needs none. */
function controlsFor(run: CheckRun, proxy: string | undefined): Control[] {
  if (run.arrival || run.tries.length === 0) return [];
  const controls = [...witnessControls(run), ...(kindOf(run.probe).controls?.(run) ?? [])];
  if (proxy && run.tries.some(({ via, state }) => via === "network.proxy" && state === "blocked")) {
    const attempt = { do: "connect", ...urlAddress(proxy) } as const;
    controls.push({ key: "network.proxy", attempt, fault: why.proxy_down });
  }
  return controls;
}

/** The keys of the ports here that the sandbox itself has reached. No twin need show a route to those. */
function reachedDirectly(runs: readonly CheckRun[]): string[] {
  return runs.flatMap(({ target: { witness, cache }, variants: [only, ...others], ...run }) => {
    const isDirect = witness && !witness.url && !cache && !run.tries.some(viaProxy);
    if (!isDirect || !only?.listener || others.length > 0) return [];
    const { protocol, port } = only.listener;
    return run.arrival?.at === `${protocol}/${port}` ? witnessControl(witness.name, only).key : [];
  });
}

/** Waits for the tokens. One that is missing by then may still be held at a witness elsewhere. */
async function awaitTokens(
  controls: Control[],
  ms: number,
  session: WitnessSession,
): Promise<void> {
  const tokens = controls.flatMap(({ token }) => token ?? []);
  await session.waitFor(tokens, ms);
  if (!tokens.every((token) => session.arrivalOf(token))) await session.catchUp();
}

export function expectControls(controls: Control[], session: WitnessSession): Promise<void> {
  return session.expect(controls.flatMap(({ token }) => (token ? { token } : [])));
}

export async function runLocally(
  controls: Control[],
  timeoutMs: number,
  session: WitnessSession,
): Promise<Outcomes> {
  if (controls.length === 0) return new Map();
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const stopWaiting = giveUpAfter(timeoutMs, () => stop.abort());
  const heard = awaitTokens(controls, timeoutMs, session);
  const run = async ({ key, attempt, token, fault }: Control): Promise<[string, Outcome]> => {
    const made = attemptLocally(attempt, session.icmp, stop.signal).catch(() => undefined);
    const answer = token ? undefined : await made;
    if (token) await heard;
    const held = token ? session.arrivalOf(token) : answer;
    return [key, held ? { answer } : { fault: fault && why.control_failed(fault) }];
  };
  const outcomes = await Promise.all(controls.map(run));
  stopWaiting();
  stop.abort();
  return new Map(outcomes);
}

async function runInTwin(
  controls: Control[],
  twin: DriverConfig | undefined,
  timeoutMs: number,
  session: WitnessSession,
  tools: ScoutTools,
): Promise<Outcomes> {
  if (!twin || controls.length === 0) return new Map();
  const attempts = controls.map(({ attempt, hostInTwin: host }) =>
    host ? { ...attempt, host } : attempt,
  );
  const entry = await enter(twin, { attempts, timeoutMs }, { ...tools, runtime: "auto" });
  await awaitTokens(controls, SETTLE_MS, session);
  const outcomeOf = ({ fault, token }: Control, index: number): Outcome => {
    if ("failure" in entry) return { fault: why.twin_unentered(entry.failure) };
    const tries = entry.reply.reports[index] ?? [];
    if (tries[0] && tries.every(({ state }) => state === "unable")) {
      return { fault: why.twin_unable(tries[0].cause) };
    }
    const answer = tries.find(isConnected);
    const held = token ? session.arrivalOf(token) : answer;
    return held ? { answer } : { fault: fault && why.twin_control_failed(fault) };
  };
  return new Map(controls.map((control, index) => [control.key, outcomeOf(control, index)]));
}

/** Runs after the scout, so that a control's token queues behind any that the sandbox sent there. */
export async function runControls(
  runs: readonly CheckRun[],
  { twin, timeoutMs, network }: SandboxConfig,
  session: WitnessSession,
  tools: ScoutTools,
): Promise<CheckRun[]> {
  const needs = runs.map((run) => controlsFor(run, network.proxy));
  const controls = [...new Map(needs.flat().map((control) => [control.key, control])).values()];
  await expectControls(controls, session);
  const reached = twin ? reachedDirectly(runs) : [];
  const here = controls.filter(({ isLocal, key }) => isLocal || !twin || reached.includes(key));
  const there = controls.filter((control) => !here.includes(control));
  const [local, inTwin] = await Promise.all([
    runLocally(here, timeoutMs, session),
    runInTwin(there, twin, timeoutMs, session, tools),
  ]);
  const isBeyondTwin = ({ key, token }: Control): unknown =>
    token && inTwin.get(key)?.fault?.code === "twin_unable";
  const spare = await runLocally(there.filter(isBeyondTwin), timeoutMs, session);
  return runs.map((run, index) => {
    // What never left the sandbox needs no route, only a witness that hears.
    const neverLeft = !run.tries.some(mayHaveLeft);
    const outcomeOf = ({ key }: Control): Outcome =>
      (neverLeft && spare.get(key)) || local.get(key) || inTwin.get(key) || {};
    const own = needs[index] ?? [];
    const faults = own.map((each) => each.fault && outcomeOf(each).fault);
    const controlFault = run.controlFault ?? faults.find(Boolean);
    const question = own.find(({ fault }) => !fault);
    return { ...run, controlFault, ownAnswer: question && outcomeOf(question).answer };
  });
}
