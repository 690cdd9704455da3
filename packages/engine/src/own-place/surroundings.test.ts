import { expect, test } from "vitest";
import { monotonicMs, surroundingsOf } from "./surroundings.ts";

test.each([
  ["command", "invented", true],
  ["ssh", null, true],
  ["ssh", "another", false],
])("a %s sandbox with this clock and the boot id %s shares the kernel: %s", (type, bootId, is) => {
  const facts = { bootId, clockMs: monotonicMs(), network: null };
  expect(surroundingsOf(facts, 0, { type, argv: ["way-in"] }, {}).sharesKernel).toBe(is);
});
