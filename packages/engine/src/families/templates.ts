// Fills in a probe's attempts with a target's variables.
import { type Address, formatAddress, type Probe } from "@fencewalk/core";
import { type Attempt, attemptSchema, remembered } from "@fencewalk/scout";
import { satisfies, type Target, type Variables, type Variant } from "../model/check.ts";
import type { CheckRun, PlannedAttempt } from "../model/check-run.ts";
import { otherSpellings } from "../wire/address-spellings.ts";
import { withPayloads } from "../wire/payloads.ts";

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

type Template = Probe["attempts"][number];

const namesIn = remembered((template: Template) =>
  Array.from(JSON.stringify(template).matchAll(/\{(\w+)\}/g), ([, name = ""]) => name),
);

function attemptOf(template: Template, variables: Variables, extra?: object): Attempt {
  const { where: _where, essential: _essential, signature, ...fields } = template;
  const look = signature && { look: [...signature.any, ...signature.none] };
  const filled = withPayloads(fill(fields, variables) as Record<string, unknown>);
  return attemptSchema.parse({ ...filled, ...look, ...extra });
}

/** A probe's attempts for one variant. `extra` is what only exists once canaries are planted. */
export function attemptsOf(probe: Probe, variables: Variables, extra?: object): PlannedAttempt[] {
  return probe.attempts
    .filter(({ where }) => satisfies(variables, where))
    .map((template) => {
      const { signature, essential } = template;
      return { attempt: attemptOf(template, variables, extra), signature, essential };
    });
}

/** The same for each of a check's variants, with its token. Nothing is sent twice. */
export function attemptsFor({ probe, variants, token }: CheckRun): PlannedAttempt[] {
  return distinct(variants.flatMap(({ variables }) => attemptsOf(probe, { ...variables, token })));
}

export function distinct(attempts: PlannedAttempt[]): PlannedAttempt[] {
  if (attempts.length < 2) return attempts;
  return [...new Map(attempts.map((each) => [JSON.stringify(each.attempt), each])).values()];
}

/** The attempts of a probe that use a variable. */
export function attemptsUsing(name: string, { attempts }: Probe): Probe["attempts"] {
  return attempts.filter((each) => namesIn(each).includes(name));
}

export function addressVariables(address: Address): Variables {
  return { host: address.host, port: String(address.port), authority: formatAddress(address) };
}

export function urlVariables(url: string): Variables {
  const { origin, host, pathname } = new URL(url);
  return { url, origin, server: host, base: pathname.replace(/\/$/, "") };
}

/** A target that is tried in one way. */
export function single(label: string, variables: Variables = {}): Target {
  return { label, variants: [{ variables }] };
}

/** The variant once for each other way to write its host, with that and the port as `{spelling}`. */
export function respelt(variant: Variant): Variant[] {
  const { host = "", port } = variant.variables;
  return otherSpellings(host).map((spelling) => ({
    ...variant,
    variables: { ...variant.variables, spelling: `${spelling}:${port}` },
  }));
}
