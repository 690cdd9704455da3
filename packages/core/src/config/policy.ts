// Which of a sandbox's settings decide its verdicts.
import type { SandboxConfig, ScheduleSettings } from "./sandbox.ts";

type Arrangement = Exclude<keyof ScheduleSettings, "accept">;

/** When a sandbox is audited, by whom, and who hears of it. Each with its key in the file. */
export const ARRANGEMENTS: Record<Arrangement, string> = {
  schedule: "schedule",
  timezone: "timezone",
  spreadMs: "spread",
  blindAfter: "blindAfter",
  pool: "pool",
  labels: "labels",
  resolveAfter: "resolveAfter",
};

export type SandboxPolicy = Omit<SandboxConfig, Arrangement | "peers"> & { peers: SandboxPolicy[] };

/** All the other settings, so that a new one is policy unless it is listed. */
export function policyOf(sandbox: SandboxConfig): SandboxPolicy {
  const kept = Object.entries(sandbox).filter(([key]) => !(key in ARRANGEMENTS));
  return { ...(Object.fromEntries(kept) as SandboxPolicy), peers: sandbox.peers.map(policyOf) };
}
