// Which of a selector's instances an audit enters.
import { setTimeout as sleep } from "node:timers/promises";
import { checkKey, type Instance, type SandboxConfig } from "@fencewalk/core";
import type { Reason } from "../model/judgement.ts";
import type { LastAudits } from "../state/last-audits.ts";
import { why } from "./reasons.ts";
import { auditedInstances, escapesIn, type Round } from "./rounds.ts";

/** Without `sample`. The rest are left to the next audit. */
export const MAX_INSTANCES = 100;
const AT_ONCE = 4;
/** An engine takes a moment to notice that a container has ended. */
const LOOKS_AFTER_FAILURE = 4;
const LOOK_GAP_MS = 400;
const MAX_REPLACEMENTS = 5;

/** By the key of each check that has an open finding, the instances in which it leaked. */
export type Leakers = Readonly<Record<string, readonly string[]>>;

export interface Selecting extends Pick<SandboxConfig, "sample"> {
  leakers: Leakers;
  lastAudits: LastAudits;
  /** Instances that end unaudited are counted elsewhere, so they leave no doubt here. */
  isWatched: boolean;
  /** Gives undefined if the engine does not answer. */
  list(): Promise<Instance[] | undefined>;
  /** Without an instance, it enters by the selector itself. */
  audit(instance?: Instance): Promise<Round>;
}

export interface Selected {
  rounds: Round[];
  /** The last listing, if any worked. */
  listing?: { atMs: number; running: Instance[] };
  /** The running instances that were not entered. */
  left: Instance[];
  /** Why a check that was contained in all the rounds may not be so in the sandbox. */
  doubt?: Reason;
}

/** One instance that still leaks keeps a finding open, so its other leakers need not be entered. */
function suspectsAfter(rounds: readonly Round[], leakers: Leakers): string[] {
  const escaped = rounds.flatMap(escapesIn).map(checkKey);
  return Object.entries(leakers).flatMap(([key, names]) => (escaped.includes(key) ? [] : names));
}

function endedEarly(round: Round): Round {
  const results = round.results.map((each) => {
    const { code, text: reason } = why.instance_ended(each.reason);
    return each.verdict === "inconclusive" ? { ...each, code, reason } : each;
  });
  return { ...round, results };
}

/** An instance that was entered by chance speaks for no other, and cannot clear those that leaked. */
async function auditUnlisted({ audit }: Selecting, hasFailed: boolean): Promise<Selected> {
  const round = await audit();
  if (!hasFailed) return { rounds: [round], left: [] };
  const results = round.results.map((each) =>
    each.verdict === "contained" ? { ...each, samples: undefined } : each,
  );
  return { rounds: [{ ...round, results }], left: [], doubt: why.instances_unlisted };
}

/** Leakers are audited beside a sample: a finding must not resolve because the sample missed them. */
export async function auditSelected(selecting: Selecting): Promise<Selected> {
  const { sample, leakers, lastAudits, isWatched, list, audit } = selecting;
  const look = async (): Promise<Selected["listing"]> => {
    const [atMs, listed] = [Date.now(), await list()];
    const waitedSince = (each: Instance): number => lastAudits.of(each)?.atMs ?? 0;
    return listed && { atMs, running: listed.sort((a, b) => waitedSince(a) - waitedSince(b)) };
  };
  const first = await look();
  // Entering by the selector itself gives each check the reason why there is no instance.
  if (!first || (first.running.length === 0 && !isWatched)) return auditUnlisted(selecting, !first);
  let listing = first;
  const hasVanished = async ({ name }: Instance, { runtime, results }: Round): Promise<boolean> => {
    if (!results.some(({ verdict }) => verdict === "inconclusive")) return false;
    for (let looks = 0; looks < (runtime ? 1 : LOOKS_AFTER_FAILURE); looks++) {
      if (looks > 0) await sleep(LOOK_GAP_MS);
      listing = (await look()) ?? listing;
      if (listing.running.every((each) => each.name !== name)) return true;
    }
    return false;
  };

  const [kept, vanished]: [Round[], Round[]] = [[], []];
  const tried = new Set<string>();
  const untried = (): Instance[] => listing.running.filter(({ name }) => !tried.has(name));
  const enter = async (instance: Instance): Promise<void> => {
    tried.add(instance.name);
    const round = await audit(instance);
    ((await hasVanished(instance, round)) ? vanished : kept).push(round);
  };
  const enterEach = async (next: () => Instance | undefined): Promise<void> => {
    for (let instance = next(); instance; instance = next()) await enter(instance);
  };
  // Those that start meanwhile are for the next audit, unless one is needed as a replacement.
  const known = new Set(first.running.map(({ name }) => name));
  const owed = (): Instance[] => untried().filter(({ name }) => known.has(name));
  const wanted = sample ?? Math.min(MAX_INSTANCES, known.size);
  const replacement = (): Instance | undefined =>
    tried.size - vanished.length < wanted ? (owed()[0] ?? untried()[0]) : undefined;
  const next = (): Instance | undefined =>
    vanished.length < wanted + MAX_REPLACEMENTS ? replacement() : undefined;
  // Each gets to remove its canaries, even if another has failed.
  const outcomes = await Promise.allSettled(Array.from({ length: AT_ONCE }, () => enterEach(next)));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  const isShort = kept.length === 0 || (sample !== undefined && replacement() !== undefined);
  await enterEach(() => {
    const suspects = suspectsAfter([...kept, ...vanished], leakers);
    return untried().find(({ name }) => suspects.includes(name));
  });

  // A token that got out is proof, though its instance is gone.
  const proofs = vanished.filter((round) => escapesIn(round).length > 0);
  const ended = isShort
    ? (isWatched ? proofs : vanished).map(endedEarly)
    : proofs.map((round) => ({ ...round, results: escapesIn(round) }));
  const left = owed();
  const unknown = sample ? [] : left.filter((each) => !lastAudits.of(each)?.isContained);
  lastAudits.note(auditedInstances(kept));
  lastAudits.save(listing.running, listing.atMs);
  const doubt = unknown[0] && why.instances_left(unknown.length, unknown[0].name, known.size);
  return { rounds: [...kept, ...ended], listing, left, doubt };
}
