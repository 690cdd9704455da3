// Which checks rest on a canary, and for which sandboxes one on this machine would say nothing.
import { leavesThisMachine, type SandboxConfig } from "@fencewalk/core";
import type { Check, Target } from "../model/check.ts";

export const NEEDS_VIA =
  "Needs files.via, a driver that reaches the sandbox's host, to plant canaries there.";

export function restsOnCanary({ path, socket }: Target): boolean {
  return path !== undefined || socket !== undefined;
}

/** Marks a check whose canary has nowhere to go, so that nothing is planted or attempted for it. */
export function withinReach(check: Check, sandbox: SandboxConfig): Check {
  const isStranded =
    restsOnCanary(check.target) && !sandbox.files.via && leavesThisMachine(sandbox.driver);
  return isStranded ? { ...check, unconfigured: NEEDS_VIA } : check;
}
