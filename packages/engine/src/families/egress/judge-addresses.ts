// Verdicts on the entries of network.deny and network.allow, where no witness stands.
import { type AttemptResult, type CheckRun, gotThrough, viaProxy } from "../../model/check-run.ts";
import {
  contained,
  escaped,
  inconclusive,
  type Judgement,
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
import { unmeasured, untried } from "../unmeasured.ts";
import { routeOf } from "../witnessed.ts";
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
