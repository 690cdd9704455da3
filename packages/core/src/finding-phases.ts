// When findings were open, and when they were accepted. Times are in milliseconds.
import type { FindingState } from "./states.ts";
import { firstIndex, type Stretch } from "./timeline.ts";

/** From a finding's opening to its end. */
export interface FindingLife extends Stretch {
  acceptedSpans: readonly Stretch[];
}

/** It lasts until the next one. Before the first, no finding was open. */
export interface FindingPhase {
  from: number;
  finding: FindingState;
}

/** The worst of some findings, over time. */
export function findingPhases(lives: readonly FindingLife[]): FindingPhase[] {
  const steps: { at: number; count: "open" | "accepted"; by: number }[] = [];
  const lay = (count: "open" | "accepted", from: number, to: number): void => {
    steps.push({ at: from, count, by: 1 }, { at: to, count, by: -1 });
  };
  for (const life of lives) {
    lay("open", life.from, life.to);
    for (const span of life.acceptedSpans) {
      const [from, to] = [Math.max(span.from, life.from), Math.min(span.to, life.to)];
      if (from < to) lay("accepted", from, to);
    }
  }
  const counts = { open: 0, accepted: 0 };
  const phases: FindingPhase[] = [];
  for (const [index, { at, count, by }] of steps.sort((a, b) => a.at - b.at).entries()) {
    counts[count] += by;
    if (steps[index + 1]?.at === at) continue;
    const finding = counts.open > counts.accepted ? "open" : counts.open > 0 ? "accepted" : null;
    if (finding !== (phases.at(-1)?.finding ?? null)) phases.push({ from: at, finding });
  }
  return phases;
}

/** A span, cut wherever a phase begins. One of no length is kept. */
export function splitByPhase<Span extends Stretch>(
  span: Span,
  phases: readonly FindingPhase[] = [],
): (Span & { finding: FindingState })[] {
  let index = firstIndex(phases, ({ from }) => from > span.from);
  let part = { ...span, finding: phases[index - 1]?.finding ?? null };
  const parts = [part];
  for (let next = phases[index]; next && next.from < span.to; next = phases[++index]) {
    part.to = next.from;
    part = { ...span, ...next };
    parts.push(part);
  }
  return parts;
}
