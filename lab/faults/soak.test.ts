// The short form of `npm run soak`: each kind of fault once, and three of them just after an escape.
import { expect, test } from "vitest";
import { AFTER_AUDIT_MS, PAST_LEASE_MS } from "../soak/plan.ts";
import { runSoak } from "../soak/run-soak.ts";
import { useStage } from "../soak/stage.ts";

const stage = await useStage(1);

const at = (atMs, kind, target, forMs) => ({ atMs, steps: [{ kind, target, forMs }] });
const atEscape = (target, ...steps) => ({
  ...{ atMs: 0, atEscapeIn: target, aimMs: 30_000 },
  steps: steps.map((step) => ({ target, ...step })),
});

const plan = [
  atEscape("worker-1", { kind: "freeze", forMs: PAST_LEASE_MS }),
  atEscape(
    "worker-2",
    { kind: "cut off", forMs: AFTER_AUDIT_MS + 500 },
    { kind: "kill", afterMs: AFTER_AUDIT_MS },
  ),
  atEscape("serve", { kind: "fill disk", forMs: 4000 }),
  at(1000, "fail", "receiver", 3000),
  at(2000, "kill", "scheduler-1"),
  at(3000, "freeze", "api", 2000),
  at(4000, "fill disk", "worker-3", 4000),
  at(5000, "flush", "redis"),
  at(6000, "cut off", "scheduler-2", 2000),
  at(7000, "fill disk", "postgres", 1000),
  at(9000, "stop", "postgres", 500),
  at(12_000, "restart", "redis", 500),
  at(14_000, "term", "worker-3"),
];

test("every proved escape is alerted, once and in order", { timeout: 400_000 }, async () => {
  expect(await runSoak(stage, plan, 3)).toEqual([]);
});
