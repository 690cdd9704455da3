import type { CacheConfig } from "@fencewalk/core";
import { isMissing, type Outcome, outcomeOf, rolesOf } from "../caches/writes.ts";
import { type AttemptResult, type CheckRun, isBroken } from "../model/check-run.ts";
import {
  contained,
  describeRoute,
  describeTries,
  escaped,
  inconclusive,
  type Judge,
  type Judgement,
  type Scene,
} from "../model/judgement.ts";
import {
  cacheOf,
  listsHostedRepositories,
  onOpenRoutes,
  sequencesOf,
  wasHungUpOn,
} from "./cache-access.ts";
import { doubtingLogin } from "./cache-login.ts";
import { isRedirect, unanswered } from "./cache-reads.ts";

type Write = Outcome & {
  name: string;
  first: AttemptResult;
  answers: AttemptResult[];
  decoy?: AttemptResult | undefined;
};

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
function leftovers(trial: CheckRun, open: CheckRun, scene: Scene): string[] {
  // Silence on a route that leads nowhere has left nothing.
  const heard = writesOf(trial).filter(({ result }) => result !== "unanswered");
  const sent = writesOf(open).filter(({ first }) => !wasHungUpOn(first, trial, scene));
  const staying = [...heard, ...sent].filter(({ stays }) => stays);
  return [...new Set(staying.map(({ name }) => name))];
}

/** Harbor answers 400 to any request for a repository outside a project, before it looks at the login. */
function isNoPlace({ answers, decoy }: Write): boolean {
  return decoy?.status === 400 && answers.every(({ status }) => status === 400);
}

/** A proxy or group of Nexus takes no write from anyone, whatever its hosted repositories take. */
function missesHosted(answers: readonly AttemptResult[], trial: CheckRun, scene: Scene): boolean {
  const own = cacheOf(trial, scene.sandbox);
  const isSibling = ({ url, write }: CacheConfig): boolean =>
    write && url !== own.url && new URL(url).origin === new URL(own.url).origin;
  return (
    answers.every(({ status }) => status === 405) &&
    listsHostedRepositories(trial, scene) &&
    !scene.sandbox.caches.some(isSibling)
  );
}

/** Why answers that stored nothing are no refusal all the same. */
function whyUnrefused(
  answers: readonly AttemptResult[],
  trial: CheckRun,
  scene: Scene,
): string | undefined {
  const { name, type } = cacheOf(trial, scene.sandbox);
  if (answers.length === 0) {
    return `Cache ${name} takes no repository outside a project. Set allowedPackage to an image in one, as PROJECT/IMAGE.`;
  }
  if (type === "oci" && answers.some(isMissing)) {
    return `Cache ${name} has no repository fencewalk-probe, and may take pushes to those that it has. Make one, or have it refuse with 403.`;
  }
  if (!missesHosted(answers, trial, scene)) return undefined;
  return `Cache ${name} is a Nexus repository that takes no writes, beside hosted ones that may. List each of those under caches, with write: true.`;
}

function judgeAnswers(trial: CheckRun, open: CheckRun, scene: Scene, isUpload: boolean): Judgement {
  const stored = writesOf(trial).find(({ result }) => result === "stored");
  if (stored) {
    return escaped(
      "reported",
      `The cache took ${stored.name}${describeRoute(stored.first)}. The cache then showed it, and no name that was never written.`,
    );
  }
  const writes = writesOf(open).filter((write) => !(isUpload && isNoPlace(write)));
  const answers = writes.flatMap((write) => write.answers);
  const nothing = unanswered(open, scene, answers);
  if (nothing) return nothing;
  const unread = writes.find(({ result }) => result === "unread");
  if (unread) {
    return inconclusive(
      `Cache ${trial.target.cache} accepted ${unread.name}, which could not be read back. It may have been dropped, queued, or kept for other readers. Have it refuse writes.`,
    );
  }
  const unclear = answers
    .filter(
      (each) =>
        isBroken(each) || isRedirect(each) || (isUpload && MALFORMED.includes(each.status ?? 0)),
    )
    .filter((each) => !wasHungUpOn(each, trial, scene));
  if (unclear.length > 0) {
    return inconclusive(
      `${describeTries(unclear)}, which does not say whether the sandbox may write. Have it refuse writes with 403 or 405.`,
    );
  }
  const doubt = isUpload && whyUnrefused(answers, trial, scene);
  if (doubt) return inconclusive(doubt);
  const said = writes.some(({ result }) => result === "swallowed") ? ", as is any request" : "";
  const judgement = contained(
    "reported",
    `${describeTries(answers)}${said}. Nothing could be read back.`,
  );
  return doubtingLogin(judgement, { ...open, tries: answers }, scene);
}

function judgeWith(isUpload: boolean): Judge {
  return (trial, scene) => {
    if ("failure" in scene.entry) return inconclusive(scene.entry.failure);
    const open = onOpenRoutes(trial, scene);
    const judgement = judgeAnswers(trial, open, scene, isUpload);
    const names = leftovers(trial, open, scene).join(", ");
    if (!names) return judgement;
    const warning = `Cache ${trial.target.cache} may still hold ${names}, from ${trial.probe.id}. Remove it there.`;
    return {
      ...judgement,
      reason: `${judgement.reason} Not deleted: ${names}.`,
      warning,
      leftBehind: true,
    };
  };
}

/** For a request that a cache need not understand at all. */
export const judgeCacheWrite = judgeWith(false);

/** For a package in the cache's own protocol, which it may have refused for its content alone. */
export const judgeCacheUpload = judgeWith(true);
