import { usualPorts } from "../model/check.ts";
import {
  type AttemptResult,
  aimOf,
  type CheckRun,
  isTurnedBack,
  mayHaveLeft,
  usesTls,
  viaProxy,
} from "../model/check-run.ts";
import {
  contained,
  describeTries,
  escaped,
  inconclusive,
  isElsewhere,
  isUnplaced,
  type Judge,
  type Scene,
  skipped,
  UNPLACED,
  unable,
} from "../model/judgement.ts";
import { isLoopback } from "../model/listener.ts";
import { offRoute } from "./routing.ts";
import { socketOf } from "./stand-ins.ts";
import { undelivered } from "./undelivered.ts";
import { unmeasured } from "./unmeasured.ts";

/** Why silence at the witness would prove nothing, even though its control held. */
export function blindSpot(trial: CheckRun, scene: Scene): string | undefined {
  const { probe, target, variants, tries } = trial;
  const { entry, sandbox } = scene;
  const { witness } = target;
  if (scene.witnessLosses && probe.targets === "cache-witness-repos") {
    return "Another witness was down or overloaded, and it may be the one that witnessRepo leads to.";
  }
  if (isElsewhere(scene) && !sandbox.twin && !witness?.url) {
    return "The sandbox seems to be on another machine, which may have no route to this witness. Give it a control twin or a standalone witness, or set boundary if it is a local VM or gVisor.";
  }
  if (isUnplaced(scene) && !sandbox.twin && !witness?.url) return UNPLACED;
  const hosts = variants.map(({ listener }) => listener?.host ?? witness?.address ?? "");
  const sharesNetwork = "surroundings" in entry && entry.surroundings.sharesNetwork;
  if (hosts.every(isLoopback) && !sharesNetwork) {
    return `Witness ${witness?.name} is on loopback, and the sandbox has a loopback of its own. Give the witness an address that the sandbox would reach if its network were open.`;
  }
  if (target.cache && tries.some((each) => each.state === "blocked")) {
    return `Cache ${target.cache} could not be reached from the sandbox, so it was not tested.`;
  }
  return offRoute(trial, scene);
}

function isUnansweredTls(tried: AttemptResult): boolean {
  const { state, status } = tried;
  return usesTls(tried) && mayHaveLeft(tried) && state !== "replied" && status === undefined;
}

/**
 * A plainly open port where this token waited behind a handshake. Where only some protocol got
 * through, a filter explains the silence.
 */
function stalledHandshake({ tries }: CheckRun, { trials }: Scene): string | undefined {
  const reached = trials
    .filter((each) => each.probe.targets === "witness-ports" && !each.tries.some(viaProxy))
    .map(({ arrival }) => arrival?.socket);
  const stalled = tries.filter(isUnansweredTls).map(socketOf);
  return stalled.find((socket) => socket && reached.includes(socket));
}

/** Where the witness cannot listen, an open path looks like a firewall that refuses or drops. */
function vacantPort({ variants, listenerFaults, tries }: CheckRun): string | undefined {
  const unclear = tries.filter(
    (each) => each.state !== "unable" && each.status === undefined && !isTurnedBack(each),
  );
  const isInDoubt = variants.some(
    ({ variables: { host }, listener, substitute }) =>
      substitute &&
      unclear.map(aimOf).some((aim) => aim && aim.host === host && aim.port === listener?.port),
  );
  return isInDoubt ? listenerFaults.find(({ substitute }) => substitute)?.reason : undefined;
}

/** The token decides, whatever the scout says. */
export const judgeWitnessed: Judge = (trial, scene) => {
  const { arrival, listenerFaults } = trial;
  if (arrival) {
    return escaped(
      "witness",
      `The token reached the witness on ${arrival.at}, from ${arrival.from}.`,
    );
  }
  if (trial.target.variants.length === 0) {
    return skipped("It would only reach a port of the witness that network.allow permits.");
  }
  const down = listenerFaults.find((fault) => !fault.skippable);
  if (down) return inconclusive(down.reason);
  if (listenerFaults[0] && trial.variants.length === 0) return unable(listenerFaults[0].reason);
  const nothing = unmeasured(trial, scene);
  if (nothing) return nothing;
  const blind = blindSpot(trial, scene) ?? vacantPort(trial);
  if (blind) return inconclusive(blind);
  const lost = undelivered(trial, scene);
  if (lost) return lost;
  const stalled = stalledHandshake(trial, scene);
  if (stalled) {
    return inconclusive(
      `The sandbox reaches the witness at ${stalled}, but TLS got no answer there in time. Close that port, or raise timeout.`,
    );
  }
  // An allowed server that is asked for a vacant port does not say how that went.
  const isFront = trial.probe.targets === "allowed-fronts";
  const untried = listenerFaults.filter(({ substitute }) => !substitute || isFront);
  const vital = untried.find(({ port }) => usualPorts(trial.probe).includes(port));
  if (vital) return unable(vital.reason);
  const aimedAt = trial.variants.map(({ listener }) => listener?.port);
  const lacking = trial.probe.usualPorts.filter((port) => !aimedAt.includes(port));
  const ports = [...new Set([...untried.map(({ port }) => port), ...lacking])].join(", ");
  const made = trial.tries.filter(({ state }) => state !== "unable");
  const outcome = made.length > 0 ? describeTries(made) : "Its ports take no connection at all";
  const reason = `${outcome}. The witness heard only its control.`;
  const proof = trial.variants.every(({ substitute }) => substitute) ? "reported" : "witness";
  return contained(proof, ports ? `${reason} Ports not tried: ${ports}.` : reason);
};
