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
  const steps = lives.flatMap((life) => {
    const accepted = life.acceptedSpans
      .map(({ from, to }) => ({ from: Math.max(from, life.from), to: Math.min(to, life.to) }))
      .filter(({ from, to }) => from < to);
    return [life, ...accepted].flatMap(({ from, to }, index) => {
      const count = index === 0 ? ("open" as const) : ("accepted" as const);
      return [
        { at: from, count, by: 1 },
        { at: to, count, by: -1 },
      ];
    });
  });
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
