// What audits say nothing about: as data, and in the words that reports and the API use for it.
import { type Audit, type AuditNotes, familyVerdicts, type Gap, type Result } from "./audit.ts";
import { firstFew } from "./text.ts";
import type { CoverageGap } from "./views.ts";
import type { Family, Vantage } from "./vocabulary.ts";

export const GAP_EXAMPLES = 3;
const MAX_JOINED_SUMMARIES = 3;

/** A sandbox's gaps, as they are stored. */
export interface Coverage extends Pick<Audit, "omittedFamilies" | "unwitnessed"> {
  /** The skipped checks that say neither their gap nor that they do not apply, as in 0.1.0. */
  skippedChecks: number;
  /** The families that have no other checks. */
  skippedFamilies: Family[];
  named?: Gap[];
}

export const NO_GAPS: Coverage = {
  skippedChecks: 0,
  skippedFamilies: [],
  omittedFamilies: [],
  unwitnessed: [],
};

type Audited = Omit<AuditNotes, "warnings"> & Pick<Audit, "results">;

/** A skipped check applies unless it says otherwise. */
export function applies(result: Result): boolean {
  return result.applies !== false;
}

export function witnessGap(vantages: readonly Vantage[]): Gap {
  const fix = `Add one under witnesses, with "vantage: ${vantages[0]}".`;
  return { summary: `no witness at ${vantages.join(", ")}`, fix };
}

function familyGap(families: readonly Family[]): Gap {
  const names = families.join(", ");
  return { summary: `left out: ${names}`, fix: `Add ${names} to "families".` };
}

function unexplainedGap(summary: string): Gap {
  return { summary, fix: "Audit again, to see which of them apply." };
}

export function distinctGaps(gaps: readonly Gap[]): Gap[] {
  const byText = new Map(gaps.map(({ summary, fix }) => [`${summary}\n${fix}`, { summary, fix }]));
  // The store gives results back in another order than the engine.
  return [...byText].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, gap]) => gap);
}

export function coverageOf(audit: Audited): Coverage {
  const { results, omittedFamilies, isOffline, otherGaps = [] } = audit;
  const skipped = results.filter((each) => each.verdict === "skipped" && applies(each));
  const unexplained = skipped.filter(({ gap }) => !gap);
  const skippedFamilies = Object.entries(familyVerdicts(results))
    .filter(([, verdict]) => verdict === "skipped")
    .map(([family]) => family as Family)
    .filter((family) => unexplained.some((each) => each.family === family));
  const unwitnessed = isOffline ? [] : audit.unwitnessed;
  const named = distinctGaps([...skipped.flatMap(({ gap }) => gap ?? []), ...otherGaps]).filter(
    ({ summary }) => summary !== witnessGap(unwitnessed).summary,
  );
  const skippedChecks = unexplained.length;
  return { skippedChecks, skippedFamilies, omittedFamilies, unwitnessed, named };
}

/** One sandbox's gaps. Those that one line closes are told as one. */
export function gapsIn(coverage: Coverage): Gap[] {
  const { skippedChecks: count, skippedFamilies, omittedFamilies, unwitnessed } = coverage;
  const { named = [] } = coverage;
  const whole = skippedFamilies.length > 0 ? ` (all of ${skippedFamilies.join(", ")})` : "";
  const joined = [...new Set(named.map(({ fix }) => fix))].map((fix) => {
    const summaries = named.flatMap((each) => (each.fix === fix ? each.summary : []));
    return { summary: firstFew(summaries, MAX_JOINED_SUMMARIES), fix };
  });
  return [
    count > 0 ? unexplainedGap(`${count} skipped ${count === 1 ? "check" : "checks"}${whole}`) : [],
    omittedFamilies.length > 0 ? familyGap(omittedFamilies) : [],
    unwitnessed.length > 0 ? witnessGap(unwitnessed) : [],
    joined,
  ].flat();
}

/** The two fields in which reports and the API give gaps. */
export function gapFields(coverage: Coverage): { notCovered: string[]; gaps: Gap[] } {
  const gaps = gapsIn(coverage);
  return { notCovered: gaps.map(({ summary }) => summary), gaps };
}

export function notCovered(audit: Audited): string[] {
  return gapFields(coverageOf(audit)).notCovered;
}

/** Each gap alone, without the numbers that set sandboxes apart. */
export function singleGaps(coverage: Coverage): Gap[] {
  return [
    ...(coverage.skippedChecks > 0 ? [unexplainedGap("skipped checks")] : []),
    ...coverage.skippedFamilies.map((family) => unexplainedGap(`all of ${family} skipped`)),
    ...coverage.omittedFamilies.map((family) => familyGap([family])),
    ...coverage.unwitnessed.map((vantage) => witnessGap([vantage])),
    ...(coverage.named ?? []),
  ];
}

/** Each group is of sandboxes with the same gaps. The most widespread gap comes first. */
export function coverageGaps(
  groups: readonly (Pick<CoverageGap, "sandboxes" | "examples"> & { gaps: Coverage })[],
): CoverageGap[] {
  const found = new Map<string, CoverageGap>();
  for (const group of groups) {
    const own = singleGaps(group.gaps);
    for (const gap of new Set(own.map(({ summary }) => summary))) {
      const known = found.get(gap);
      const fixes = own.flatMap(({ summary, fix }) => (summary === gap ? fix : []));
      const [fix, ...others] = new Set([...(known ? [known.fix] : []), ...fixes]);
      found.set(gap, {
        gap,
        ...(fix && others.length === 0 && { fix }),
        sandboxes: (known?.sandboxes ?? 0) + group.sandboxes,
        examples: [...(known?.examples ?? []), ...group.examples].sort().slice(0, GAP_EXAMPLES),
      });
    }
  }
  return [...found.values()].sort((a, b) => b.sandboxes - a.sandboxes || (a.gap < b.gap ? -1 : 1));
}
