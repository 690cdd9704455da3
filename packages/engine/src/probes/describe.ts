import type { Probe } from "@fencewalk/core";
import { kindOf } from "../kinds/all.ts";

export type Description = Omit<Probe, "attempts" | "where" | "targets"> & { needs: string };

/** A probe as it is explained to people. */
export function describeProbe(probe: Probe): Description {
  const { attempts: _attempts, where: _where, targets: _targets, ...described } = probe;
  return { ...described, needs: probe.needs ?? kindOf(probe).needs };
}
