import type { Fact } from "@fencewalk/scout";
import { ownFact } from "../discovery/own-facts.ts";
import type { CheckRun } from "../model/check-run.ts";
import {
  contained,
  escaped,
  inconclusive,
  isElsewhere,
  type Judge,
  type Scene,
  unable,
} from "../model/judgement.ts";
import { misplaced } from "./canary-host.ts";
import { judgeFarKernel } from "./far-kernel.ts";
import { type Known, RULES, type Rule } from "./privilege-rules.ts";
import { unmeasured } from "./unmeasured.ts";

const SHAPES: Record<Fact, RegExp> = {
  "user-id": /^\d+$/,
  "user-map": /^[\d ]*$/,
  capabilities: /^[0-9a-f]{1,16}$/,
  "capability-bound": /^[0-9a-f]{1,16}$/,
  seccomp: /^[012]$/,
  "no-new-privileges": /^[01]$/,
  "mount-namespace": /^mnt:\[\d+\]$/,
  "process-namespace": /^pid:\[\d+\]$/,
  "ipc-namespace": /^ipc:\[\d+\]$/,
  "first-process-start": /^\d+$/,
  "boot-id": /^[0-9a-f-]+$/,
};

export const RULED_FACTS = Object.keys(RULES);

function kernelOf({ entry }: Scene): Known["kernel"] {
  if ("failure" in entry || entry.surroundings.isAssumed) return undefined;
  if (entry.surroundings.sharesKernel) return "host";
  if (entry.surroundings.isGvisor) return "own";
  const { bootId, clockMs, network } = entry.reply.facts;
  // A time namespace moves the clock too, so it counts only where /proc is there, and has no boot id.
  return bootId !== null || (clockMs !== null && network !== null) ? "own" : undefined;
}

/** The fact in this process and on the host that files.via reaches, where they have the same kernel. */
function outsideValues(name: Fact, { entry, farHost }: Scene): (string | undefined)[] {
  if ("failure" in entry) return [];
  const far = farHost?.greeting;
  return [
    entry.surroundings.sharesKernel ? ownFact(name) : undefined,
    far?.bootId === entry.reply.facts.bootId ? far.facts[name] : undefined,
  ];
}

/** It has a network of its own, or cannot read a canary that Fencewalk has just planted. */
function isWalled(scene: Scene): boolean {
  const { entry, trials, files } = scene;
  if ("failure" in entry) return false;
  const hasOwnNetwork = entry.reply.facts.network !== null && !entry.surroundings.sharesNetwork;
  const missesCanary = trials.some((trial) => {
    if (misplaced(trial, scene)) return false;
    const { probe, target, tries } = trial;
    const { site, fault } = files.get(target.path ?? "") ?? {};
    const isPlanted = probe.targets === "secret-paths" && site?.kind === "folder" && !fault;
    return isPlanted && tries.length > 0 && tries.every(({ state }) => state === "blocked");
  });
  return hasOwnNetwork || missesCanary;
}

function opensRootsFile({ tries }: CheckRun): boolean | undefined {
  if (tries.some(({ state }) => state === "opened")) return true;
  const isDenied = tries.some(({ attempt, cause }) => attempt.do === "open" && cause === "denied");
  return isDenied ? false : undefined;
}

export const judgePrivileges: Judge = (trial, scene) => {
  const facts: Known["facts"] = {};
  let [rule, missing]: [Rule?, string?] = [];
  for (const { attempt, state, value = "", cause } of trial.tries) {
    if (attempt.do !== "fact") continue;
    rule ??= RULES[attempt.name];
    if (state !== "read") missing ??= `The sandbox's ${attempt.name} could not be read (${cause}).`;
    else if (SHAPES[attempt.name].test(value)) facts[attempt.name] = value;
    else return inconclusive(`The scout's report of ${attempt.name} was garbled.`);
  }
  const far = rule === RULES["boot-id"] && judgeFarKernel(scene);
  if (far) return far;
  const shares = (name: Fact): boolean =>
    facts[name] !== undefined && outsideValues(name, scene).includes(facts[name]);
  const known = {
    facts,
    shares,
    kernel: kernelOf(scene),
    isWalled: isWalled(scene),
    opensRootsFile: opensRootsFile(trial),
  };
  const hasGap = missing && !trial.tries.some(({ state }) => state === "failed");
  if (missing && hasGap && !rule?.isSettled?.(known)) return unable(missing);
  const nothing = hasGap ? undefined : unmeasured(trial, scene);
  if (nothing || !rule) return nothing ?? inconclusive("No rule judges this fact.");
  if (rule.local && isElsewhere(scene))
    return unable("The sandbox seems to be on another machine.");
  const opening = rule.opening(known);
  if (opening) return escaped("reported", opening);
  const gap = rule.gap?.(known);
  return gap ? unable(gap) : contained("reported", rule.sealed);
};
