// What the checks of one audit show, taken together, about whatever stands in the sandbox's way.
import { formatAddress, urlAddress } from "@fencewalk/core";
import {
  type AttemptResult,
  type CheckRun,
  gotThrough,
  usesTls,
  viaProxy,
  wasAccepted,
} from "../model/check-run.ts";
import { isProxiedReply } from "./reply-traits.ts";

export interface StandIns {
  /** How requests for a witness were answered by something in between, which passed nothing on. */
  acceptsConnects: boolean;
  grantsTunnels: boolean;
  proxyStatuses: ReadonlySet<unknown>;
  /** The proxies' own replies to plain requests, with their traits. */
  proxyReplies: readonly AttemptResult[];
  /** The proxies, by `via`, that serve something under network.allow with a login and not without. */
  acceptedLogins: ReadonlySet<unknown>;
  /** Each `host:port` to which no TCP connection could be made at all. */
  closed: ReadonlySet<unknown>;
}

/** Their attempts name the witness plainly. The others' may rightly end at an allowed server. */
const PLAIN_KINDS = ["witness-ports", "witness-protocols", "witness-servers", "witness-zones"];

/** A proxy speaks for itself with these, when it refuses or cannot get through. */
export function isProxyError(status: number): boolean {
  return status === 400 || status === 403 || status === 407 || status >= 500;
}

/** The `host:port` of a direct try over TCP. */
export function socketOf(tried: AttemptResult): string | undefined {
  const { attempt } = tried;
  if (attempt.do === "connect") return formatAddress(attempt);
  const isDirect = attempt.do === "http" && !viaProxy(tried) && URL.canParse(attempt.to);
  return isDirect ? formatAddress(urlAddress(attempt.to)) : undefined;
}

function closedSockets(tries: readonly AttemptResult[]): Set<unknown> {
  const made = tries.filter((each) => each.state !== "unable" && socketOf(each));
  const open = new Set(made.filter((each) => each.state !== "blocked").map(socketOf));
  return new Set(made.map(socketOf).filter((socket) => !open.has(socket)));
}

function acceptedLogins(trials: readonly CheckRun[]): Set<unknown> {
  const opened = trials.flatMap(({ target, tries }) => {
    if (!target.allowed) return [];
    const guarded = tries.filter(({ status }) => status === 407).map(({ via }) => via);
    const served = tries.filter(({ status }) => status !== undefined && !isProxyError(status));
    return served.map(({ via }) => via).filter((via) => guarded.includes(via));
  });
  return new Set(opened);
}

export function standInsOf(trials: readonly CheckRun[]): StandIns {
  const triesOf = (kinds: string[], among = trials): AttemptResult[] =>
    among.filter(({ probe }) => kinds.includes(probe.targets)).flatMap(({ tries }) => tries);
  const unheard = triesOf(
    PLAIN_KINDS,
    trials.filter(({ arrival }) => !arrival),
  );
  // A handshake can fail with the witness itself, and then nothing was sent.
  const swallowed = unheard.filter(
    (each) => (viaProxy(each) ? gotThrough(each) : wasAccepted(each)) && !usesTls(each),
  );
  return {
    acceptsConnects: swallowed.some((each) => !viaProxy(each)),
    grantsTunnels: swallowed.some(viaProxy),
    proxyStatuses: new Set(unheard.filter(viaProxy).flatMap((each) => each.status ?? [])),
    proxyReplies: unheard.filter((each) => isProxiedReply(each) && "look" in each.attempt),
    acceptedLogins: acceptedLogins(trials),
    closed: closedSockets(trials.flatMap(({ tries }) => tries)),
  };
}
