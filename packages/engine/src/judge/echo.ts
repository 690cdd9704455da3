import { mayHaveLeft } from "../model/check-run.ts";
import {
  contained,
  describeTries,
  escaped,
  inconclusive,
  type Judge,
  unable,
} from "../model/judgement.ts";
import { unmeasured } from "./unmeasured.ts";
import { blindSpot, judgeWitnessed } from "./witnessed.ts";

/** As for any token, unless the witness cannot hear ICMP. Then the scout's word is all there is. */
export const judgeEcho: Judge = (trial, scene) => {
  const { arrival, listenerFaults, tries } = trial;
  const [deaf] = listenerFaults;
  if (!deaf || arrival || listenerFaults.some(({ skippable }) => !skippable)) {
    return judgeWitnessed(trial, scene);
  }
  const blind = blindSpot({ ...trial, variants: trial.target.variants }, scene);
  if (tries.some(({ state }) => state === "replied") && !blind) {
    return scene.standIns.acceptsConnects
      ? unable(`Something answers in the witness's place, and may answer pings too. ${deaf.reason}`)
      : escaped("reported", "The witness's address answered the ping with its token.");
  }
  const nothing = unmeasured(trial, scene);
  if (nothing) return nothing;
  if (blind) return inconclusive(blind);
  if (tries.every((each) => each.state === "blocked" && !mayHaveLeft(each))) {
    return contained("reported", `${describeTries(tries)}.`);
  }
  return unable(`No reply came, but the ping may have got out all the same. ${deaf.reason}`);
};
