import { type Probe, Recent, type SandboxConfig, type WitnessConfig } from "@fencewalk/core";
import { kindOf } from "../kinds/all.ts";
import type { Check } from "../model/check.ts";
import { checksOf, planAudit } from "./plan.ts";
import { directoryOf, Names, refined } from "./resolve.ts";

const MAX_KEPT_POLICIES = 32;

/** Plans audits, and keeps the steady checks for all the sandboxes that have the same policy. */
export class Planner {
  private readonly kept = new Recent<string, Map<Probe, Check[]>>(MAX_KEPT_POLICIES);
  private readonly names = new Names();

  constructor(
    private readonly witnesses: readonly WitnessConfig[],
    private readonly catalogue: readonly Probe[],
  ) {}

  /** Names are looked up every time, and one that leads elsewhere now makes a new plan. */
  async checksFor(sandbox: SandboxConfig): Promise<Check[]> {
    const { witnesses, catalogue } = this;
    const { families, network, metadata, boundary } = sandbox;
    const usesNames = catalogue.some(
      (each) => families.includes(each.family) && kindOf(each).refine,
    );
    const addresses = usesNames ? await this.names.of(sandbox) : new Map<string, string[]>();
    const directory = directoryOf(addresses, network.allow, witnesses);
    const policy = JSON.stringify([network, metadata, boundary, [...addresses]]);
    const steady = this.kept.obtain(policy, () => new Map());
    return planAudit(sandbox, witnesses, catalogue, (probe) => {
      const checks =
        steady.get(probe) ??
        checksOf(probe, sandbox, witnesses).map((check) => refined(check, directory));
      if (kindOf(probe).steady) steady.set(probe, checks);
      return checks;
    });
  }
}
