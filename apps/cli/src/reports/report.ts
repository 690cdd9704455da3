import {
  type Audit,
  firstFew,
  notCovered,
  type ProbeView,
  plainText,
  type Result,
  type Severity,
} from "@fencewalk/core";

import { counted } from "../counted.ts";

/** What a report says of a probe, from this catalogue or from a service's. */
export type ProbeText = Omit<ProbeView, "attack"> & Partial<Pick<ProbeView, "attack">>;

/** What every format is made from. */
export interface Report {
  audits: readonly Audit[];
  catalogue: readonly ProbeText[];
  version: string;
  failOn: Severity;
  /** The config file and each sandbox's line in it. A config made from flags has none. */
  source?: { file: string; lines: ReadonlyMap<string, number> };
}

export function whyNothingMeasured({ isIdle }: Audit): string {
  const why = isIdle ? "it is idle, as its selector has no instance" : "every check was skipped";
  return `Nothing was measured: ${why}.`;
}

export function measuredNothing(audit: Audit): boolean {
  return audit.results.every((result) => result.verdict === "skipped");
}

export const NO_GAP = "nothing that the probes know of";

export function coverageLine(audit: Audit): string {
  return `Not covered: ${notCovered(audit).join("; ") || NO_GAP}.`;
}

const MAX_NAMED_INSTANCES = 5;

/** What the sandbox's selector led to, if it has one. */
export function instanceLines({ selection, instances = [], escapedIn = [] }: Audit): string[] {
  if (!selection || selection.audited === 0) return [];
  const { matched, audited, escaped } = selection;
  const named = (names: string[]): string => {
    const shown = firstFew(
      names.map((each) => plainText(each, 80)),
      MAX_NAMED_INSTANCES,
    );
    return shown ? `: ${shown}.` : ".";
  };
  const left = matched > audited ? ` ${matched - audited} left unaudited.` : "";
  const all = `Audited ${audited} of ${counted(matched, "instance")}${named(instances)}${left}`;
  return escaped > 0 ? [`Escaped in ${escaped} of ${audited}${named(escapedIn)} ${all}`] : [all];
}

/** While a fleet changes its config, a worker may have a probe that the API lacks. */
function unlisted({ probe: id, family, severity }: Result): ProbeText {
  const fix = "The service's catalogue lacks this probe, so its fix is not known.";
  return { id, family, severity, title: id, tries: "", matters: "", fix, references: [] };
}

export function probeOf(result: Result, catalogue: readonly ProbeText[]): ProbeText {
  const probe = catalogue.find(({ id }) => id === result.probe) ?? unlisted(result);
  // An operator's own probe may hold line breaks, or worse.
  return { ...probe, title: plainText(probe.title), fix: plainText(probe.fix, 4000) };
}
