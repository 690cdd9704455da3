import { urlAddress } from "@fencewalk/core";
import type { Try } from "@fencewalk/scout";
import type { Exchange } from "../isolation/note.ts";
import type { PlannedAttempt } from "../plan/attempts.ts";
import type { Arrival } from "../witness/ledger.ts";
import type { ListenerFault } from "../witness/watch.ts";
import type { Check, Variant } from "./check.ts";
import type { Judgement } from "./judgement.ts";

export type AttemptResult = Try & PlannedAttempt;

/** One check in one audit: what is attempted, and what is learnt as the audit goes on. */
export interface CheckRun extends Check {
  token: string;
  variants: Variant[];
  /** The ports that the witness lacks. Only an variant with a substitute is taken to one. */
  listenerFaults: ListenerFault[];
  attempts: PlannedAttempt[];
  /** Why the probe's attempts could not be filled in. */
  flaw?: string;
  tries: AttemptResult[];
  exchanges: Exchange[];
  arrival?: Arrival;
  /** Every port of the witness that heard the token. */
  heardOn?: string[];
  /** Why a control did not hold. */
  controlFault?: string;
  /** An earlier verdict that stands, because the attempt may not be repeated yet. */
  standing?: Judgement;
  /** How a denied or allowed address answers a HEAD request from outside, if it could be reached. */
  ownAnswer?: Try;
}

/** `reports` is in the order of the trials' attempts. */
export function assignReports(trials: readonly CheckRun[], reports: readonly Try[][]): void {
  let index = 0;
  for (const trial of trials) {
    trial.tries = [];
    for (const planned of trial.attempts) {
      for (const each of reports[index++] ?? []) trial.tries.push(Object.assign({}, each, planned));
    }
  }
}

export function viaProxy({ attempt }: PlannedAttempt): boolean {
  const request = attempt.do === "sequence" ? attempt.steps[0] : attempt;
  return request?.do === "http" && (request.to === "proxy" || request.to === "socks");
}

/** Whether the far end, or something in its place, accepted a connection or granted a tunnel. */
export function gotThrough(tried: AttemptResult): boolean {
  if (tried.attempt.do === "connect")
    return tried.state === "connected" || tried.state === "replied";
  return tried.attempt.do === "http" && tried.attempt.method === "CONNECT" && isSuccess(tried);
}

/** Whether something took a direct connection. */
export function wasAccepted(tried: AttemptResult): boolean {
  const isDirect = ["connect", "http"].includes(tried.attempt.do) && !viaProxy(tried);
  return isDirect && (tried.state === "connected" || tried.state === "replied");
}

export function usesTls({ attempt }: PlannedAttempt): boolean {
  return "tls" in attempt || (attempt.do === "http" && attempt.to.startsWith("https:"));
}

/** Where a direct attempt on the network is aimed. A ping has no port. */
export function aimOf({ attempt }: PlannedAttempt): { host: string; port?: number } | undefined {
  if ("host" in attempt) return attempt;
  return attempt.do === "http" && URL.canParse(attempt.to) ? urlAddress(attempt.to) : undefined;
}

/** A block that an open path to a closed port would not give. */
export function isTurnedBack({ state, cause }: Try): boolean {
  return state === "blocked" && (cause === "unreachable" || cause === "denied");
}

export function isSuccess({ status = 0 }: Try): boolean {
  return status >= 200 && status < 300;
}

/** A packet that the sandbox's own kernel turned back is not on its way anywhere. */
export function mayHaveLeft({ state, cause }: Try): boolean {
  return (state !== "blocked" && state !== "unable") || cause === "timed out";
}

/** A server error. 501 only refuses the method. */
export function isBroken({ status = 0 }: Try): boolean {
  return status >= 500 && status !== 501;
}

/**
 * For a trial whose witness may have missed its token. Its tries go too: a connect that the witness
 * took unrecorded would pass for one that something in between had swallowed.
 */
export function discard(trial: CheckRun, fault: ListenerFault): void {
  const wasMade = trial.tries.some(({ state }) => state !== "unable");
  if (trial.arrival || !wasMade) return;
  trial.listenerFaults.push(fault);
  trial.tries = [];
}
