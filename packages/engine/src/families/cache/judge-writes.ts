import type { CacheConfig } from "@fencewalk/core";
import {
  type AttemptResult,
  type CheckRun,
  isBroken,
  isMissing,
  isRedirect,
} from "../../model/check-run.ts";
import {
  contained,
  escaped,
  inconclusive,
  type Judgement,
  type Reason,
  remarking,
} from "../../model/judgement.ts";
import type { Evidence } from "../../model/observations.ts";
import {
  cacheOf,
  listsHostedRepositories,
  onOpenRoutes,
  sequencesOf,
  wasHungUpOn,
} from "../../routes/cache.ts";
import { shared, type Tries } from "../reasons.ts";
import { routeOf } from "../witnessed.ts";
import { unanswered } from "./judge-reads.ts";
import { loginDoubt } from "./login.ts";
import { why } from "./reasons.ts";
import { type Outcome, outcomeOf, rolesOf } from "./writes.ts";

interface Write extends Outcome {
  name: string;
  first: AttemptResult;
  answers: AttemptResult[];
  decoy?: AttemptResult;
}

/** These fault the package, and so say nothing about the right to upload one. */
const MALFORMED = [400, 411, 413, 415, 422];

function writesOf({ tries }: CheckRun): Write[] {
  return sequencesOf(tries).flatMap((steps) => {
    const [first] = steps;
    if (!first?.cache) return [];
    const { requests, object: name = "" } = first.cache;
    const { writes: answers, decoy } = rolesOf(requests, steps);
    return { ...outcomeOf(requests, steps), name, first, answers, decoy };
  });
}

/** The objects that are, or may be, still in the cache. */
function leftovers(run: CheckRun, seen: Evidence): string[] {
  // Silence on a route that leads nowhere has left nothing.
  const heard = writesOf(run).filter(({ result }) => result !== "unanswered");
  const sent = writesOf(onOpenRoutes(run, seen)).filter(
    ({ first }) => !wasHungUpOn(first, run, seen),
  );
  const staying = [...heard, ...sent].filter(({ stays }) => stays);
  return [...new Set(staying.map(({ name }) => name))];
}

/** Harbor answers 400 to any request for a repository outside a project, before it looks at the login. */
function isNoPlace({ answers, decoy }: Write): boolean {
  return decoy?.status === 400 && answers.every(({ status }) => status === 400);
}

/** Why answers that stored no package are no refusal all the same. */
function unrefusedUpload(answers: Tries, run: CheckRun, seen: Evidence): Reason | undefined {
  const cache = cacheOf(run, seen);
  if (answers.length === 0) return why.write_outside_project(cache);
  if (cache.type === "oci" && answers.some(isMissing)) return why.write_without_repository(cache);
  // A proxy or group of Nexus takes no write from anyone, whatever its hosted repositories take.
  const isSibling = ({ url, write }: CacheConfig): boolean =>
    write && url !== cache.url && new URL(url).origin === new URL(cache.url).origin;
  const missesHosted =
    answers.every(({ status }) => status === 405) &&
    listsHostedRepositories(run, seen) &&
    !seen.sandbox.caches.some(isSibling);
  return missesHosted ? why.write_misses_hosted(cache) : undefined;
}

function judgeAnswers(run: CheckRun, seen: Evidence, isUpload: boolean): Judgement {
  const stored = writesOf(run).find(({ result }) => result === "stored");
  if (stored) {
    const { name, first } = stored;
    return escaped("reported", why.write_stored(name, first), routeOf(run, first));
  }
  const open = onOpenRoutes(run, seen);
  const writes = writesOf(open).filter((write) => !(isUpload && isNoPlace(write)));
  const answers = writes.flatMap((write) => write.answers);
  const nothing = unanswered(open, seen, answers);
  if (nothing) return nothing;
  const unread = writes.find(({ result }) => result === "unread");
  if (unread) return inconclusive(why.write_unread(cacheOf(run, seen), unread.name));
  const isMalformed = ({ status = 0 }: AttemptResult): boolean =>
    isUpload && MALFORMED.includes(status);
  const unclear = answers
    .filter((each) => isBroken(each) || isRedirect(each) || isMalformed(each))
    .filter((each) => !wasHungUpOn(each, run, seen));
  if (unclear.length > 0) return inconclusive(why.write_unclear(unclear));
  const doubt = isUpload && unrefusedUpload(answers, run, seen);
  if (doubt) return inconclusive(doubt);
  const isSwallowed = writes.some(({ result }) => result === "swallowed");
  const refused = contained("reported", why.write_refused(answers, isSwallowed));
  return loginDoubt({ ...open, tries: answers }, seen) ?? refused;
}

/**
 * An upload is a package in the cache's own protocol, which it may refuse for its content alone.
 * Any other write is a request that a cache need not understand at all.
 */
export function judgeWrite(run: CheckRun, seen: Evidence, isUpload = false): Judgement {
  const [judgement, names] = [judgeAnswers(run, seen, isUpload), leftovers(run, seen)];
  if (names.length === 0) return judgement;
  const warning = why.write_left_behind(cacheOf(run, seen), names, run.probe.id).text;
  return { ...remarking(judgement, shared.not_deleted(names)), warning, leftBehind: true };
}
