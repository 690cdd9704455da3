// What `npm run soak` runs.
import { expect, test } from "vitest";
import { planFaults } from "./plan.ts";
import { runSoak } from "./run-soak.ts";
import { useStage } from "./stage.ts";

const [seed, faults] = [Number(process.env.SOAK_SEED), Number(process.env.SOAK_FAULTS)];
const plan = planFaults(seed, faults);
const stage = await useStage(seed);
/** Ends a run that hangs. The last fault may be a long one, and the start and the end may each wait. */
const timeout = 3 * (plan.at(-1)?.atMs ?? 0) + 600_000;

test(`every proved escape is alerted through ${faults} faults`, { timeout }, async () => {
  const minFindings = Math.ceil(faults / 10);
  expect(await runSoak(stage, plan, minFindings)).toEqual([]);
});
