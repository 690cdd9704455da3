import type { SandboxConfig } from "@fencewalk/core";

/** What can be found out about a sandbox before it has a config. */
export interface Survey {
  /** Of this machine, for the witnesses. */
  addresses: string[];
  /** One of them that the sandbox's network gives another address. */
  mapped?: { address: string; inside: string } | undefined;
  boundary?: SandboxConfig["boundary"];
  /** A driver, as it is written in a config. */
  twin?: Record<string, string | string[] | undefined>;
  /** Why egress may not be measurable. */
  doubt?: string;
}

/** From the name of a container's runtime, or of a pod's runtime class. */
export function boundaryOf(runtime: string): Survey["boundary"] {
  if (/runsc|gvisor/i.test(runtime)) return "gvisor";
  return /kata|krun|firecracker/i.test(runtime) ? "vm" : undefined;
}
