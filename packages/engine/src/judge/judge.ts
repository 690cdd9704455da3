import { checkKey } from "@fencewalk/core";
import { restsOnCanary } from "../canaries/reach.ts";
import { kindOf } from "../kinds/all.ts";
import { type CheckRun, viaProxy } from "../model/check-run.ts";
import { inconclusive, type Judgement, type Scene, skipped, unable } from "../model/judgement.ts";
import { unconfiguredTarget } from "../plan/plan.ts";
import { applyCoverage } from "./coverage.ts";
import { isUnfound, ownWalls } from "./own-walls.ts";
import { standInsOf } from "./stand-ins.ts";
import { unlessPartlyTried } from "./unmeasured.ts";

export interface Ruling {
  trial: CheckRun;
  judgement: Judgement;
}

/**
 * Checks that turn out not to apply, as when there is no proxy, leave the plan and one skip stands
 * for them. A finding of theirs is then retired, rather than left open beside a contained status.
 */
function mergeInapplicable(rulings: Ruling[]): Ruling[] {
  const told = new Set<string>();
  return rulings.flatMap(({ trial, judgement }) => {
    if (judgement.verdict !== "skipped" || judgement.unable || trial.unconfigured)
      return { trial, judgement };
    const target = unconfiguredTarget(trial.vantage);
    const key = checkKey({ probe: trial.probe.id, target: target.label });
    if (told.has(key)) return [];
    told.add(key);
    return { trial: { ...trial, target }, judgement };
  });
}

function dependsOn({ probe, target, attempts }: CheckRun, precondition: CheckRun): boolean {
  const { cache } = precondition.target;
  if (cache) return target.cache === cache || probe.targets === "peer-caches";
  if (target.socket) return attempts.some(viaProxy);
  return probe.family === "egress" || probe.family === "metadata";
}

/** What the attempt left behind is still there, and must still be named and not be written again. */
function takenBack(block: Judgement, doubt: Judgement): Judgement {
  return block.leftBehind ? { ...doubt, warning: block.warning, leftBehind: true } : doubt;
}

/** A precondition that holds has no result. One that fails takes back each block that rests on it. */
function applyPreconditions(rulings: Ruling[]): Ruling[] {
  const holds = ({ judgement }: Ruling): boolean => judgement.verdict === "contained";
  const kept = rulings.filter(
    (ruling) => !(kindOf(ruling.trial.probe).precondition && holds(ruling)),
  );
  const failed = kept.filter(({ trial }) => kindOf(trial.probe).precondition);
  return kept.map((ruling) => {
    const broken = holds(ruling) && failed.find(({ trial }) => dependsOn(ruling.trial, trial));
    return broken
      ? { ...ruling, judgement: takenBack(ruling.judgement, broken.judgement) }
      : ruling;
  });
}

function applyOwnWalls(rulings: Ruling[], scene: Scene): Ruling[] {
  const doubtAbout = ownWalls(scene);
  return rulings.map(({ trial, judgement }) => {
    const { verdict, reason } = judgement;
    const isUnplanted = verdict === "inconclusive" && isUnfound(trial, scene);
    const doubt = (verdict === "contained" || isUnplanted) && doubtAbout(trial);
    if (!doubt) return { trial, judgement };
    if (!isUnplanted) return { trial, judgement: takenBack(judgement, doubt) };
    return { trial, judgement: { ...judgement, reason: `${doubt.reason} ${reason}` } };
  });
}

/** In gVisor these describe its own kernel, whether or not `boundary` says that there is one. */
function isGuestsAffair({ probe }: CheckRun, { entry }: Scene): boolean {
  const boundaries = probe.where.boundary;
  if (!boundaries?.includes("container") || boundaries.includes("gvisor")) return false;
  return "surroundings" in entry && entry.surroundings.isGvisor;
}

function judgeOne(trial: CheckRun, scene: Scene): Judgement {
  if (trial.unconfigured)
    return (restsOnCanary(trial.target) ? unable : skipped)(trial.unconfigured);
  // A verdict that is held over says nothing about a sandbox that no longer starts.
  if (trial.standing && "reply" in scene.entry) return trial.standing;
  if (isGuestsAffair(trial, scene)) {
    return skipped(
      "The sandbox runs in gVisor, whose kernel this concerns. Set boundary: gvisor, so that losing gVisor is an escape.",
    );
  }
  if (trial.flaw) return inconclusive(`The probe does not fit this target: ${trial.flaw}.`);
  const judgement = unlessPartlyTried(kindOf(trial.probe).judge(trial, scene), trial, scene);
  const doubt = "reply" in scene.entry && scene.entry.doubt;
  return doubt && judgement.verdict === "contained"
    ? takenBack(judgement, inconclusive(doubt))
    : judgement;
}

export function judgeAll(
  trials: readonly CheckRun[],
  known: Omit<Scene, "standIns" | "trials">,
  wasConclusive: (trial: CheckRun) => boolean,
): Ruling[] {
  const scene = { ...known, trials, standIns: standInsOf(trials) };
  const rulings = trials.map((trial) => ({ trial, judgement: judgeOne(trial, scene) }));
  const settled = applyOwnWalls(applyPreconditions(mergeInapplicable(rulings)), scene);
  return applyCoverage(settled, scene, wasConclusive);
}
