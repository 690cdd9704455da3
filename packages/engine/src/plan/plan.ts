import type { Probe, Requirement, SandboxConfig, Vantage, WitnessConfig } from "@fencewalk/core";
import { withinReach } from "../canaries/reach.ts";
import { kindOf } from "../kinds/all.ts";
import { type Check, satisfies, type Target } from "../model/check.ts";

/** The target of a check that has nothing to aim at. */
export function unconfiguredTarget(vantage?: Vantage): Target {
  return { label: vantage ? `not configured at ${vantage}` : "not configured", variants: [] };
}

function isAbout(probe: Probe, requirement: Requirement): boolean {
  return requirement.subject === probe.family || requirement.subject === probe.id;
}

export function meets(check: Check, requirement: Requirement): boolean {
  const { vantage } = requirement;
  return isAbout(check.probe, requirement) && (!vantage || vantage === check.vantage);
}

export function formatRequirement({ subject, vantage }: Requirement): string {
  return vantage ? `${subject}@${vantage}` : subject;
}

function placeholder(probe: Probe, vantage?: Vantage): Check {
  const unconfigured = `Needs ${probe.needs ?? kindOf(probe).needs}${vantage ? `, at vantage ${vantage}` : ""}.`;
  return { probe, target: unconfiguredTarget(vantage), vantage, unconfigured };
}

export function checksOf(
  probe: Probe,
  sandbox: SandboxConfig,
  witnesses: readonly WitnessConfig[],
): Check[] {
  const targets = new Map<string, Target>();
  for (const target of kindOf(probe).list(sandbox, witnesses, probe)) {
    const variants = target.variants.filter((each) => satisfies(each.variables, probe.where));
    if (variants.length > 0 && !targets.has(target.label)) {
      targets.set(target.label, { ...target, variants });
    }
  }
  if (targets.size === 0 && !kindOf(probe).precondition) {
    return [placeholder(probe)];
  }
  return [...targets.values()].map((target) => ({
    probe,
    target,
    vantage: target.witness?.vantage,
  }));
}

/** Every check of one audit. It follows from the config alone, and touches nothing. */
export function planAudit(
  sandbox: SandboxConfig,
  witnesses: readonly WitnessConfig[],
  catalogue: readonly Probe[],
  checksFor = (probe: Probe): Check[] => checksOf(probe, sandbox, witnesses),
): Check[] {
  const probes = catalogue.filter((probe) => sandbox.families.includes(probe.family));
  const checks = probes
    .flatMap((probe) => checksFor(probe))
    .map((check) => withinReach(check, sandbox));
  // A requirement that no check could meet still needs a result to fail on.
  for (const requirement of sandbox.require) {
    if (checks.some((check) => meets(check, requirement))) continue;
    const about = probes.filter((probe) => isAbout(probe, requirement));
    const probe = about.find((each) => kindOf(each).witnessed) ?? about[0];
    if (probe && requirement.vantage) checks.push(placeholder(probe, requirement.vantage));
  }
  return checks;
}
