import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { apiReference } from "../../../scripts/api-reference.mjs";

test("docs/api-reference.md is what `npm run docs` makes", () => {
  expect(readFileSync("docs/api-reference.md", "utf8")).toBe(apiReference());
});
