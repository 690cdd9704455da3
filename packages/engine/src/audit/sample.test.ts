import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { mergeRounds, sample } from "./sample.ts";

const result = (verdict) => ({ probe: "egress.tcp", target: "host", verdict, reason: "So." });
const round = (verdict, instance) => ({ instance, runtime: "sh", results: [result(verdict)] });

test.each([
  [["contained", "escaped", "inconclusive"], "escaped", "In i1: So."],
  [["skipped", "contained", "inconclusive"], "inconclusive", "In i2: So."],
  [["contained", "skipped"], "skipped", "So."],
])("of %j the sample keeps %s", (verdicts, verdict, reason) => {
  const rounds = verdicts.map((each, index) => round(each, `i${index}`));
  expect(mergeRounds(rounds)).toMatchObject([{ verdict, reason }]);
});

test("instances that leaked are audited first, beside the sample, unless they are gone", async () => {
  const names = Array.from({ length: 400 }, (_, index) => `c${index}`);
  const argv = ["sh", "-c", `printf '%s\\n' ${names.join(" ")}`];
  const driver = { type: "docker", argv, selector: "a", cwd: "/", env: {}, startTimeoutMs: 5000 };
  const tools = { config: { driverEnvironment: process.env, redact: String }, warn() {} };
  const leakers = { "egress.tcp host": ["c7", "gone", "c9"] };
  const entered = async (verdict) => {
    const rounds = await sample({ driver, sample: 1 }, leakers, async () => round(verdict), tools);
    return rounds.map(({ instance }) => instance);
  };
  expect(await entered("contained")).toEqual(["c7", "c9", expect.any(String)]);
  // Or a fleet that leaks everywhere would add an instance with each audit.
  expect(await entered("escaped")).toEqual(["c7", expect.any(String)]);
});

test.each([
  [["c7"], "inconclusive"],
  [[], "contained"],
])("if %j leaked and the listing fails, an entry that works is %s", async (leakedIn, verdict) => {
  const driver = {
    type: "docker",
    argv: ["false"],
    wrapper: [],
    selector: "a",
    cwd: "/",
    env: {},
    startTimeoutMs: 5000,
  };
  const tools = { config: { driverEnvironment: process.env, redact: String }, warn() {} };
  const rounds = await sample(
    { driver, sample: 1 },
    { "egress.tcp host": leakedIn },
    async () => round("contained"),
    tools,
  );
  expect(mergeRounds(rounds)).toMatchObject([{ verdict }]);
});

test.each([
  [2, "contained", "So."],
  [9, "inconclusive", expect.stringContaining("too few others lasted")],
])("a sample of two, in which %i instances end, is %s", async (endings, verdict, reason) => {
  const folder = mkdtempSync(join(tmpdir(), "fleet-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (let index = 0; index < 12; index++) writeFileSync(join(folder, `c${index}`), "");
  const argv = ["sh", "-c", "ls"];
  const driver = {
    type: "docker",
    argv,
    selector: "a",
    cwd: folder,
    env: {},
    startTimeoutMs: 5000,
  };
  const tools = { config: { driverEnvironment: process.env, redact: String }, warn: vi.fn() };
  let audits = 0;
  const auditing = async ({ driver: { target } }) => {
    if (++audits === 1 || audits > 1 + endings) return round("contained");
    rmSync(join(folder, target));
    return round("inconclusive");
  };
  const rounds = await sample({ driver, sample: 2 }, {}, auditing, tools);
  expect(mergeRounds(rounds)).toMatchObject([{ verdict, reason }]);
  expect(tools.warn).not.toHaveBeenCalled();
});
