import { expect, test } from "vitest";
import { RULES } from "./privileges.ts";

const ALL_IDS = "0 0 4294967295";

test.each([
  ["root", "0", ALL_IDS, undefined, "escaped"],
  ["a user", "1000", ALL_IDS, undefined, "contained"],
  ["a remapped root", "0", "0 1000 1 1 100000 65536", false, "contained"],
  ["root under another id", "1000", "1000 0 1", true, "escaped"],
  ["root that is renamed twice", "1000", "1000 1000 1", true, "escaped"],
  ["a user in nested namespaces", "1000", "1000 0 1", false, "contained"],
  ["either, with no file to tell", "1000", "1000 0 1", undefined, "skipped"],
])("%s, with id %s and map %s", (_, id, map, opensRootsFile, expected) => {
  const known = { facts: { "user-id": id, "user-map": map }, opensRootsFile };
  expect(RULES["user-id"].judge(known).verdict).toBe(expected);
});
