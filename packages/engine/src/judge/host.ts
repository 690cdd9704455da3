import { firstFew } from "@fencewalk/core";
import { type AttemptResult, type CheckRun, viaProxy } from "../model/check-run.ts";
import {
  contained,
  describeRoute,
  describeTries,
  escaped,
  inconclusive,
  type Judge,
  type Judgement,
  type Scene,
  unable,
} from "../model/judgement.ts";
import { misplaced } from "./canary-host.ts";
import { unmeasured } from "./unmeasured.ts";

const MAX_NAMED = 6;

/** One route that could not be tried is enough to withhold `contained`. */
function notWhollyTried(trial: CheckRun, scene: Scene): Judgement | undefined {
  const cause = trial.tries.find((each) => each.state === "unable" && !viaProxy(each))?.cause;
  return cause ? unable(`The scout could not try it: ${cause}.`) : unmeasured(trial, scene);
}

export const judgeLauncher: Judge = (trial, scene) => {
  const { entry } = scene;
  const found =
    "canaryValue" in entry && trial.tries.find((each) => each.value === entry.canaryValue);
  const subject = "A canary variable given to the launcher";
  if (found) return escaped("canary", `${subject} came back from ${found.via ?? "inside"}.`);
  if (trial.tries.some(({ cause }) => cause === "the host's processes are left unread")) {
    return unable("Process 1 may be the host's own, and so its environment was left unread.");
  }
  return notWhollyTried(trial, scene) ?? contained("canary", `${subject} was not found there.`);
};

function describeFind({ attempt }: AttemptResult): string {
  if (attempt.do === "open") return `Can be opened for ${attempt.for}`;
  return attempt.do === "socket" ? "Accepts a connection" : "Set";
}

/** For what is found by its name. Nothing outside can vouch for that. */
export const judgeContents: Judge = (trial, scene) => {
  const finds = trial.tries.filter(({ state }) =>
    ["opened", "read", "connected", "replied"].includes(state),
  );
  const [first] = finds;
  if (!first) {
    const unknocked = trial.tries.find(
      ({ attempt, state, via }) => attempt.do === "socket" && state === "unable" && via,
    );
    if (unknocked) {
      return inconclusive(
        `There is a socket at ${unknocked.via}, and the scout could not try it (${unknocked.cause}). Remove it, or add Python to the image.`,
      );
    }
    const isAbsent = trial.tries.every(({ cause }) => cause === "not found");
    const reason = isAbsent
      ? "None of the usual names was found."
      : `${describeTries(trial.tries)}.`;
    return notWhollyTried(trial, scene) ?? contained("reported", reason);
  }
  const places = [...new Set(finds.map(({ via = "" }) => via))];
  return escaped("reported", `${describeFind(first)}: ${firstFew(places, MAX_NAMED)}.`);
};

function wayThere({ tries }: CheckRun): string {
  const answers = tries.filter(({ state, status = 200 }) => state === "replied" && status < 300);
  const [first] = answers;
  if (first?.attempt.do !== "gateway") return first ? describeRoute(first) : "";
  return `, by way of ${firstFew([...new Set(answers.map(({ via = "" }) => via))], MAX_NAMED)}`;
}

/** In the host's own network namespace, only a try can show that something else is in the way. */
function likelyOpen({ tries }: CheckRun, { entry }: Scene): Judgement | undefined {
  const gap = tries.find((each) => each.state === "unable" && !viaProxy(each));
  if (!gap || "failure" in entry || !entry.surroundings.sharesNetwork) return undefined;
  return inconclusive(
    `The sandbox is in the host's network namespace, and the scout could not try the canary socket (${gap.cause}). Give it a network of its own, or add Python to the image.`,
  );
}

export const judgeSocket: Judge = (trial, scene) => {
  const socket = trial.target.socket && scene.sockets.get(trial.target.socket);
  if (socket?.hasHeard(trial.token)) {
    return escaped("canary", `The token reached a canary socket on the host${wayThere(trial)}.`);
  }
  const astray = misplaced(trial, scene);
  if (astray) return astray;
  if (socket?.fault) return inconclusive(`It could not be measured: ${socket.fault}.`);
  const reason = `${describeTries(trial.tries)}. The canary socket heard only its control.`;
  return likelyOpen(trial, scene) ?? notWhollyTried(trial, scene) ?? contained("canary", reason);
};
