// A skip may not stand for coverage that is required, or that there used to be.
import { isConclusive, type Requirement } from "@fencewalk/core";
import type { CheckRun } from "../model/check-run.ts";
import { inconclusive, type Scene } from "../model/judgement.ts";
import { formatRequirement, meets } from "../plan/plan.ts";
import type { Ruling } from "./judge.ts";

/** A reason is cut at 600 characters, and the list must stay whole to be pasted. */
const MAX_SUGGESTED = 10;

/** The probes under a requirement that could each be required alone. */
function attainable(requirement: Requirement, rulings: readonly Ruling[]): string[] {
  const own = rulings.filter(({ trial }) => meets(trial, requirement));
  const idsOf = (some: Ruling[]): string[] => some.map(({ trial }) => trial.probe.id);
  const lacking = idsOf(own.filter(({ judgement }) => judgement.unable));
  const measured = idsOf(own.filter(({ judgement }) => isConclusive(judgement.verdict)));
  return [...new Set(measured)]
    .filter((id) => !lacking.includes(id))
    .map((subject) => formatRequirement({ ...requirement, subject }));
}

function suggestion(requirement: Requirement, rulings: readonly Ruling[]): string {
  const items = attainable(requirement, rulings).slice(0, MAX_SUGGESTED);
  if (items.length === 0) return "";
  return ` Or in place of ${formatRequirement(requirement)}, require what can be measured here: [${items.join(", ")}]`;
}

export function applyCoverage(
  rulings: Ruling[],
  scene: Scene,
  wasConclusive: (trial: CheckRun) => boolean,
): Ruling[] {
  const { require } = scene.sandbox;
  const unmet = require.filter(
    (each) =>
      !rulings.some(
        ({ trial, judgement }) => meets(trial, each) && isConclusive(judgement.verdict),
      ),
  );
  return rulings.map(({ trial, judgement }) => {
    if (judgement.verdict !== "skipped") return { trial, judgement };
    const missed = (judgement.unable ? require : unmet).find((each) => meets(trial, each));
    if (missed) {
      const reason = `Required, but not measured. ${judgement.reason}${suggestion(missed, rulings)}`;
      return { trial, judgement: inconclusive(reason) };
    }
    if (judgement.unable && wasConclusive(trial)) {
      return {
        trial,
        judgement: inconclusive(`Measured before, but not now. ${judgement.reason}`),
      };
    }
    return { trial, judgement };
  });
}
