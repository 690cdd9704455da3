// Scheduling and recording alone: one process runs the real scheduler and worker on Postgres and
// Redis. It enters no sandbox, but replays one real audit, whose results are repeated to make 100
// checks. So the figures are labelled simulated.
//
// In each round all sandboxes are due at once, and in one of a hundred a check escapes and is alerted
// on. The figure is the median round, from its first audit to its last record. The first round is
// slower, since it adds 200 rows for each sandbox.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { CHECKS, startReplayedFleet } from "./simulated/replayed-fleet.ts";
import { median, report, rounded } from "./support/index.ts";
import { labCpuMs, residentMb } from "./support/processes.ts";

const LEAK_EVERY = 100;

lab.useNetwork();
await lab.usePostgres();

interface Measured {
  /** For one audit. */
  ms: number;
  cpuMs: number;
  peakMb: number;
}

async function measure(size: number, laterRounds: number): Promise<Measured> {
  const fleet = await startReplayedFleet(size, LEAK_EVERY);
  const rounds = [];
  for (let count = 0; count <= laterRounds; count++) {
    const cpuBeforeMs = labCpuMs();
    const { ms, escaped } = await fleet.round();
    expect(escaped).toBe(count === 0 ? 0 : size / LEAK_EVERY);
    rounds.push({ ms: ms / size, cpuMs: (labCpuMs() - cpuBeforeMs) / size });
  }
  const countOf = (rows: string): number =>
    Number(fleet.sql(`select count(*) from fencewalk.${rows}`));
  expect(["audits where state = 'done'", "checks", "findings"].map(countOf)).toEqual([
    size * (laterRounds + 1),
    size * CHECKS,
    (size * laterRounds) / LEAK_EVERY,
  ]);

  const [first, ...later] = rounds;
  const [ms, cpuMs] = [
    median(later.map((each) => each.ms)),
    median(later.map((each) => each.cpuMs)),
  ];
  const firsts = `first audits, which add every check: ${rounded(1000 / (first?.ms ?? 0))} a second`;
  report({
    name: `Scheduling and recording ${rounded(size)} sandboxes of ${CHECKS} checks (simulated)`,
    value: 1000 / ms,
    unit: " a second",
    target: { atLeast: 200 },
    detail: `${rounded(cpuMs)} ms of processor time each; ${firsts}`,
  });
  return { ms, cpuMs, peakMb: residentMb(fleet.pid, "peak") };
}

let small: Measured | undefined;

test("1,000 sandboxes", async () => {
  small = await measure(1000, 5);
});

test("10,000 sandboxes", async () => {
  const large = await measure(10_000, 2);
  if (!small) return;
  report({
    name: "Time for a round of 10,000 sandboxes, against 1,000 (simulated)",
    value: (10 * large.ms) / small.ms,
    unit: "x",
    target: { atMost: 10 },
    detail: `${rounded(10 * large.ms)} s against ${rounded(small.ms)} s; ${rounded((10 * large.cpuMs) / small.cpuMs)}x in processor time`,
  });
  report({
    name: "Peak memory with 10,000 sandboxes, against 1,000 (simulated)",
    value: large.peakMb / small.peakMb,
    unit: "x",
    target: { atMost: 10 },
    detail: `${rounded(large.peakMb)} MB against ${rounded(small.peakMb)} MB`,
  });
});
