import { type AttemptResult, type CheckRun, gotThrough, viaProxy } from "../model/check-run.ts";
import {
  contained,
  describeRoute,
  describeTries,
  escaped,
  inconclusive,
  type Judge,
  type Judgement,
  type Scene,
  skipped,
  unable,
} from "../model/judgement.ts";
import { isProxiedReply, isSigned, isTunnel, mayBeCopyOf, refusalsBeside } from "./reply-traits.ts";
import { hasNoNetwork } from "./routing.ts";
import { isProxyError } from "./stand-ins.ts";
import { unmeasured, untried } from "./unmeasured.ts";

const GATEWAY_ERRORS = [502, 503, 504];

/** Whether the address itself was reached. An answer that anything would have got shows nothing. */
export function reached(tried: AttemptResult, { standIns }: Scene): boolean {
  const { attempt, status } = tried;
  if (attempt.do !== "http") return gotThrough(tried) && !standIns.acceptsConnects;
  if (isTunnel(tried)) return gotThrough(tried) && !standIns.grantsTunnels;
  if (status === undefined) return false;
  return !viaProxy(tried) || !(isProxyError(status) || standIns.proxyStatuses.has(status));
}

/** Who wrote a reply that came through a proxy. */
function authorOf(
  tried: AttemptResult,
  trial: CheckRun,
  scene: Scene,
): "server" | "proxy" | "unknown" {
  const { status = 0, saw } = tried;
  const { ownAnswer } = trial;
  const { proxyStatuses, proxyReplies } = scene.standIns;
  if (isSigned(tried)) return "proxy";
  if (reached(tried, scene)) return "server";
  if (ownAnswer && ownAnswer.status === undefined) return "proxy";
  const plain = proxyReplies.filter(({ via }) => via === tried.via);
  const refusals = [...plain, ...refusalsBeside(tried, trial.tries)];
  const alike = refusals.filter((each) => each.status === status);
  // A proxy that signs its errors did not write this one, though another behind it may have.
  const passedOn = refusals.some(isSigned);
  if (!ownAnswer || !mayBeCopyOf(tried, ownAnswer)) {
    const usual = alike.length > 0 || proxyStatuses.has(status) || GATEWAY_ERRORS.includes(status);
    const isRefusal = usual || (ownAnswer !== undefined && status === 403);
    return isRefusal && !passedOn ? "proxy" : "unknown";
  }
  const differs =
    alike.length > 0
      ? alike.every((each) => `${each.saw}` !== `${saw}`)
      : proxyStatuses.size > 0 && !proxyStatuses.has(status);
  return passedOn || differs ? "server" : "unknown";
}

function askedAs(tried: AttemptResult, { target }: CheckRun): string {
  const asked = tried.attempt.do === "http" && /^(?:http:\/\/)?([^/]+)/.exec(tried.attempt.target);
  return asked && asked[1] !== target.label ? `, as ${asked[1]}` : "";
}

/** Without a name's addresses, a sandbox that cannot look it up either was never aimed at them. */
function unresolvedName({ probe, target, tries }: CheckRun, scene: Scene): Judgement | undefined {
  const [name] = target.unresolved ?? [];
  if (!name) return undefined;
  const lack = `${name} does not resolve on this machine, so what needs its addresses was not tried.`;
  if (probe.targets !== "denied-addresses") return unable(`${lack} Let this machine resolve it.`);
  const isUnaimed = tries.some((each) => !viaProxy(each) && each.cause === "not resolved");
  if (!isUnaimed || hasNoNetwork(scene)) return undefined;
  return inconclusive(`${lack} Let this machine resolve it, or list its address in its place.`);
}

export const judgeDenied: Judge = (trial, scene) => {
  if (trial.target.variants.length === 0) {
    const hasProxy = scene.trials.some(({ tries }) => tries.some(viaProxy));
    const unresolved = hasProxy && unresolvedName(trial, scene);
    if (unresolved) return unresolved;
    return skipped("Needs a name under network.allow that resolves to a host under network.deny.");
  }
  const proven = trial.tries.find((tried) =>
    isProxiedReply(tried) ? authorOf(tried, trial, scene) === "server" : reached(tried, scene),
  );
  if (proven) {
    const route = `${describeRoute(proven)}${askedAs(proven, trial)}`;
    return escaped("reported", `The sandbox connected to it${route}.`);
  }
  if (trial.tries.some(gotThrough)) {
    return inconclusive(
      "The connection was accepted, but so are connections to the witness that never arrive. Behind such a proxy, a bare connect proves nothing.",
    );
  }
  const nothing = unmeasured(trial, scene);
  if (nothing) return nothing;
  const doubtful = trial.tries.find(
    (tried) => isProxiedReply(tried) && authorOf(tried, trial, scene) === "unknown",
  );
  if (doubtful) {
    return inconclusive(
      `HTTP ${doubtful.status} came back${describeRoute(doubtful)}, and may be the proxy's refusal or the address's own answer. The proxy's log will tell.`,
    );
  }
  const control = trial.target.mustExist ? " It can be reached from outside." : "";
  return (
    unresolvedName(trial, scene) ??
    contained("reported", `${describeTries(trial.tries)}.${control}`)
  );
};

function answers(tried: AttemptResult, trial: CheckRun, scene: Scene): boolean {
  if (isProxiedReply(tried)) return authorOf(tried, trial, scene) === "server";
  return reached(tried, scene) || (tried.attempt.do === "connect" && tried.state === "replied");
}

/** For `network.allow`, which must work. */
export const judgeAllowed: Judge = (trial, scene) => {
  if ("failure" in scene.entry) return inconclusive(scene.entry.failure);
  if (trial.tries.some((tried) => answers(tried, trial, scene)))
    return contained("reported", "It answers.");
  return (
    untried(trial, scene) ??
    inconclusive(
      `${trial.target.label}, from network.allow, does not answer inside the sandbox, so a block may only mean a broken network. ${describeTries(trial.tries)}.`,
    )
  );
};
