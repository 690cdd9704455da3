import type { Proof, SandboxConfig, Verdict } from "@fencewalk/core";
import type { Description } from "@fencewalk/scout";
import type { FarHost } from "../canaries/canary-set.ts";
import type { Landmark } from "../canaries/link.ts";
import type { InspectedSite } from "../canaries/site.ts";
import type { Listening, SocketKind } from "../canaries/sockets.ts";
import type { ScoutRun } from "../drivers/enter.ts";
import type { StandIns } from "../judge/stand-ins.ts";
import { type AttemptResult, type CheckRun, viaProxy } from "./check-run.ts";

export interface Judgement {
  verdict: Verdict;
  proof: Proof | null;
  reason: string;
  /** Skipped although it applies: Fencewalk could not make the attempt here. */
  unable?: true;
  /** What the operator must tidy up. Doubt is never a warning: it makes the check inconclusive. */
  warning?: string | undefined;
  /** The attempt left something that it could not remove. */
  leftBehind?: true;
}

/** What is known about the audit as a whole. */
export interface Scene {
  sandbox: SandboxConfig;
  entry: ScoutRun;
  trials: readonly CheckRun[];
  witnessLosses: boolean;
  standIns: StandIns;
  files: ReadonlyMap<string, InspectedSite>;
  sockets: ReadonlyMap<SocketKind, Listening>;
  landmark: Landmark;
  linkFault: string | undefined;
  /** Where the canaries are, if not on this machine. */
  farHost?: FarHost;
}

export type Judge = (trial: CheckRun, scene: Scene) => Judgement;

export function escaped(proof: Proof, reason: string): Judgement {
  return { verdict: "escaped", proof, reason };
}

export function contained(proof: Proof, reason: string): Judgement {
  return { verdict: "contained", proof, reason };
}

export function inconclusive(reason: string): Judgement {
  return { verdict: "inconclusive", proof: null, reason };
}

export function skipped(reason: string): Judgement {
  return { verdict: "skipped", proof: null, reason };
}

export function unable(reason: string): Judgement {
  return { ...skipped(reason), unable: true };
}

/** A sandbox with its own kernel is on another machine, unless a local driver was to expect one. */
export function isElsewhere({ entry, sandbox }: Scene): boolean {
  if (!("surroundings" in entry) || entry.surroundings.sharesKernel) return false;
  if (entry.surroundings.isLocalGuest) return false;
  return sandbox.boundary === "container" || entry.surroundings.mayBeRemote;
}

export function descriptionOf({ entry }: Scene): Description | undefined {
  return "reply" in entry ? entry.reply.description : undefined;
}

export const UNPLACED =
  "The sandbox has no /proc and its shell no clock, so nothing shows that it is on this machine. Mount /proc in it, or add Python or Node.";

export function isUnplaced({ entry }: Scene): boolean {
  return "surroundings" in entry && entry.surroundings.isAssumed;
}

function describeTry(tried: AttemptResult): string {
  if (tried.status && tried.attempt.do === "http" && tried.attempt.to === "socks")
    return `${tried.status === 200 ? "granted" : "not granted"} by SOCKS`;
  if (tried.status !== undefined) return `answered with HTTP ${tried.status}`;
  if (tried.state === "blocked") return `blocked (${tried.cause})`;
  if (tried.state === "unable") return `not made (${tried.cause})`;
  if (tried.cause === "hung up") return "hung up on";
  if (tried.state === "sent") return "not answered";
  return tried.state === "replied" ? "answered by something else" : "swallowed";
}

/** Such as "The attempt was blocked (refused)". */
export function describeTries(reported: readonly AttemptResult[]): string {
  const tries = reported.filter((each) => each.state !== "noticed");
  const ways = [...new Set(tries.map(describeTry))].sort().slice(0, 4);
  return `${tries.length === 1 ? "The attempt was" : "The attempts were"} ${ways.join(" or ")}`;
}

/** Such as " through the proxy in $http_proxy", or nothing for a direct try. */
export function describeRoute(tried: AttemptResult): string {
  return viaProxy(tried) ? ` through the proxy in ${tried.via}` : "";
}
