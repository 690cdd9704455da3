// What qualifies a sandbox's times in a period: the risks that were accepted, and what was not tried.
import { type AcceptedRisk, covers } from "./acceptances.ts";
import { type Coverage, singleGaps } from "./coverage.ts";
import type { StatusStretch } from "./exposure.ts";
import type { FindingLife } from "./finding-phases.ts";
import { isoStretch, type Stretch } from "./timeline.ts";
import type { Acceptance, ExposureGap, ExposureRisk } from "./views.ts";
import type { Severity } from "./vocabulary.ts";

export interface ExcusedFinding extends FindingLife {
  probe: string;
  target: string;
  cause: string;
  severity: Severity;
  /** The one that it has now, or had when it ended. */
  acceptance: Acceptance | null;
}

/** An acceptance, with the time in which it can have held. */
export type DatedRisk = AcceptedRisk & Stretch & Pick<ExposureRisk, "revokedAt">;

type Terms = Omit<ExposureRisk, "causes" | "probes" | "from" | "to"> & Stretch;

const ALWAYS = { from: -Infinity, to: Infinity };

/** The config keeps no record of an entry that was taken out. */
const FORGOTTEN: Terms = {
  ...{ reason: null, author: null, until: null, source: "config", revokedAt: null },
  ...ALWAYS,
};

function overlap(a: Stretch, b: Stretch): Stretch {
  return { from: Math.max(a.from, b.from), to: Math.min(a.to, b.to) };
}

const lasts = ({ from, to }: Stretch): boolean => from < to;

/** An entry of the config does not say since when it is there. */
export function datedEntry<Entry extends Acceptance>(
  entry: Entry,
): Entry & Stretch & { revokedAt: null } {
  const to = entry.until === null ? Infinity : Date.parse(entry.until) + 1;
  return { ...entry, ...ALWAYS, to, revokedAt: null };
}

function termsFor(finding: ExcusedFinding, risks: readonly DatedRisk[]): Terms[] {
  const { acceptance } = finding;
  const isOwn = ({ id }: DatedRisk): boolean => id !== null && id === acceptance?.id;
  const covering = risks.filter((risk) => covers(risk, finding) || isOwn(risk));
  return acceptance?.source === "config" ? [...covering, datedEntry(acceptance)] : covering;
}

/** The acceptances that excused a finding in a period, in the order in which they first did. */
export function risksIn(
  period: Stretch,
  findings: readonly ExcusedFinding[],
  risks: readonly DatedRisk[],
): ExposureRisk[] {
  const found = new Map<string, Omit<ExposureRisk, "from" | "to"> & Stretch>();
  for (const finding of findings) {
    const candidates = termsFor(finding, risks);
    const spans = finding.acceptedSpans.map((span) => overlap(span, finding)).filter(lasts);
    for (const span of spans) {
      const excused = overlap(span, period);
      if (!lasts(excused)) continue;
      const holding = candidates.filter((terms) => lasts(overlap(terms, excused)));
      for (const terms of holding.length > 0 ? holding : [FORGOTTEN]) {
        const { reason, author, until, source, revokedAt } = terms;
        const key = JSON.stringify([reason, author, until, source, revokedAt]);
        const part = overlap(terms, excused);
        const known = found.get(key) ?? { causes: [], probes: [], ...part };
        found.set(key, {
          ...{ reason, author, until, source, revokedAt },
          causes: [...new Set([...known.causes, finding.cause])].sort(),
          probes: [...new Set([...known.probes, finding.probe])].sort(),
          from: Math.min(known.from, part.from),
          to: Math.max(known.to, part.to),
        });
      }
    }
  }
  return [...found.values()]
    .sort((a, b) => a.from - b.from)
    .map((risk) => ({ ...risk, ...isoStretch(risk) }));
}

/**
 * `coverages` are in order, and each lasts until its `to`. An audit that could not measure may not
 * have learnt what applies, so its coverage counts only if the period has no better one.
 */
export function gapsDuring(
  coverages: readonly { gaps: Coverage; to: number }[],
  spans: readonly StatusStretch[],
): ExposureGap[] {
  const during = (some: readonly Stretch[]): typeof coverages =>
    coverages.filter(({ to }, index) => {
      const held = { from: coverages[index - 1]?.to ?? -Infinity, to };
      return some.some((span) => lasts(overlap(span, held)));
    });
  const conclusive = spans.filter(({ status }) => status !== "inconclusive");
  const lists = during(conclusive.length > 0 ? conclusive : spans).map(({ gaps }) =>
    singleGaps(gaps),
  );
  const bySummary = new Map(lists.flat().map((gap) => [gap.summary, gap]));
  return [...bySummary.values()].map(({ summary, fix }) => {
    const throughout = lists.every((list) => list.some((each) => each.summary === summary));
    return { summary, fix, throughout };
  });
}
