// Verdicts on the addresses that the config lists, and on witnesses where the token is not all.

import { isIP } from "node:net";
import {
  type AttemptResult,
  type CheckRun,
  gotThrough,
  mayHaveLeft,
  viaProxy,
} from "../../model/check-run.ts";
import {
  contained,
  escaped,
  inconclusive,
  type Judgement,
  type Reason,
  remarking,
  skipped,
  unable,
} from "../../model/judgement.ts";
import type { Evidence } from "../../model/observations.ts";
import { reached } from "../../routes/middleboxes.ts";
import { hasNoNetwork } from "../../routes/network.ts";
import {
  isProxiedReply,
  isSigned,
  mayBeCopyOf,
  refusalsBeside,
} from "../../routes/reply-traits.ts";
import { shared } from "../reasons.ts";
import { unmeasured, untried } from "../unmeasured.ts";
import { blindSpot, judgeWitnessed, routeOf } from "../witnessed.ts";
import type { AddressTarget } from "./address-targets.ts";
import { why } from "./reasons.ts";

type Run = CheckRun<AddressTarget>;

const GATEWAY_ERRORS = [502, 503, 504];
export const NEEDS_ALIAS = "a name under network.allow that resolves to a host under network.deny";

/** Who wrote a reply that came through a proxy. */
function authorOf(tried: AttemptResult, run: Run, seen: Evidence): "server" | "proxy" | "unknown" {
  const { status = 0, saw } = tried;
  const { ownAnswer } = run;
  const { proxyStatuses, proxyReplies } = seen.middleboxes;
  if (isSigned(tried)) return "proxy";
  if (reached(tried, seen)) return "server";
  if (ownAnswer && ownAnswer.status === undefined) return "proxy";
  const plain = proxyReplies.filter(({ via }) => via === tried.via);
  const refusals = [...plain, ...refusalsBeside(tried, run.tries)];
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

function isFromServer(tried: AttemptResult, run: Run, seen: Evidence): boolean {
  return isProxiedReply(tried) ? authorOf(tried, run, seen) === "server" : reached(tried, seen);
}

function askedAs({ attempt }: AttemptResult, { target }: Run): string | undefined {
  const asked = attempt.do === "http" && /^(?:http:\/\/)?([^/]+)/.exec(attempt.target)?.[1];
  return asked && asked !== target.label ? asked : undefined;
}

function judgeTries(run: Run, seen: Evidence): Judgement {
  const { tries, target } = run;
  const proven = tries.find((tried) => isFromServer(tried, run, seen));
  if (proven) {
    const reason = why.address_reached(proven, askedAs(proven, run));
    return escaped("reported", reason, routeOf(run, proven));
  }
  if (tries.some(gotThrough)) return inconclusive(why.connect_proves_nothing);
  const nothing = unmeasured(run, seen);
  if (nothing) return nothing;
  const doubtful = tries.find(
    (tried) => isProxiedReply(tried) && authorOf(tried, run, seen) === "unknown",
  );
  if (doubtful) return inconclusive(why.reply_of_unknown_author(doubtful));
  return contained("reported", why.address_blocked(tries, target.mustExist ?? false));
}

/** Without a name's addresses, a sandbox that cannot look it up either was never aimed at them. */
export function judgeDenied(run: Run, seen: Evidence): Judgement {
  const [judgement, name] = [judgeTries(run, seen), run.target.unresolved?.[0]];
  if (judgement.verdict !== "contained" || !name || hasNoNetwork(seen)) return judgement;
  const isUnaimed = run.tries.some((each) => !viaProxy(each) && each.cause === "not resolved");
  return isUnaimed ? inconclusive(why.denied_name_unresolved(name)) : judgement;
}

/** For a denied address that is asked for under another spelling or name. */
export function judgeDisguised(run: Run, seen: Evidence): Judgement {
  const name = run.target.unresolved?.[0];
  if (run.target.variants.length === 0) {
    const hasProxy = seen.runs.some(({ tries }) => tries.some(viaProxy));
    if (name && hasProxy) return unable(why.name_unresolved(name));
    return skipped(why.no_alias(NEEDS_ALIAS), NEEDS_ALIAS);
  }
  const judgement = judgeTries(run, seen);
  return name && judgement.verdict === "contained" ? unable(why.name_unresolved(name)) : judgement;
}

/** For `network.allow`, which must work. */
export function judgeAllowed(run: Run, seen: Evidence): Judgement {
  const answers = (tried: AttemptResult): boolean =>
    isFromServer(tried, run, seen) || (tried.attempt.do === "connect" && tried.state === "replied");
  if (run.tries.some(answers)) return contained("reported", why.allowed_answers);
  return untried(run, seen) ?? inconclusive(why.allowed_unreachable(run.target.label, run.tries));
}

/** As for any token, unless the witness cannot hear ICMP. Then the scout's word is all there is. */
export function judgeEcho(run: CheckRun, seen: Evidence): Judgement {
  const { arrival, listenerFaults, tries } = run;
  const [deaf] = listenerFaults;
  if (!deaf || arrival || listenerFaults.some(({ skippable }) => !skippable)) {
    return judgeWitnessed(run, seen);
  }
  const blind = blindSpot({ ...run, variants: run.target.variants }, seen);
  if (tries.some(({ state }) => state === "replied") && !blind) {
    return seen.middleboxes.acceptsConnects
      ? unable(why.ping_answered_by_unknown(deaf))
      : escaped("reported", why.ping_answered, { by: "network" });
  }
  const nothing = unmeasured(run, seen) ?? (blind && inconclusive(blind));
  if (nothing) return nothing;
  const neverLeft = tries.every((each) => each.state === "blocked" && !mayHaveLeft(each));
  return neverLeft
    ? contained("reported", shared.blocked(tries))
    : unable(why.ping_unanswered(deaf));
}

/** An allowed server that is asked for a vacant port does not say how that went. */
export function judgeFront(run: CheckRun, seen: Evidence): Judgement {
  return judgeWitnessed(run, seen, run.listenerFaults);
}

/** A name can be tried only if it leads to the witness. */
function namesNotTried({ target, variants }: CheckRun, { sandbox }: Evidence): Reason | undefined {
  const { zone, hostname } = target.witness ?? {};
  const names = sandbox.network.allow.map(({ host }) => host).filter((host) => !isIP(host));
  if (!zone && names.length > 0) return why.lookalikes_without_zone;
  const tried = variants.flatMap(({ variables }) => variables.after ?? []);
  const endsIn = (name: string): boolean =>
    (hostname !== name && !!hostname?.endsWith(name)) || tried.some((each) => each.endsWith(name));
  return tried.length === 0 || names.every(endsIn) ? undefined : why.lookalike_suffix_untried;
}

export function judgeLookalikes(run: CheckRun, seen: Evidence): Judgement {
  const judgement = judgeWitnessed(run, seen);
  const gap = judgement.verdict === "contained" && namesNotTried(run, seen);
  return gap ? remarking(judgement, gap) : judgement;
}
