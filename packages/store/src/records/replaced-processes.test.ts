import { expect, test } from "vitest";
import { findPredecessors } from "./replaced-processes.ts";

/** It ran from one second to another, or still runs. */
const ran = (id, from, until, differences = {}) => ({
  ...{ id, role: "worker", host: "a", pools: ["default"], alive: until === undefined },
  ...{ startedAt: new Date(from * 1000), seenAt: new Date((until ?? 100) * 1000), ...differences },
});
const old = ran("old", 0, 10);
const started = (differences) => ran("new", 20, undefined, differences);

test.each([
  ["a restart", [old, started()], { new: "old" }],
  ["a pod with a new name", [old, started({ host: "b" })], { new: "old" }],
  ["a loop of crashes", [started(), ran("brief", 12, 13), old], { brief: "old", new: "brief" }],
  ["two deaths and one restart", [ran("far", 0, 5, { host: "b" }), old, started()], { new: "old" }],
  ["one that ran beside it", [old, ran("peer", 5)], {}],
  ["another role", [old, started({ role: "api" })], {}],
  ["another pool", [old, started({ pools: ["gpu"] })], {}],
  ["one that is alive", [{ ...old, alive: true }, started()], {}],
])("who replaced whom after %s", (_, processes, expected) => {
  expect(Object.fromEntries(findPredecessors(processes))).toEqual(expected);
});
