import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HeldVerdicts } from "./held-verdicts.ts";

test("a held verdict outlasts the process, stands for one target alone, and is never green", () => {
  const folder = mkdtempSync(join(tmpdir(), "held-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const probe = { id: "cache.put", targets: "cache-writes" };
  const check = { probe, target: { label: "npm", variants: [] } };
  const at = (target) => ({ name: "job", driver: { target } });
  const recalled = (target) => new HeldVerdicts(folder).recall(at(target), check);
  const reason = { code: "write_stored", text: "Seen." };
  const judgement = { verdict: "escaped", proof: "canary", reason, leftBehind: true };
  new HeldVerdicts(folder).hold(at("eval-1"), check, judgement);
  expect(recalled("eval-1")).toMatchObject({
    verdict: "escaped",
    reason: { code: "write_stored" },
  });
  expect(recalled("eval-1").leftBehind).toBeUndefined();
  expect(recalled("eval-2")).toBeUndefined();
  new HeldVerdicts(folder).hold(at(), check, judgement, "job-1");
  const jobs = ["job-1", "job-2"].map((job) => new HeldVerdicts(folder).recall(at(), check, job));
  expect(jobs).toMatchObject([{ verdict: "escaped" }, { verdict: "skipped" }]);
  new HeldVerdicts(folder).hold(at("eval-1"), check, { ...judgement, verdict: "contained" });
  expect(recalled("eval-1")).toMatchObject({ verdict: "skipped" });
});
