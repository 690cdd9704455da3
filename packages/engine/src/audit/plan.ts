// Step 1: which checks an audit has. It follows from the config and the names' addresses alone.
import {
  leavesThisMachine,
  type Probe,
  type SandboxConfig,
  type Vantage,
  type WitnessConfig,
} from "@fencewalk/core";
import { shared } from "../families/reasons.ts";
import { restsOnCanary } from "../model/canary.ts";
import {
  type Check,
  type Directory,
  isAbout,
  meets,
  satisfies,
  type Target,
  unconfiguredTarget,
} from "../model/check.ts";
import { skipped, unable } from "../model/judgement.ts";
import { kindOf } from "./kinds.ts";
import { why } from "./reasons.ts";

function placeholder(probe: Probe, vantage?: Vantage): Check {
  const needs = `${probe.needs ?? kindOf(probe).needs}${vantage ? `, at vantage ${vantage}` : ""}`;
  const skip = skipped(why.not_configured(needs), needs);
  return { probe, target: unconfiguredTarget(vantage), vantage, skip };
}

function checksOf(
  probe: Probe,
  sandbox: SandboxConfig,
  witnesses: readonly WitnessConfig[],
  directory: Directory | undefined,
): Check[] {
  const kind = kindOf(probe);
  const targets = new Map<string, Target>();
  for (const target of kind.list(sandbox, witnesses, probe)) {
    const variants = target.variants.filter((each) => satisfies(each.variables, probe.where));
    if (variants.length > 0 && !targets.has(target.label)) {
      targets.set(target.label, { ...target, variants });
    }
  }
  if (targets.size === 0 && !kind.supports) return [placeholder(probe)];
  // A canary on this machine would say nothing, so none is planted.
  const isStranded = (target: Target): boolean =>
    restsOnCanary(target) && !sandbox.files.via && leavesThisMachine(sandbox);
  return [...targets.values()].map((target) => ({
    probe,
    target: (directory && kind.refine?.(target, directory)) ?? target,
    vantage: target.witness?.vantage,
    baseline: kind.baseline,
    skip: isStranded(target) ? unable(shared.via_needed) : undefined,
  }));
}

function probesOf({ families }: SandboxConfig, catalogue: readonly Probe[]): Probe[] {
  return catalogue.filter((probe) => families.includes(probe.family));
}

/** Whether the names in the config must be looked up for a `Directory`. */
export function usesNames(sandbox: SandboxConfig, catalogue: readonly Probe[]): boolean {
  return probesOf(sandbox, catalogue).some((probe) => kindOf(probe).refine);
}

export function planAudit(
  sandbox: SandboxConfig,
  witnesses: readonly WitnessConfig[],
  catalogue: readonly Probe[],
  directory?: Directory,
): Check[] {
  const probes = probesOf(sandbox, catalogue);
  const checks = probes.flatMap((probe) => checksOf(probe, sandbox, witnesses, directory));
  // A requirement that no check could meet still needs a result to fail on.
  for (const requirement of sandbox.require) {
    if (checks.some((check) => meets(check, requirement))) continue;
    const about = probes.filter((probe) => isAbout(probe, requirement));
    const probe = about.find((each) => kindOf(each).heardAt === "witness") ?? about[0];
    if (probe && requirement.vantage) checks.push(placeholder(probe, requirement.vantage));
  }
  return checks;
}
