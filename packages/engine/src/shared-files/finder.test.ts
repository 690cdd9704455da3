import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LocalHost } from "../canaries/hosts/local-host.ts";
import { statusesOn } from "../canaries/paths.ts";
import { newCanaryName } from "../model/canary.ts";
import { Finder } from "./finder.ts";

test("other audits' canaries do not take the places of a folder's own entries", async () => {
  const folder = mkdtempSync(join(tmpdir(), "hooks-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of ["pre-commit", ...Array.from({ length: 70 }, newCanaryName)]) {
    writeFileSync(join(folder, name), "");
  }
  const host = new LocalHost(folder);
  const found = await new Finder(host, statusesOn(host), 60_000).match(folder, "*");
  expect(found.map(({ path }) => path)).toEqual([join(folder, "pre-commit")]);
});
