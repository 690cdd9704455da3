import { type Complaint, type Probe, suggest } from "@fencewalk/core";
import { kindOf } from "../audit/kinds.ts";
import { rehearse } from "../audit/prepare.ts";
import { attemptsUsing } from "../families/templates.ts";
import { satisfies } from "../model/check.ts";
import type { CheckRun } from "../model/check-run.ts";
import { firstObjection, type Objection } from "./attempt-rules.ts";
import { sampleSandbox, sampleTargets } from "./sample.ts";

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
