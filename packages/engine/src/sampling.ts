// A selector, an image or a manifest is one sandbox, however many instances it has.
import { setTimeout as sleep } from "node:timers/promises";
import {
  checkKey,
  type Facts,
  type Result,
  type SandboxConfig,
  type Verdict,
} from "@fencewalk/core";
import { DriverError, type DriverTools } from "./driver/door.ts";
import { aimedAt, listInstances } from "./driver/instances.ts";

/** An engine takes a moment to notice that a container has ended. */
const LOOKS_AFTER_FAILURE = 4;
const LOOK_GAP_MS = 400;
const MAX_REPLACEMENTS = 5;
/** What one instance could not try is not contained just because another could. */
const WORST_FIRST: Verdict[] = ["escaped", "inconclusive", "skipped", "contained"];

/** The audit of one instance. */
export interface Round {
  instance?: string;
  /** The scout that ran, or null if none did. */
  runtime: string | null;
  results: Result[];
  facts?: Facts;
}

export type Auditing = (instance: SandboxConfig) => Promise<Round>;

/** The worst result of each check. */
export function mergeRounds(rounds: readonly Round[]): Result[] {
  const worst = new Map<string, Result>();
  for (const { instance, results } of rounds) {
    for (const result of results) {
      const known = worst.get(checkKey(result));
      if (known && WORST_FIRST.indexOf(known.verdict) <= WORST_FIRST.indexOf(result.verdict))
        continue;
      const isNews = result.verdict === "escaped" || result.verdict === "inconclusive";
      const reason = instance && isNews ? `In ${instance}: ${result.reason}` : result.reason;
      const where = instance && result.verdict === "escaped" ? { instance } : {};
      worst.set(checkKey(result), { ...result, reason, ...where });
    }
  }
  return [...worst.values()];
}

/** An instance that was entered by chance cannot clear those that leaked. */
function inDoubt(round: Round, missed: readonly string[]): Round {
  if (missed.length === 0) return round;
  const reason = `The instances could not be listed, so ${missed[0]}, which leaked, may have been missed.`;
  const doubt = { verdict: "inconclusive", proof: null, reason } as const;
  const results = round.results.map((each) =>
    each.verdict === "contained" ? { ...each, ...doubt } : each,
  );
  return { ...round, results };
}

function endedEarly(round: Round): Round {
  const cause =
    "It ended during the audit, and too few others lasted. Audit a fresh instance, with image or manifest.";
  const results = round.results.map((each) =>
    each.verdict === "inconclusive" ? { ...each, reason: `${cause} ${each.reason}` } : each,
  );
  return { ...round, results };
}

async function sampleSelected(
  sandbox: SandboxConfig,
  leakedIn: readonly string[],
  auditing: Auditing,
  tools: DriverTools,
): Promise<Round[]> {
  const list = (): Promise<string[] | undefined> =>
    listInstances(sandbox.driver, tools).catch((error) => {
      if (error instanceof DriverError) return undefined;
      throw error;
    });
  const listed = await list();
  // Entering by the selector itself gives each check the reason why there is no instance.
  if (!listed?.length) return [inDoubt(await auditing(sandbox), listed ? [] : leakedIn)];
  let running = listed;
  const hasVanished = async ({ instance = "", runtime, results }: Round): Promise<boolean> => {
    if (!results.some(({ verdict }) => verdict === "inconclusive")) return false;
    for (let look = 0; look < (runtime ? 1 : LOOKS_AFTER_FAILURE); look++) {
      if (look > 0) await sleep(LOOK_GAP_MS);
      running = (await list()) ?? running;
      if (!running.includes(instance)) return true;
    }
    return false;
  };

  const suspects = leakedIn.filter((name) => running.includes(name));
  const wanted = sandbox.sample + suspects.length;
  const [kept, vanished]: [Round[], Round[]] = [[], []];
  let instance = suspects[0] ?? running[0];
  while (instance && kept.length < wanted && vanished.length <= MAX_REPLACEMENTS) {
    const aimed = { ...sandbox, driver: aimedAt(sandbox.driver, instance) };
    const round = { ...(await auditing(aimed)), instance };
    ((await hasVanished(round)) ? vanished : kept).push(round);
    const tried = [...kept, ...vanished].map((each) => each.instance);
    instance = [...suspects, ...running].find((name) => !tried.includes(name));
  }
  // Those that stayed speak for the rest only if the sample is full, or no other is left to try.
  if (kept.length === 0 || (instance && kept.length < wanted))
    return [...kept, ...vanished.map(endedEarly)];
  // A token that got out is proof, though its instance is gone.
  const proofs = vanished.map((round) => ({
    ...round,
    results: round.results.filter(({ verdict }) => verdict === "escaped"),
  }));
  return [...kept, ...proofs.filter(({ results }) => results.length > 0)];
}

/** Those in `leakedIn` are audited too: a finding must not resolve because a sample missed them. */
export async function sample(
  sandbox: SandboxConfig,
  leakedIn: readonly string[],
  auditing: Auditing,
  tools: DriverTools,
): Promise<Round[]> {
  if (sandbox.driver.selector) return sampleSelected(sandbox, leakedIn, auditing, tools);
  const rounds: Round[] = [];
  // What did not start once would cost its whole timeout each time.
  while (rounds.length < sandbox.sample && rounds.at(-1)?.runtime !== null) {
    rounds.push(await auditing(sandbox));
  }
  return rounds;
}
