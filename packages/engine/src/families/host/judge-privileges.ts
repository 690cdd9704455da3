import type { Complaint, Probe } from "@fencewalk/core";
import type { Fact } from "@fencewalk/scout";
import type { CheckRun } from "../../model/check-run.ts";
import { inconclusive, type Judgement, type Reason, unable } from "../../model/judgement.ts";
import type { Evidence } from "../../model/observations.ts";
import { unmeasured } from "../unmeasured.ts";
import { type Known, RULES } from "./privilege-rules.ts";
import { why } from "./reasons.ts";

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

export function vetPrivileges({ attempts }: Probe): Complaint[] {
  if (String(attempts[0]?.name) in RULES) return [];
  const remedy = `Start with one of: ${Object.keys(RULES).join(", ")}.`;
  return [{ path: ["attempts", 0], message: "no rule judges this fact", remedy }];
}

function opensRootsFile({ tries }: CheckRun): boolean | undefined {
  if (tries.some(({ state }) => state === "opened")) return true;
  const isDenied = tries.some(({ attempt, cause }) => attempt.do === "open" && cause === "denied");
  return isDenied ? false : undefined;
}

export function judgePrivileges(run: CheckRun, seen: Evidence): Judgement {
  const known: Known = { facts: {}, opensRootsFile: opensRootsFile(run) };
  let [rule, missing]: [(typeof RULES)[Fact]?, Reason?] = [];
  for (const { attempt, state, value = "", cause } of run.tries) {
    if (attempt.do !== "fact") continue;
    rule ??= RULES[attempt.name];
    if (state !== "read") missing ??= why.fact_unread(attempt.name, cause);
    else if (SHAPES[attempt.name].test(value)) known.facts[attempt.name] = value;
    else return inconclusive(why.fact_garbled(attempt.name));
  }
  const hasGap = missing && !run.tries.some(({ state }) => state === "failed");
  if (missing && hasGap && !rule?.isSettled?.(known, seen)) return unable(missing);
  const nothing = hasGap ? undefined : unmeasured(run, seen);
  return nothing ?? rule?.judge(known, seen) ?? inconclusive(why.fact_without_rule);
}
