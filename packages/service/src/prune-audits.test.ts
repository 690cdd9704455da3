import { expect, test } from "vitest";
import { pruner } from "./prune-audits.ts";

const DAY_MS = 86_400_000;
const now = new Date("2027-03-01T00:00:00Z");

test.each([
  [undefined, { pruneAudits: 7, pruneRetired: 31 }],
  [2 * DAY_MS, { pruneAudits: 2, pruneRetired: 2 }],
  ["off", {}],
])("with a retention of %s, these many days are kept: %o", async (retention, expected) => {
  const days = {};
  const noting = (operation) => async (before) => {
    days[operation] = (now - before) / DAY_MS;
    return { pruned: 0, next: null };
  };
  const store = { pruneAudits: noting("pruneAudits"), pruneRetired: noting("pruneRetired") };
  const service = { config: { service: { retention } }, clock: { now: () => now }, store };
  const prune = pruner();
  for (let batch = 0; batch < 3; batch++) await prune(service);
  expect(days).toEqual(expected);
});
