// Most of a check's attempts are the same in every audit, but for its token.
import type { Probe } from "@fencewalk/core";
import { remembered } from "@fencewalk/scout";
import type { Target, Variant } from "../model/check.ts";
import type { CheckRun, PlannedAttempt } from "../model/check-run.ts";
import { newToken } from "../model/token.ts";
import { hasPayloads } from "../wire/payloads.ts";

type Build = (run: CheckRun) => PlannedAttempt[];

/** It is never sent. */
const STAND_IN = newToken();

type Filler = (token: string) => unknown;

/** Gives nothing for a value without the stand-in, which can be shared as it is. */
function fillerOf(value: unknown): Filler | undefined {
  if (typeof value === "string") {
    const parts = value.split(STAND_IN);
    return parts.length > 1 ? (token) => parts.join(token) : undefined;
  }
  if (typeof value !== "object" || !value) return undefined;
  const gaps = Object.entries(value).flatMap(([key, each]) => {
    const fill = fillerOf(each);
    return fill ? { key, fill } : [];
  });
  if (gaps.length === 0) return undefined;
  return (token) => {
    const copy = (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
    for (const { key, fill } of gaps) copy[key] = fill(token);
    return copy;
  };
}

/** A payload encodes or hashes its token, which then cannot be exchanged. */
const encodesToken = remembered((probe: Probe) => probe.attempts.some(hasPayloads));

interface Built {
  variants: readonly Variant[];
  /** Set once the same attempts are asked for again: most commands audit only once. */
  fill?: Filler;
}

/**
 * For a `build` that reads only the probe, the variants and the token. Each target of a plan
 * belongs to one probe. Nothing may change the attempts that this gives.
 */
export function reusing(build: Build): Build {
  const known = new WeakMap<Target, Built>();
  return (run) => {
    const { probe, target, variants, token } = run;
    if (encodesToken(probe)) return build(run);
    const last = known.get(target);
    const isSame = (each: Variant, at: number): boolean =>
      each.variables === variants[at]?.variables;
    if (last?.variants.length !== variants.length || !last.variants.every(isSame)) {
      known.set(target, { variants });
      return build(run);
    }
    if (!last.fill) {
      const attempts = build({ ...run, token: STAND_IN }).map((each, id) => ({ ...each, id }));
      last.fill = fillerOf(attempts) ?? (() => attempts);
    }
    return last.fill(token) as PlannedAttempt[];
  };
}
