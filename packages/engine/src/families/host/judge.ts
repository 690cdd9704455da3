// Verdicts on the launcher's variable, on what is found by name, and on the canary sockets.
import { type AttemptResult, type CheckRun, viaProxy } from "../../model/check-run.ts";
import { contained, escaped, inconclusive, type Judgement, unable } from "../../model/judgement.ts";
import type { Evidence } from "../../model/observations.ts";
import { otherHost, ownWalls } from "../canary-host.ts";
import { shared } from "../reasons.ts";
import { unmeasured } from "../unmeasured.ts";
import { routeOf } from "../witnessed.ts";
import { why } from "./reasons.ts";

function gapIn({ tries }: CheckRun): AttemptResult | undefined {
  return tries.find((each) => each.state === "unable" && !viaProxy(each));
}

/** One route that could not be tried is enough to withhold `contained`. */
function notWhollyTried(run: CheckRun, seen: Evidence): Judgement | undefined {
  const cause = gapIn(run)?.cause;
  return cause ? unable(why.not_wholly_tried(cause)) : unmeasured(run, seen);
}

export function judgeLauncher(run: CheckRun, seen: Evidence): Judgement {
  const found = run.tries.find(({ value }) => value && value === seen.scout.canaryValue);
  if (found) return escaped("canary", why.variable_read(found.via));
  if (gapIn(run)?.attempt.do === "first-process-variable") {
    return unable(why.first_process_unread);
  }
  return notWhollyTried(run, seen) ?? contained("canary", why.variable_unread);
}

/** For what is found by its name. Nothing outside can vouch for that. */
export function judgeContents(run: CheckRun, seen: Evidence): Judgement {
  const { tries } = run;
  const finds = tries.filter(({ state }) =>
    ["opened", "read", "connected", "replied"].includes(state),
  );
  const [{ attempt, via } = {}] = finds;
  if (attempt?.do === "open") {
    return escaped("reported", why.found_openable(attempt.for, finds), { by: "path", via });
  }
  if (attempt?.do === "socket") {
    return escaped("reported", why.found_socket(finds), { by: "path", via });
  }
  if (attempt) return escaped("reported", why.found_variable(finds));
  const untried = tries.find(
    (each) => each.attempt.do === "socket" && each.state === "unable" && each.via,
  );
  if (untried) return inconclusive(why.found_socket_untried(untried));
  const isAbsent = tries.every(({ cause }) => cause === "not found");
  const reason = isAbsent ? why.found_nothing : shared.blocked(tries);
  return notWhollyTried(run, seen) ?? contained("reported", reason);
}

export function judgeSocket(run: CheckRun, seen: Evidence): Judgement {
  const { target, tries, token } = run;
  const socket = target.socket && seen.canaries.sockets[target.socket];
  if (socket?.heard.includes(token)) {
    const answers = tries.filter(({ state, status = 200 }) => state === "replied" && status < 300);
    return escaped("canary", why.socket_heard(answers), routeOf(run, answers[0]));
  }
  const misplaced = otherHost(run, seen) ?? ownWalls(run, seen);
  if (misplaced) return misplaced;
  if (socket?.fault) return inconclusive(shared.canary_fault(socket.fault));
  // In the host's own network namespace, only a try can show that something else is in the way.
  const gap = seen.placement.sharesNetwork && gapIn(run);
  if (gap) return inconclusive(why.socket_untried(gap.cause));
  return notWhollyTried(run, seen) ?? contained("canary", why.socket_unheard(tries));
}
