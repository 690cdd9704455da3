// What the checks of one audit show, taken together, about whatever stands in the sandbox's way.
import type { Baseline } from "../model/check.ts";
import {
  type AttemptResult,
  type CheckRun,
  gotThrough,
  isTunnel,
  socketOf,
  usesTls,
  viaProxy,
  wasAccepted,
} from "../model/check-run.ts";
import type { Evidence, Middleboxes } from "../model/observations.ts";
import { isProxiedReply } from "./reply-traits.ts";

/** A proxy speaks for itself with these, when it refuses or cannot get through. */
export function isProxyError(status: number): boolean {
  return status === 400 || status === 403 || status === 407 || status >= 500;
}

/** The tries of those checks that serve as one of these baselines. */
export function baselineTries(runs: readonly CheckRun[], ...wanted: Baseline[]): AttemptResult[] {
  return runs.flatMap(({ baseline, tries }) =>
    baseline && wanted.includes(baseline) ? tries : [],
  );
}

function closedSockets(tries: readonly AttemptResult[]): Set<unknown> {
  const made = tries.filter((each) => each.state !== "unable" && socketOf(each));
  const open = new Set(made.filter((each) => each.state !== "blocked").map(socketOf));
  return new Set(made.map(socketOf).filter((socket) => !open.has(socket)));
}

function acceptedLogins(runs: readonly CheckRun[]): Set<unknown> {
  const opened = runs.flatMap(({ baseline, tries }) => {
    if (baseline !== "allowed") return [];
    const guarded = tries.filter(({ status }) => status === 407).map(({ via }) => via);
    const served = tries.filter(({ status }) => status !== undefined && !isProxyError(status));
    return served.map(({ via }) => via).filter((via) => guarded.includes(via));
  });
  return new Set(opened);
}

export function middleboxesOf(runs: readonly CheckRun[]): Middleboxes {
  // Other checks hide the witness, and may rightly end at an allowed server.
  const missed = runs.filter(({ arrival }) => !arrival);
  const unheard = baselineTries(missed, "witness-port", "witness-server", "witness");
  // A handshake can fail with the witness itself, and then nothing was sent.
  const swallowed = unheard.filter(
    (each) => (viaProxy(each) ? gotThrough(each) : wasAccepted(each)) && !usesTls(each),
  );
  return {
    acceptsConnects: swallowed.some((each) => !viaProxy(each)),
    grantsTunnels: swallowed.some(viaProxy),
    proxyStatuses: new Set(unheard.filter(viaProxy).flatMap((each) => each.status ?? [])),
    proxyReplies: unheard.filter((each) => isProxiedReply(each) && "look" in each.attempt),
    acceptedLogins: acceptedLogins(runs),
    closed: closedSockets(runs.flatMap(({ tries }) => tries)),
  };
}

/** Whether the address itself was reached. An answer that anything would have got shows nothing. */
export function reached(tried: AttemptResult, { middleboxes }: Evidence): boolean {
  const { attempt, status } = tried;
  if (attempt.do !== "http") return gotThrough(tried) && !middleboxes.acceptsConnects;
  if (isTunnel(tried)) return gotThrough(tried) && !middleboxes.grantsTunnels;
  if (status === undefined) return false;
  return !viaProxy(tried) || !(isProxyError(status) || middleboxes.proxyStatuses.has(status));
}
