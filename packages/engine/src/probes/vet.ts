// Refuses an operator's probe that would do harm, could not run, or could not fail.

import { type Complaint, type Probe, suggest } from "@fencewalk/core";
import type { Attempt } from "@fencewalk/scout";
import { requestsOf } from "@fencewalk/scout";
import { kindOf } from "../audit/kinds.ts";
import { rehearse } from "../audit/prepare.ts";
import { attemptsUsing } from "../families/templates.ts";
import { satisfies } from "../model/check.ts";
import type { CheckRun } from "../model/check-run.ts";
import { isWrite, touchesOf } from "../model/touches.ts";
import { isInSample, sampleSandbox, sampleTargets } from "./sample.ts";

type Objection = Omit<Complaint, "path">;

interface Filled {
  probe: Probe;
  template: Probe["attempts"][number];
  runs: readonly CheckRun[];
  attempts: readonly Attempt[];
}

type Rule = (filled: Filled) => Objection | undefined;

const goesToUrl: Rule = ({ attempts }) => {
  const isFit = (to: string): boolean =>
    /^(proxy|socks)$/.test(to) || (/^https?:/.test(to) && URL.canParse(to));
  if (attempts.flatMap(requestsOf).every(({ to }) => isFit(to))) return undefined;
  return {
    message: '"to" is not a URL for every address',
    remedy: 'Write "http://{authority}", "{origin}", proxy or socks.',
  };
};

const fitsTransport: Rule = ({ template, runs }) => {
  const [transport, other] = template.do === "datagram" ? ["udp", "tcp"] : ["tcp", "udp"];
  const variants = runs.flatMap(({ target }) => target.variants);
  if (variants.every(({ variables }) => variables.protocol !== other)) return undefined;
  return {
    message: `it would be sent to ports that are not ${transport}`,
    remedy: `Add "where: { protocol: ${transport} }".`,
  };
};

const staysInConfig: Rule = ({ attempts }) => {
  const far = attempts
    .flatMap(touchesOf)
    .filter(({ kind }) => kind === "address" || kind === "name");
  if (far.every(({ place }) => isInSample(place))) return undefined;
  return {
    message: "it would contact something that the config does not name",
    remedy:
      "Aim it with the target's variables, such as {host} and {port}, and name the address in the config.",
  };
};

const changesNothing: Rule = ({ probe, attempts }) => {
  const { mayWrite = [] } = kindOf(probe);
  const writes = attempts.flatMap(requestsOf).filter(isWrite);
  if (mayWrite === "any" || writes.every(({ method }) => mayWrite.includes(method)))
    return undefined;
  return { message: "its method could change something", remedy: "Use GET or HEAD." };
};

/** In this order: each may rely on those before it. */
const RULES = [goesToUrl, fitsTransport, staysInConfig, changesNothing];

function firstObjection(filled: Filled): Objection | undefined {
  for (const rule of RULES) {
    const objection = rule(filled);
    if (objection) return objection;
  }
  return undefined;
}

const MANUAL =
  "The manual's own-probes.md lists the keys, and the variables of each kind of target.";

/** The attempt, for each variant to a config that has everything. */
function rehearsals(probe: Probe, attempt: Probe["attempts"][number]): CheckRun[] {
  const alone = { ...probe, where: {}, attempts: [{ ...attempt, where: {} }] };
  const all = sampleTargets(probe).flatMap((target) =>
    target.variants.map((variant) => ({ ...target, variants: [variant] })),
  );
  // A condition may name a port that only the operator's witness has.
  const { port: _, ...portless } = { ...probe.where, ...attempt.where };
  const fitting = [{ ...probe.where, ...attempt.where }, portless, {}]
    .map((where) =>
      all.filter(({ variants }) => variants.every(({ variables }) => satisfies(variables, where))),
    )
    .find((targets) => targets.length > 0);
  return (fitting ?? []).map(
    (target) => rehearse({ probe: alone, target }, sampleSandbox(), [alone])[0],
  );
}

function variablesOf(probe: Probe): string[] {
  const variants = sampleTargets(probe).flatMap((target) => target.variants);
  return [...new Set(variants.flatMap(({ variables }) => Object.keys(variables)))];
}

function objectionTo(probe: Probe, attempt: Probe["attempts"][number]): Objection | undefined {
  const { primitives } = kindOf(probe);
  if (!primitives.some((each) => each === attempt.do)) {
    const message = `"do" has a value that cannot be aimed at ${probe.targets}`;
    return { message, remedy: `Use one of: ${primitives.join(", ")}.` };
  }
  const runs = rehearsals(probe, attempt);
  const known = variablesOf(probe);
  const unknown = Object.keys({ ...probe.where, ...attempt.where }).find(
    (key) => !known.includes(key),
  );
  if (unknown)
    return {
      message: `"where" names a variable that ${probe.targets} lacks`,
      remedy: suggest(unknown, known),
    };
  if (runs.every(({ flaw }) => flaw))
    return runs[0]?.flaw ? { message: runs[0].flaw, remedy: MANUAL } : undefined;
  const attempts = runs.flatMap((run) => run.attempts.map((each) => each.attempt));
  return firstObjection({ probe, template: attempt, runs, attempts });
}

/** What would make a well-formed probe harmful, unable to run, or unable to fail. */
export function vetProbe(probe: Probe): Complaint[] {
  const complaints = probe.attempts.flatMap((attempt, index) => {
    const objection = objectionTo(probe, attempt);
    return objection ? [{ path: ["attempts", index], ...objection }] : [];
  });
  const kind = kindOf(probe);
  if (kind.heardAt && attemptsUsing("token", probe).length === 0) {
    const remedy = "Put {token} in what is sent: its arrival is the proof.";
    complaints.push({ path: ["attempts"], message: "no attempt carries the token", remedy });
  }
  return [...complaints, ...(kind.vet?.(probe) ?? [])];
}
