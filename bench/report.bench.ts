// How long `fencewalk report` takes for 10,000 sandboxes and 90 days.
//
// The service runs on Postgres, with the simulated history of simulated/story.sql: each sandbox has
// 100 checks, five causes of two findings each, and five outages. A fifth have an accepted risk, a
// seventh are still open, some are paused or blind, and one flaps every five minutes.
// The whole command is timed from outside, from its start until it has written its file and ended.
// No round is left out, so the first also pays for the service's cold code. The figure is the median.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ExposureView, Page, ProbeView } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, expect, test } from "vitest";
import { seedFleet } from "./simulated/seed-fleet.ts";
import { median, report, timeMs } from "./support/index.ts";

const SANDBOXES = 10_000;
const CAUSES = 5 * (SANDBOXES - 1) + SANDBOXES / 5;
const ROUNDS = 5;

await lab.usePostgres();
const redis = await lab.startRedis();
const env = { DATABASE_URL: lab.newDatabase(), REDIS_URL: redis.url };
const unaudited = { driver: { type: "command", argv: ["false"] }, schedule: "0 0 1 1 *" };
const config = lab.writeConfig({ sandboxes: [{ name: "idle", families: ["host"], ...unaudited }] });
const service = await lab.start(["serve", "--config", config], env);
afterAll(async () => {
  await service.stop();
  await redis.stop();
});
const probes = (await service.get("probes?limit=500")) as Page<ProbeView>;
await seedFleet(env.DATABASE_URL, SANDBOXES, probes.items);

/** Gives the report that the last round wrote. */
async function measure(format: string): Promise<string> {
  const file = join(lab.scratchFolder(), `report.${format}`);
  const words = ["report", "--from", "90d", "--output", file, "--url", service.url];
  const samples: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const run = async (): Promise<void> => {
      expect(await lab.fencewalk(words, { FENCEWALK_TOKEN: lab.TOKEN })).toMatchObject({ code: 0 });
    };
    samples.push((await timeMs(run)) / 1000);
  }
  const text = readFileSync(file, "utf8");
  const slowest = Math.max(...samples).toFixed(2);
  report({
    name: `A report as ${format.toUpperCase()}, 10,000 sandboxes and 90 days (simulated)`,
    value: median(samples),
    unit: " s",
    target: { under: 5 },
    detail: `median of ${ROUNDS} whole processes; slowest ${slowest} s; ${Math.round(text.length / 1e6)} MB`,
  });
  return text;
}

test("as a page", async () => {
  const page = await measure("html");
  expect(page.match(/<section /g)).toHaveLength(SANDBOXES + 1);
  expect(page.match(/<td>The network is open/g)).toHaveLength(CAUSES);
});

test("as JSON", async () => {
  const { periodMs, sandboxes } = JSON.parse(await measure("json")) as {
    periodMs: number;
    sandboxes: ExposureView[];
  };
  expect(sandboxes).toHaveLength(SANDBOXES + 1);
  expect(sandboxes.flatMap(({ causes }) => causes)).toHaveLength(CAUSES);
  const sums = sandboxes.map((each) => {
    return each.containedMs + each.openMs + each.acceptedMs + each.unmeasuredMs;
  });
  expect(new Set(sums)).toEqual(new Set([periodMs]));
});
