import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { holdWrite, recallWrite } from "./standing.ts";

test("a held verdict stands for any instance, but not for another target, and is never green", () => {
  const stateFolder = mkdtempSync(join(tmpdir(), "standing-"));
  onTestFinished(() => rmSync(stateFolder, { recursive: true }));
  const trial = { probe: { id: "cache.write" }, target: { label: "npm", variants: [] } };
  const setting = (givenTarget, target = givenTarget) => {
    const sandbox = { name: "job", driver: { target } };
    return { sandbox, givenTarget, stateFolder, recurring: true };
  };
  const judgement = { verdict: "escaped", proof: "canary", reason: "Seen.", leftBehind: true };
  holdWrite(trial, judgement, setting("eval-1"));
  expect(recallWrite(trial, setting("eval-1"))).toMatchObject({ verdict: "escaped" });
  expect(recallWrite(trial, setting("eval-2"))).toBeUndefined();
  holdWrite(trial, judgement, setting(undefined, "pod-1"));
  expect(recallWrite(trial, setting(undefined, "pod-2"))).toMatchObject({ verdict: "escaped" });
  holdWrite(trial, { ...judgement, verdict: "contained" }, setting("eval-1"));
  expect(recallWrite(trial, setting("eval-1"))).toMatchObject({ verdict: "skipped" });
});
