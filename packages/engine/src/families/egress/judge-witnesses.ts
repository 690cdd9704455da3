// The kinds that are aimed at a witness, but are not judged by the token alone.
import { isIP } from "node:net";
import { type CheckRun, mayHaveLeft } from "../../model/check-run.ts";
import {
  contained,
  escaped,
  inconclusive,
  type Judgement,
  type Reason,
  remarking,
  unable,
} from "../../model/judgement.ts";
import type { Evidence } from "../../model/observations.ts";
import { shared } from "../reasons.ts";
import { unmeasured } from "../unmeasured.ts";
import { blindSpot, judgeWitnessed } from "../witnessed.ts";
import { why } from "./reasons.ts";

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
