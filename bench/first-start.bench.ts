// The first start of embedded `serve`, against a later one. Each is a whole process, timed from outside:
// from its launch until it has printed its link and /readyz has answered 200. A first start has a new,
// empty data folder. A later one has the folder that the start before it left when it was asked to stop.
// The two take turns, and the figure is the ratio of their medians. The config has no sandbox, so that
// no audit is in the time. The lab's folders are in memory: on a disk, a first start also waits for
// about 630 files to be synced.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { median, report, rounded, sideBySide } from "./support/index.ts";
import { labCpuMs } from "./support/processes.ts";

test("the first embedded start", async () => {
  const config = lab.writeConfig({ sandboxes: [] });
  async function start(folder: string, cpuMs: number[]): Promise<number> {
    const before = { cpuMs: labCpuMs(), atMs: performance.now() };
    const service = await lab.kept(lab.start(["serve", "--config", config, "--data", folder]));
    const { status } = await fetch(`${service.url}/readyz`);
    const elapsedMs = performance.now() - before.atMs;
    cpuMs.push(labCpuMs() - before.cpuMs);
    await service.stop();
    expect([status, await service.exitCode]).toEqual([200, 0]);
    return elapsedMs;
  }

  const used = lab.scratchFolder();
  await start(used, []);
  const cpuMs = { first: [], later: [] };
  const wallMs = await sideBySide(
    {
      first: () => start(lab.scratchFolder(), cpuMs.first),
      later: () => start(used, cpuMs.later),
    },
    { rounds: 7, warmUps: 0 },
  );
  for (const [measure, { first, later }] of Object.entries({
    time: wallMs,
    "processor time": cpuMs,
  })) {
    report({
      name: `The first embedded start's ${measure}, against a later one's`,
      value: median(first) / median(later),
      unit: "x",
      target: { atMost: 2 },
      detail: `${rounded(median(first))} ms against ${rounded(median(later))} ms`,
    });
  }
});
