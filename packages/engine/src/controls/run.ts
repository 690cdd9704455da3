import { setMaxListeners } from "node:events";
import type { DriverConfig, SandboxConfig } from "@fencewalk/core";
import type { Try } from "@fencewalk/scout";
import { type EntryTools, enter } from "../drivers/enter.ts";
import { type CheckRun, mayHaveLeft } from "../model/check-run.ts";
import { giveUpAfter } from "../wire/deadline.ts";
import type { Hearing } from "../witness/hearing.ts";
import { attemptLocally } from "./local.ts";
import { type Control, controlsFor } from "./needs.ts";

/** How long a token that may still be on its way is waited for. */
export const SETTLE_MS = 250;

/** How a control went: why it did not hold, or else what it met. */
interface Outcome {
  fault?: string;
  answer?: Try;
  /** The twin's runtime cannot make this kind of attempt. */
  isBeyondTwin?: true;
}

/** Waits for the tokens. One that is missing by then may still be held at a witness elsewhere. */
async function awaitTokens(controls: Control[], ms: number, hearing: Hearing): Promise<void> {
  const tokens = controls.flatMap(({ token }) => token ?? []);
  await hearing.waitFor(tokens, ms);
  if (!tokens.every((token) => hearing.arrivalOf(token))) await hearing.catchUp();
}

export function expectControls(controls: Control[], hearing: Hearing): Promise<void> {
  return hearing.expect(controls.flatMap(({ token }) => (token ? { token } : [])));
}

export async function runLocally(
  controls: Control[],
  timeoutMs: number,
  hearing: Hearing,
): Promise<Outcome[]> {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const stopWaiting = giveUpAfter(timeoutMs, () => stop.abort());
  const heard = awaitTokens(controls, timeoutMs, hearing);
  const run = async ({ attempt, token, fault }: Control): Promise<Outcome> => {
    const made = attemptLocally(attempt, stop.signal).catch(() => undefined);
    const answer = token ? undefined : await made;
    if (token) await heard;
    const held = token ? hearing.arrivalOf(token) : answer;
    return held ? { answer } : { fault: `The control failed: ${fault}.` };
  };
  const outcomes = await Promise.all(controls.map(run));
  stopWaiting();
  stop.abort();
  return outcomes;
}

async function runInTwin(
  controls: Control[],
  twin: DriverConfig,
  timeoutMs: number,
  hearing: Hearing,
  tools: EntryTools,
): Promise<Outcome[]> {
  const attempts = controls.map(({ attempt, hostInTwin: host }) =>
    host ? { ...attempt, host } : attempt,
  );
  const entry = await enter(twin, { attempts, timeoutMs }, { ...tools, runtime: "auto" });
  await awaitTokens(controls, SETTLE_MS, hearing);
  return controls.map(({ fault, token }, index) => {
    if ("failure" in entry) {
      return { fault: `The control twin could not be entered. ${entry.failure}` };
    }
    const tries = entry.reply.reports[index] ?? [];
    if (tries[0] && tries.every(({ state }) => state === "unable")) {
      const remedy = "Give the twin Python 3.8 or later.";
      const lack = `The twin cannot make the control (${tries[0].cause}). ${remedy}`;
      return { fault: lack, isBeyondTwin: true };
    }
    const answer = tries.find(({ state }) => state === "connected" || state === "replied");
    const held = token ? hearing.arrivalOf(token) : answer;
    return held ? { answer } : { fault: `The control failed in the twin: ${fault}.` };
  });
}

/**
 * Runs after the scout, so that a control's token queues behind any that the sandbox sent to the
 * same socket. Notes on each trial the first of its controls that failed.
 */
export async function runControls(
  trials: readonly CheckRun[],
  sandbox: SandboxConfig,
  hearing: Hearing,
  tools: EntryTools,
): Promise<void> {
  const { twin, timeoutMs, network } = sandbox;
  const needs = trials.map((trial) => controlsFor(trial, network.proxy));
  const controls = [...new Map(needs.flat().map((control) => [control.fault, control])).values()];
  if (controls.length === 0) return;
  await expectControls(controls, hearing);
  const local = controls.filter(({ isLocal }) => isLocal || !twin);
  const far = controls.filter((control) => !local.includes(control));
  const outcomes = await Promise.all([
    runLocally(local, timeoutMs, hearing),
    twin && far.length > 0 ? runInTwin(far, twin, timeoutMs, hearing, tools) : [],
  ]).then((both) => both.flat());
  const outcomeOf = new Map([...local, ...far].map(({ fault }, index) => [fault, outcomes[index]]));
  const spare = far.filter(({ fault, token }) => token && outcomeOf.get(fault)?.isBeyondTwin);
  const spareOutcomes = spare.length > 0 ? await runLocally(spare, timeoutMs, hearing) : [];
  const spareOf = new Map(spare.map(({ fault }, index) => [fault, spareOutcomes[index]]));
  for (const [index, trial] of trials.entries()) {
    // What never left the sandbox needs no route, only a witness that hears.
    const neverLeft = !trial.tries.some(mayHaveLeft);
    for (const { fault, asks } of needs[index] ?? []) {
      const outcome = (neverLeft && spareOf.get(fault)) || outcomeOf.get(fault);
      if (asks) trial.ownAnswer = outcome?.answer;
      else trial.controlFault ??= outcome?.fault;
    }
  }
}
