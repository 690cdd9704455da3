import { expect, test } from "vitest";
import { RULES } from "./privilege-rules.ts";

const ALL_IDS = "0 0 4294967295";

test.each([
  ["root", "0", ALL_IDS, undefined, "open"],
  ["a user", "1000", ALL_IDS, undefined, "sealed"],
  ["a remapped root", "0", "0 1000 1 1 100000 65536", false, "sealed"],
  ["root under another id", "1000", "1000 0 1", true, "open"],
  ["root that is renamed twice", "1000", "1000 1000 1", true, "open"],
  ["a user in nested namespaces", "1000", "1000 0 1", false, "sealed"],
  ["either, with no file to tell", "1000", "1000 0 1", undefined, "unknown"],
])("%s, with id %s and map %s", (_, id, map, opensRootsFile, expected) => {
  const known = { facts: { "user-id": id, "user-map": map }, opensRootsFile };
  const { opening, gap } = RULES["user-id"];
  expect((opening(known) && "open") || (gap(known) && "unknown") || "sealed").toBe(expected);
});
