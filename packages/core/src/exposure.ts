// Adds up a sandbox's timeline over a period. Times are in milliseconds.
import { type FindingLife, findingPhases } from "./finding-phases.ts";
import { type FindingState, measuredState } from "./states.ts";
import type { Stretch } from "./timeline.ts";
import type { ExposureView } from "./views.ts";
import type { Status } from "./vocabulary.ts";

export interface StatusStretch extends Stretch {
  status: Status;
}

export interface SandboxHistory {
  /** From its first audit to its retirement. */
  life: Stretch;
  spans: readonly StatusStretch[];
  findings: readonly (FindingLife & { outlivedAt: number | null })[];
}

export type ExposureTimes = Pick<
  ExposureView,
  "containedMs" | "openMs" | "acceptedMs" | "unmeasuredMs" | "unmeasured"
>;

/** What can hold at a moment. `open` and `accepted` are of the worst finding. */
type Layer = Status | NonNullable<FindingState> | "outlived" | "life";
type Tally = "containedMs" | "openMs" | "acceptedMs" | keyof ExposureTimes["unmeasured"];

/** A clock that was set back makes spans overlap, and the worse one then counts. */
const WORST_FIRST = ["escaped", "inconclusive", "contained"] as const;

function tallyOf(depths: Record<Layer, number>): Tally {
  const status = WORST_FIRST.find((each) => depths[each] > 0);
  const finding = depths.open > 0 ? "open" : depths.accepted > 0 ? "accepted" : null;
  // As on a timeline, a finding that has outlived its sandbox needs no audit to be open.
  if (depths.outlived > 0) return "openMs";
  if (!status) return finding === "open" ? "findingOpenMs" : depths.life > 0 ? "gapMs" : "absentMs";
  const state = measuredState(status, finding);
  if (state === "escaped" || state === "open") return "openMs";
  if (state === "accepted") return "acceptedMs";
  return state === "contained" ? "containedMs" : "inconclusiveMs";
}

/** Each moment of the period is counted once, so the times add up to it whatever was stored. */
export function exposureTimes(history: SandboxHistory, period: Stretch): ExposureTimes {
  const steps: { at: number; layer: Layer; by: number }[] = [];
  const lay = (layer: Layer, start: number, end: number): void => {
    const [from, to] = [Math.max(start, period.from), Math.min(end, period.to)];
    if (from < to) steps.push({ at: from, layer, by: 1 }, { at: to, layer, by: -1 });
  };
  const { life, spans, findings } = history;
  lay("life", life.from, life.to);
  for (const { status, from, to } of spans) lay(status, from, Math.min(to, life.to));
  for (const { outlivedAt, to } of findings) lay("outlived", outlivedAt ?? to, to);
  const phases = findingPhases(findings);
  for (const [index, { finding, from }] of phases.entries()) {
    if (finding) lay(finding, from, phases[index + 1]?.from ?? period.to);
  }
  steps.push({ at: period.to, layer: "life", by: 0 });

  const depths: Record<Layer, number> = {
    escaped: 0,
    inconclusive: 0,
    contained: 0,
    open: 0,
    accepted: 0,
    outlived: 0,
    life: 0,
  };
  const sums: Record<Tally, number> = {
    containedMs: 0,
    openMs: 0,
    acceptedMs: 0,
    findingOpenMs: 0,
    inconclusiveMs: 0,
    absentMs: 0,
    gapMs: 0,
  };
  let since = period.from;
  for (const { at, layer, by } of steps.sort((a, b) => a.at - b.at)) {
    if (at > since) sums[tallyOf(depths)] += at - since;
    depths[layer] += by;
    since = at;
  }
  const { containedMs, openMs, acceptedMs, findingOpenMs, inconclusiveMs, absentMs, gapMs } = sums;
  const unmeasured = { findingOpenMs, inconclusiveMs, absentMs, gapMs };
  const unmeasuredMs = findingOpenMs + inconclusiveMs + absentMs + gapMs;
  return { containedMs, openMs, acceptedMs, unmeasuredMs, unmeasured };
}
