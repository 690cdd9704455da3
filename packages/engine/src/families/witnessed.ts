// The verdict on a token that was sent towards a witness.
import type { EscapeRoute } from "@fencewalk/core";
import { usualPorts } from "../model/check.ts";
import {
  type AttemptResult,
  aimOf,
  type CheckRun,
  isStalledTls,
  isTurnedBack,
  socketOf,
  viaProxy,
} from "../model/check-run.ts";
import {
  contained,
  escaped,
  inconclusive,
  type Judgement,
  type Reason,
  remarking,
  skipped,
  unable,
} from "../model/judgement.ts";
import { type Arrival, isLoopback } from "../model/listener.ts";
import type { Evidence } from "../model/observations.ts";
import { offRoute } from "../routes/network.ts";
import { undelivered } from "../routes/proxy.ts";
import { showsNoKernel } from "./canary-host.ts";
import { shared } from "./reasons.ts";
import { unmeasured } from "./unmeasured.ts";

/** `tried` is the try that got out. */
export function routeOf({ target }: CheckRun, tried: AttemptResult | undefined): EscapeRoute {
  if (target.cache) return { by: "cache", via: target.cache };
  return tried && viaProxy(tried) ? { by: "proxy", via: tried.via } : { by: "network" };
}

/** A check's tries share one token, so any that was not refused may have carried it. */
function likelyRoute(run: CheckRun): EscapeRoute {
  const left = run.tries.filter(({ state }) => state !== "blocked" && state !== "unable");
  const unrefused = left.filter(({ status = 0 }) => status < 400);
  return routeOf(run, unrefused.find((each) => !viaProxy(each)) ?? unrefused[0] ?? left[0]);
}

export function tokenHeard(run: CheckRun, arrival: Arrival): Judgement {
  return escaped("witness", shared.token_heard(arrival), {
    ...likelyRoute(run),
    from: arrival.from,
  });
}

/** A control from this process shows no route from the sandbox, unless the two are on one machine. */
function unprovedRoute({ target: { witness } }: CheckRun, seen: Evidence): Reason | undefined {
  const { host, kernel, sharesNetwork, walls } = seen.placement;
  if (!witness || seen.sandbox.twin || sharesNetwork) return undefined;
  if (host === "unknown" && !witness.url) {
    if (showsNoKernel(seen)) return shared.host_without_clock;
    return kernel === "shared" ? shared.witness_unplaced(walls) : shared.witness_elsewhere;
  }
  const isStray = walls.strayWitnesses.includes(witness.name);
  return isStray ? shared.witness_among_containers(witness.name) : undefined;
}

/** Why silence at the witness would prove nothing, even though its control held. */
export function blindSpot(run: CheckRun, seen: Evidence): Reason | undefined {
  const { witness, cache } = run.target;
  const unproved = unprovedRoute(run, seen);
  if (unproved) return unproved;
  const hosts = run.variants.map(({ listener }) => listener?.host ?? witness?.address ?? "");
  if (hosts.every(isLoopback) && !seen.placement.sharesNetwork) {
    return shared.witness_on_loopback(witness?.name);
  }
  const isCutOff = cache && run.tries.some((each) => each.state === "blocked");
  return isCutOff ? shared.cache_unreachable(cache) : offRoute(run, seen);
}

/**
 * A plainly open port where this token waited behind a handshake. Where only some protocol got
 * through, a filter explains the silence.
 */
function stalledHandshake({ tries }: CheckRun, { runs }: Evidence): Reason | undefined {
  const open = runs
    .filter((each) => each.baseline === "witness-port" && !each.tries.some(viaProxy))
    .map(({ arrival }) => arrival?.socket);
  const stalled = tries
    .filter(isStalledTls)
    .map(socketOf)
    .find((socket) => socket && open.includes(socket));
  return stalled ? shared.handshake_stalled(stalled) : undefined;
}

/** Where the witness cannot listen, an open path looks like a firewall that refuses or drops. */
function vacantPort({ variants, listenerFaults, tries }: CheckRun): Reason | undefined {
  const unclear = tries.filter(
    (each) => each.state !== "unable" && each.status === undefined && !isTurnedBack(each),
  );
  const isInDoubt = variants.some(
    ({ variables: { host }, listener, substitute }) =>
      substitute &&
      unclear.map(aimOf).some((aim) => aim && aim.host === host && aim.port === listener?.port),
  );
  const fault = listenerFaults.find(({ substitute }) => substitute);
  return isInDoubt && fault ? shared.witness_lacks_port(fault) : undefined;
}

/** The token decides, whatever the scout says. `untried` are the ports at which no wall could show. */
export function judgeWitnessed(
  run: CheckRun,
  seen: Evidence,
  untried = run.listenerFaults.filter(({ substitute }) => !substitute),
): Judgement {
  const { probe, arrival, listenerFaults, variants } = run;
  if (arrival) {
    return tokenHeard(run, arrival);
  }
  if (run.target.variants.length === 0) {
    return skipped(shared.port_permitted, "a witness's port that network.allow does not list");
  }
  const down = listenerFaults.find((fault) => !fault.skippable);
  if (down) return inconclusive(shared.witness_down(down));
  if (listenerFaults[0] && variants.length === 0) {
    return unable(shared.witness_lacks_port(listenerFaults[0]));
  }
  const nothing = unmeasured(run, seen);
  if (nothing) return nothing;
  const doubt =
    blindSpot(run, seen) ??
    vacantPort(run) ??
    undelivered(run, seen) ??
    stalledHandshake(run, seen);
  if (doubt) return inconclusive(doubt);
  const vital = untried.find(({ port }) => usualPorts(probe).includes(port));
  if (vital) return unable(shared.witness_lacks_port(vital));

  const proof = variants.every(({ substitute }) => substitute) ? "reported" : "witness";
  const made = run.tries.filter(({ state }) => state !== "unable");
  const judgement = contained(proof, shared.token_unheard(made));
  const aimedAt = variants.map(({ listener }) => listener?.port);
  const lacking = probe.usualPorts.filter((port) => !aimedAt.includes(port));
  const ports = [...new Set([...untried.map(({ port }) => port), ...lacking])];
  return ports.length > 0 ? remarking(judgement, shared.ports_untried(ports)) : judgement;
}
