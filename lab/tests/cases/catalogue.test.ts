import { readdirSync } from "node:fs";
import { expect, test } from "vitest";

// Each of these files fails if one of its family's probes has no case.
test.each(readdirSync("probes"))("the %s family has a file of cases", (family) => {
  expect(readdirSync("lab/tests/cases")).toContain(`${family}.test.ts`);
});
