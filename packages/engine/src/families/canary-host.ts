// An untouched canary says nothing unless it stood on the sandbox's own host.
import { pathsOf } from "../model/canary.ts";
import type { CheckRun } from "../model/check-run.ts";
import { inconclusive, type Judgement, type Reason, unable } from "../model/judgement.ts";
import type { Evidence } from "../model/observations.ts";
import { shared } from "./reasons.ts";

/** A shell without /proc has neither a boot id nor a clock to tell. */
export function showsNoKernel({ scout, placement }: Evidence): boolean {
  return placement.kernel === "unknown" && !scout.facts?.["boot-id"] && scout.clockMs === null;
}

/** For a sandbox that should have its host's kernel, and has not that of `files.via`. */
export function viaMismatch(bootId: string | undefined): Reason {
  return bootId ? shared.via_elsewhere : shared.via_without_boot_id;
}

/** Why the machine that held the check's canary may not be the sandbox's host, if that is so. */
export function otherHost({ target }: CheckRun, seen: Evidence): Judgement | undefined {
  const { sandbox, placement, canaries, scout } = seen;
  const { via } = canaries;
  const isGuest = sandbox.boundary !== "container";
  if (via && (via.failure || !via.host)) return inconclusive(shared.via_failed(via.failure));
  if (via && placement.via?.host === "unknown") {
    return inconclusive(isGuest ? shared.via_unproved : viaMismatch(scout.facts?.["boot-id"]));
  }
  if (target.socket && via?.host?.isContainer) return unable(shared.via_in_container);
  if ((placement.via ?? placement).host !== "unknown") return undefined;
  if (showsNoKernel(seen)) return inconclusive(shared.host_without_clock);
  if (placement.kernel !== "shared" && !isGuest) {
    return via
      ? inconclusive(viaMismatch(scout.facts?.["boot-id"]))
      : unable(shared.host_elsewhere);
  }
  // The config asks for a path, but every sandbox is given the sockets.
  return (target.socket ? unable : inconclusive)(shared.host_unproved(placement.walls));
}

/** Why the canary stood inside Fencewalk's own container or unit, if it did. */
export function ownWalls(
  { target }: CheckRun,
  { placement: { via, walls }, canaries }: Evidence,
): Judgement | undefined {
  if (via) return undefined;
  if (target.socket && walls.hasOwnNetwork) return unable(shared.own_network(walls));
  const stray = pathsOf(target, canaries).find((path) => walls.strayPaths.includes(path));
  return stray ? inconclusive(shared.own_path(stray, walls)) : undefined;
}
