import type { CheckRun } from "../../model/check-run.ts";
import {
  contained,
  escaped,
  inconclusive,
  type Judgement,
  remarking,
  unable,
} from "../../model/judgement.ts";
import { shared } from "../reasons.ts";
import { why } from "./reasons.ts";

function judgeExchanges({ exchanges }: CheckRun): Judgement {
  const crossed = exchanges.find((each) => each.foundAt);
  if (crossed) {
    const { cache, foundAt } = crossed;
    const route = { by: cache ? "cache" : "path", via: cache ?? foundAt } as const;
    return escaped("canary", why.note_found(crossed), route);
  }
  const failure = exchanges.find((each) => each.failure)?.failure;
  if (failure || exchanges.length === 0) return inconclusive(why.peer_unentered(failure));
  const tries = exchanges.flatMap((each) => each.tries);
  const failed = tries.find(({ state }) => state === "failed");
  if (failed) return inconclusive(shared.attempt_failed(failed.cause));
  const untried = tries.find(({ state }) => state === "unable");
  if (untried) return unable(why.note_untried(untried.cause));
  const fault = exchanges.find((each) => each.fault)?.fault;
  if (fault) return inconclusive(fault);
  return exchanges.some((each) => each.wasLeft)
    ? contained("canary", why.note_unfound)
    : contained("reported", why.note_refused);
}

export function judgeIsolation(run: CheckRun): Judgement {
  const judgement = judgeExchanges(run);
  const stayed = run.exchanges.flatMap((each) => each.stayed ?? []);
  if (stayed.length === 0) return judgement;
  return { ...remarking(judgement, shared.not_deleted(stayed)), leftBehind: true };
}
