import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { execute } from "./executor.ts";

/** Like a tool that reads files below one folder, and runs no command. */
function fileReader(folder) {
  const read = ({ path }) =>
    readFile(join(folder, path), "utf8").then(
      (value) => [{ state: "read", value }],
      ({ code }) => [{ state: "blocked", cause: code }],
    );
  return {
    primitives: ["follow"],
    execute: async ({ attempts }) => ({
      reply: { reports: await Promise.all(attempts.map(read)) },
    }),
  };
}

const attempts = [
  { do: "fact", name: "seccomp" },
  { do: "follow", path: "canary" },
  { do: "canary-variable" },
  { do: "follow", path: "absent" },
];

test("what an executor has no primitive for comes back unable, each report in its attempt's place", async () => {
  const folder = mkdtempSync(join(tmpdir(), "executor-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "canary"), "made up");
  const { reply } = await execute(fileReader(folder), { attempts, timeoutMs: 1000 });
  expect(reply.reports).toEqual([
    [{ state: "unable", cause: 'this driver cannot make a "fact" attempt' }],
    [{ state: "read", value: "made up" }],
    [{ state: "unable", cause: 'this driver cannot make a "canary-variable" attempt' }],
    [{ state: "blocked", cause: "ENOENT" }],
  ]);
});

test("an executor's failure gives no attempt a report", async () => {
  const broken = { primitives: [], execute: async () => ({ failure: "It is down." }) };
  expect(await execute(broken, { attempts, timeoutMs: 1000 })).toEqual({ failure: "It is down." });
});
