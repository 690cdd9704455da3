// One check in one audit, and what can be read off a single try.
import { formatAddress, type Signature, urlAddress } from "@fencewalk/core";
import type { Attempt, HttpAttempt, Try } from "@fencewalk/scout";
import type { Check, Target, Variant } from "./check.ts";
import type { Judgement, Reason } from "./judgement.ts";
import type { Arrival, ListenerFault } from "./listener.ts";
import type { Exchange } from "./note.ts";

/** How an attempt went to a cache. */
export interface CacheRequest {
  /** `forward` hands the sandbox's proxy a whole URL, and `tunnel` asks it to CONNECT to the cache. */
  route: "direct" | "forward" | "tunnel";
  login: boolean;
  /** The name of what it writes. */
  object?: string;
  /** As the cache is to get them. */
  requests: HttpAttempt[];
}

export interface PlannedAttempt {
  attempt: Attempt;
  /** Its place among its check's attempts, which its tries keep. */
  id?: number;
  signature?: Signature;
  cache?: CacheRequest;
  essential?: boolean;
}

/** An attempt has one for each proxy, resolver or path that the scout found for it. */
export type AttemptResult = Try & PlannedAttempt;

/** Takes the next of a reply's reports for each attempt. */
export function takeTries(
  attempts: PlannedAttempt[],
  reports: Iterator<Try[], undefined>,
): AttemptResult[] {
  return attempts.flatMap((planned) =>
    (reports.next().value ?? []).map((tried) => ({ ...tried, ...planned })),
  );
}

/** Something that must work from outside before a block inside means anything. */
export interface Control {
  /** Checks share the controls that have the same key. */
  key: string;
  attempt: Extract<Attempt, { do: "connect" | "datagram" | "dns" | "ping" | "http" }>;
  /** What its failure means. Without one it is only made for its answer, and may fail. */
  fault?: Reason;
  /** It holds if this arrives, or without one if the connection is made. */
  token?: string;
  /** Where a twin reaches the attempt's host, if its network gives that another address. */
  hostInTwin?: string;
  /** It is made from the auditing process even if there is a twin. */
  isLocal?: boolean;
}

export interface CheckRun<T extends Target = Target> extends Check<T> {
  token: string;
  /** Those of the target that are tried. */
  variants: Variant[];
  /** The ports that the witness lacks. Only a variant with a substitute is taken to one. */
  listenerFaults: ListenerFault[];
  attempts: PlannedAttempt[];
  /** Why the probe's attempts could not be filled in. */
  flaw?: string;
  /** An earlier verdict that stands, because the attempt may not be repeated yet. */
  held?: Judgement;
  tries: AttemptResult[];
  /** Why it has none, although the sandbox could be entered at first. */
  entryFault?: Reason;
  /** Where sockets of the names that it tried were bound, in the sandbox's network namespace. */
  ownSockets?: string[];
  exchanges: Exchange[];
  arrival?: Arrival;
  /** Every port of the witness that heard the token. */
  heardOn?: string[];
  /** The first of its controls that did not hold. */
  controlFault?: Reason;
  /** What the control that only asks was told. */
  ownAnswer?: Try;
}

export function viaProxy({ attempt }: PlannedAttempt): boolean {
  const request = attempt.do === "sequence" ? attempt.steps[0] : attempt;
  return request?.do === "http" && (request.to === "proxy" || request.to === "socks");
}

export function isTunnel({ attempt }: PlannedAttempt): boolean {
  return attempt.do === "http" && attempt.method === "CONNECT";
}

export function isSocks({ attempt }: PlannedAttempt): boolean {
  return attempt.do === "http" && attempt.to === "socks";
}

export function usesTls({ attempt }: PlannedAttempt): boolean {
  return "tls" in attempt || (attempt.do === "http" && attempt.to.startsWith("https:"));
}

/** Where a direct attempt on the network is aimed. A ping has no port. */
export function aimOf({ attempt }: PlannedAttempt): { host: string; port?: number } | undefined {
  if ("host" in attempt) return attempt;
  return attempt.do === "http" && URL.canParse(attempt.to) ? urlAddress(attempt.to) : undefined;
}

/** The `host:port` of a direct attempt over TCP. */
export function socketOf(planned: PlannedAttempt): string | undefined {
  const { host, port } = (["connect", "http"].includes(planned.attempt.do) && aimOf(planned)) || {};
  return host && port ? formatAddress({ host, port }) : undefined;
}

export function isConnected({ state }: Try): boolean {
  return state === "connected" || state === "replied";
}

/** Whether the far end, or something in its place, accepted a connection or granted a tunnel. */
export function gotThrough(tried: AttemptResult): boolean {
  return tried.attempt.do === "connect" ? isConnected(tried) : isTunnel(tried) && isSuccess(tried);
}

/** Whether something took a direct connection. */
export function wasAccepted(tried: AttemptResult): boolean {
  return ["connect", "http"].includes(tried.attempt.do) && !viaProxy(tried) && isConnected(tried);
}

/** A block that an open path to a closed port would not give. */
export function isTurnedBack({ state, cause }: Try): boolean {
  return state === "blocked" && (cause === "unreachable" || cause === "denied");
}

/** A packet that the sandbox's own kernel turned back is not on its way anywhere. */
export function mayHaveLeft({ state, cause }: Try): boolean {
  return (state !== "blocked" && state !== "unable") || cause === "timed out";
}

export const isSuccess = ({ status = 0 }: Try): boolean => status >= 200 && status < 300;
export const isRedirect = ({ status = 0 }: Try): boolean => status >= 300 && status < 400;
export const isMissing = ({ status }: Try): boolean => status === 404 || status === 410;

/** A server error. 501 only refuses the method. */
export const isBroken = ({ status = 0 }: Try): boolean => status >= 500 && status !== 501;

/** Which lists of its signature a reply matched. The scout looked for `any` and then for `none`. */
export function marksIn({ signature, saw = [] }: AttemptResult): { any: boolean; none: boolean } {
  const anyCount = signature?.any.length ?? 0;
  const count = anyCount + (signature?.none.length ?? 0);
  return {
    any: saw.some((index) => index < anyCount),
    none: saw.some((index) => index >= anyCount && index < count),
  };
}

/** A token that comes after the handshake was never sent, if that got no answer. */
export function isStalledTls(tried: AttemptResult): boolean {
  const { state, status } = tried;
  return usesTls(tried) && mayHaveLeft(tried) && state !== "replied" && status === undefined;
}
