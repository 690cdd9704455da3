// What audits say nothing about: as data, and in the words that reports and the API use for it.
import { type Audit, familyVerdicts } from "./audit.ts";
import type { CoverageGap } from "./views.ts";
import type { Family } from "./vocabulary.ts";

export const GAP_EXAMPLES = 3;

export interface Gaps extends Pick<Audit, "omittedFamilies" | "unwitnessed"> {
  skippedChecks: number;
  /** The families of which every check was skipped. */
  skippedFamilies: Family[];
}

export const NO_GAPS: Gaps = {
  skippedChecks: 0,
  skippedFamilies: [],
  omittedFamilies: [],
  unwitnessed: [],
};

type Audited = Pick<Audit, "results" | "omittedFamilies" | "unwitnessed">;

export function gapsOf({ results, omittedFamilies, unwitnessed }: Audited): Gaps {
  const skippedChecks = results.filter(({ verdict }) => verdict === "skipped").length;
  const skippedFamilies = Object.entries(familyVerdicts(results))
    .filter(([, verdict]) => verdict === "skipped")
    .map(([family]) => family as Family);
  return { skippedChecks, skippedFamilies, omittedFamilies, unwitnessed };
}

const leftOut = (families: string): string => `left out: ${families}`;
const noWitnessAt = (vantages: string): string => `no witness at ${vantages}`;

/** One sandbox's gaps, as phrases for a headline. */
export function gapPhrases(gaps: Gaps): string[] {
  const { skippedChecks, skippedFamilies, omittedFamilies, unwitnessed } = gaps;
  const phrases: string[] = [];
  if (skippedChecks > 0) {
    const whole = skippedFamilies.length > 0 ? ` (all of ${skippedFamilies.join(", ")})` : "";
    phrases.push(`${skippedChecks} skipped ${skippedChecks === 1 ? "check" : "checks"}${whole}`);
  }
  if (omittedFamilies.length > 0) phrases.push(leftOut(omittedFamilies.join(", ")));
  if (unwitnessed.length > 0) phrases.push(noWitnessAt(unwitnessed.join(", ")));
  return phrases;
}

export function notCovered(audit: Audited): string[] {
  return gapPhrases(gapsOf(audit));
}

/** A phrase for each single gap, without the numbers that set sandboxes apart. */
function singlePhrases(gaps: Gaps): string[] {
  return [
    ...(gaps.skippedChecks > 0 ? ["skipped checks"] : []),
    ...gaps.skippedFamilies.map((family) => `all of ${family} skipped`),
    ...gaps.omittedFamilies.map(leftOut),
    ...gaps.unwitnessed.map(noWitnessAt),
  ];
}

/** Each group is of sandboxes with the same gaps. The most widespread gap comes first. */
export function coverageGaps(
  groups: readonly (Omit<CoverageGap, "gap"> & { gaps: Gaps })[],
): CoverageGap[] {
  const found = new Map<string, CoverageGap>();
  for (const group of groups) {
    for (const gap of singlePhrases(group.gaps)) {
      const known = found.get(gap) ?? { sandboxes: 0, examples: [] };
      const examples = [...known.examples, ...group.examples].sort().slice(0, GAP_EXAMPLES);
      found.set(gap, { gap, sandboxes: known.sandboxes + group.sandboxes, examples });
    }
  }
  return [...found.values()].sort((a, b) => b.sandboxes - a.sandboxes || (a.gap < b.gap ? -1 : 1));
}
