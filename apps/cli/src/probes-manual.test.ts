import { readFileSync } from "node:fs";
import { describeProbe, loadProbes } from "@fencewalk/engine";
import { expect, test } from "vitest";
import { probesManual } from "./probes-manual.ts";

const probes = loadProbes().map(describeProbe);

test("docs/probes.md is what `npm run docs` makes", () => {
  expect(readFileSync("docs/probes.md", "utf8")).toBe(`${probesManual(probes)}\n`);
});

test("every probe has a reference, and a title of its own", () => {
  const unreferenced = probes.filter(
    ({ references }) => !references.some((each) => URL.canParse(each)),
  );
  expect(unreferenced.map(({ id }) => id)).toEqual([]);
  expect(new Set(probes.map(({ title }) => title)).size).toBe(probes.length);
});
