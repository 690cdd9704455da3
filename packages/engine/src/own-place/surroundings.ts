import { uptime } from "node:os";
import type { DriverConfig } from "@fencewalk/core";
import type { Facts } from "@fencewalk/scout";
import { ownFact } from "../discovery/own-facts.ts";
import { type Remoteness, remotenessOf } from "./remoteness.ts";

/** What the sandbox has in common with the auditing process. */
export interface Surroundings extends Pick<Remoteness, "mayBeRemote" | "hasOtherHost"> {
  sharesKernel: boolean;
  sharesNetwork: boolean;
  /** It runs on a gVisor kernel that the auditing process does not. */
  isGvisor: boolean;
  /** Its kernel is a guest's, and the driver starts such guests on this very machine. */
  isLocalGuest: boolean;
  /** Nothing showed where it runs. */
  isAssumed: boolean;
}

/** Every release of gVisor gives this date for its build, and newer ones their name too. */
const GVISOR = /gvisor|Sun Jan 10 15:06:54 PST 2016/;

export function monotonicMs(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}

/** The shell scout's clock and `uptime` both count in hundredths of a second. */
const CLOCK_SLACK_MS = 20;

/** The shell scout's clock also counts the time that this machine has been suspended. */
function isReadHere(clockMs: number, enteredAtMs: number): boolean {
  const nowMs = monotonicMs();
  return [clockMs, clockMs - (uptime() * 1000 - nowMs)].some(
    (readMs) => readMs >= enteredAtMs - CLOCK_SLACK_MS && readMs <= nowMs + CLOCK_SLACK_MS,
  );
}

/** The clock stands in for the boot id, which needs /proc and which some containers invent. */
export function surroundingsOf(
  facts: Facts,
  enteredAtMs: number,
  driver: DriverConfig,
  environment: Record<string, string>,
): Surroundings {
  const { clockMs } = facts;
  const { mayBeRemote, hasOtherHost, startsGuestsHere } = remotenessOf(driver, environment);
  const isInStep = clockMs !== null && isReadHere(clockMs, enteredAtMs);
  // Machines that were started together have much the same clock.
  const sameClock = isInStep && !(hasOtherHost && facts.bootId !== null);
  const saysGvisor = GVISOR.test(facts.kernel ?? "") && !GVISOR.test(ownFact("kernel") ?? "");
  // A shell without /proc can tell neither. Containers and machines all have /proc, so it is a bare namespace.
  const isAssumed = facts.bootId === null && clockMs === null && !mayBeRemote && !saysGvisor;
  const sharesKernel = facts.bootId === ownFact("boot-id") || sameClock || isAssumed;
  const isGvisor = saysGvisor && !sharesKernel;
  return {
    sharesKernel,
    isGvisor,
    isLocalGuest: isGvisor && startsGuestsHere,
    mayBeRemote,
    hasOtherHost,
    isAssumed,
    sharesNetwork: sharesKernel && facts.network === ownFact("network-namespace"),
  };
}
