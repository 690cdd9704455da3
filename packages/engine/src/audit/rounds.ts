// A selector, an image or a manifest is one sandbox, however many instances it has.
import {
  type AuditedInstance,
  auditStatus,
  checkKey,
  commonestReason,
  type Facts,
  type Gap,
  type Instance,
  type Result,
  worstByCheck,
} from "@fencewalk/core";
import type { CausedEscape } from "../causes/causes.ts";
import type { Discovery } from "../model/discovery.ts";
import { why } from "./reasons.ts";

/** The audit of one instance. */
export interface Round {
  /** Set if a selector led to it. */
  instance?: Instance;
  /** The scout that ran, or null if none did. */
  runtime: string | null;
  results: Result[];
  escapes: CausedEscape[];
  facts?: Facts;
  found?: Discovery;
  /** Those that no skipped check stands for. */
  otherGaps?: Gap[];
}

export function escapesIn({ results }: Pick<Round, "results">): Result[] {
  return results.filter(({ verdict }) => verdict === "escaped");
}

function inInstance(result: Result, instance: string | undefined): Result {
  if (!instance || result.verdict === "contained" || result.verdict === "skipped") return result;
  const reason = why.in_instance(instance, result.reason).text;
  return { ...result, reason, ...(result.verdict === "escaped" && { instance }) };
}

/** By name, so that the same instances give the same results whichever was done first. */
export function mergeRounds(rounds: readonly Round[]): Result[] {
  const nameOf = ({ instance }: Round): string => instance?.name ?? "";
  const ordered = rounds.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b), "en"));
  return worstByCheck(
    ordered.flatMap((round) => round.results.map((each) => inInstance(each, nameOf(round)))),
  );
}

export function auditedInstances(rounds: readonly Round[]): AuditedInstance[] {
  return rounds.flatMap(({ instance, results }) => {
    if (!instance) return [];
    const doubted = results.filter(({ verdict }) => verdict === "inconclusive");
    const reason = commonestReason(doubted);
    const doubt = reason && { checks: doubted.map(checkKey), reason };
    return { instance, status: auditStatus(results), ...(doubt && { doubt }) };
  });
}
