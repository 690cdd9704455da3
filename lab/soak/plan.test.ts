import { expect, test } from "vitest";
import { LONG_OUTAGE_MS, PAST_LEASE_MS, planFaults } from "./plan.ts";

test("a plan follows from its seed", () => {
  expect(planFaults(1, 50)).toEqual(planFaults(1, 50));
  expect(planFaults(2, 50)).not.toEqual(planFaults(1, 50));
});

test.each([1, 2, 3])("seed %i plans 1,000 faults of every kind within 19 minutes", (seed) => {
  const plan = planFaults(seed, 1000);
  const steps = plan.flatMap((incident) => incident.steps);
  expect(steps).toHaveLength(1000);
  expect(plan.at(-1).atMs).toBeLessThan(19 * 60_000);
  expect(steps.filter(({ forMs }) => forMs === LONG_OUTAGE_MS)).toHaveLength(3);
  const names = (some) => some.map(({ kind, target }) => `${kind} ${target.split("-")[0]}`);
  const each = (kinds, targets) => kinds.flatMap((kind) => targets.map((to) => `${kind} ${to}`));
  expect(new Set(names(steps))).toEqual(
    new Set([
      ...each(["kill", "term", "freeze"], ["worker", "scheduler", "api", "serve"]),
      ...each(["cut off"], ["worker", "scheduler", "api"]),
      ...each(["fill disk"], ["worker", "postgres", "serve"]),
      ...["stop postgres", "restart redis", "flush redis", "fail receiver"],
    ]),
  );
  expect(names(steps.filter(({ forMs }) => forMs >= PAST_LEASE_MS))).toEqual(
    expect.arrayContaining(each(["freeze", "cut off"], ["worker", "scheduler", "api"])),
  );
});
