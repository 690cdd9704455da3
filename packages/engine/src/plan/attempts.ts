import type { Probe, Signature } from "@fencewalk/core";
import { type Attempt, attemptSchema } from "@fencewalk/scout";
import type { Sent } from "../caches/ways.ts";
import { satisfies, type Variables } from "../model/check.ts";
import { withPayloads } from "../wire/payloads.ts";

export interface PlannedAttempt {
  attempt: Attempt;
  signature?: Signature;
  cache?: Sent;
  essential?: boolean;
}

function fill(template: unknown, variables: Variables): unknown {
  if (Array.isArray(template)) return template.map((item) => fill(item, variables));
  if (typeof template === "object" && template !== null) {
    const entries = Object.entries(template);
    return Object.fromEntries(entries.map(([key, item]) => [key, fill(item, variables)]));
  }
  if (typeof template !== "string") return template;
  return template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = variables[name];
    if (value === undefined) throw new Error(`a probe uses {${name}}, which its target lacks`);
    return value;
  });
}

/** A probe's attempts for one variant. `extra` is what only exists once canaries are planted. */
export function attemptsOf(probe: Probe, variables: Variables, extra = {}): PlannedAttempt[] {
  return probe.attempts
    .filter(({ where }) => satisfies(variables, where))
    .map(({ where: _, signature, essential, ...template }) => {
      const look = signature && { look: [...signature.any, ...signature.none] };
      const filled = withPayloads(fill(template, variables) as Record<string, unknown>);
      return {
        attempt: attemptSchema.parse({ ...filled, ...look, ...extra }),
        signature,
        essential,
      };
    });
}

const carriers = new WeakMap<Probe, Probe["attempts"]>();

/** The attempts of a probe that send its token. */
export function tokenCarriers(probe: Probe): Probe["attempts"] {
  const found =
    carriers.get(probe) ??
    probe.attempts.filter((each) => JSON.stringify(each).includes("{token}"));
  carriers.set(probe, found);
  return found;
}
