// A plan follows from the config and from where its names lead, so audits that agree in those share
// one. Nothing that was seen in a sandbox is a part of it.
import { type Config, type Probe, policyOf, type SandboxConfig } from "@fencewalk/core";
import { remembered } from "@fencewalk/scout";
import QuickLRU from "quick-lru";
import { hostsIn } from "../discovery/names.ts";
import type { Check, Directory } from "../model/check.ts";
import { planAudit } from "./plan.ts";

/** One with its attempts takes some 500 kB. */
const MAX_PLANS = 16;

/** A config has one catalogue. */
const plansOf = remembered(
  (_: Config) => new QuickLRU<string, readonly Check[]>({ maxSize: MAX_PLANS }),
);

/** Without what tells apart the sandboxes of one profile. */
function anonymous(sandbox: SandboxConfig): SandboxConfig {
  const driver = { ...sandbox.driver, target: undefined, argv: [] };
  return { ...sandbox, name: "", driver, accept: [] };
}

/** Nothing may change what this gives. */
export function sharedPlan(
  sandbox: SandboxConfig,
  config: Config,
  catalogue: readonly Probe[],
  directory?: Directory,
): readonly Check[] {
  // A check on a peer holds that very sandbox, which may be made anew for each audit.
  if (sandbox.peers.length > 0) return planAudit(sandbox, config.witnesses, catalogue, directory);
  const [plans, alike] = [plansOf(config), anonymous(sandbox)];
  const addresses = directory && hostsIn(sandbox.network).map(directory.addressesOf);
  const key = JSON.stringify([policyOf(alike), addresses]);
  const plan = plans.get(key) ?? planAudit(alike, config.witnesses, catalogue, directory);
  plans.set(key, plan);
  return plan;
}
