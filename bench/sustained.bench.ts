// `serve` audits sealed bubblewrap sandboxes with the library as fast as it can, and records them in
// Postgres. Before and after, while it is not running, the other side enters the same sandbox as many
// at a time, and starts Python. The figure is the ratio of the two rates.
import { setTimeout as sleep } from "node:timers/promises";
import type { Audit } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import * as audits from "./support/audits.ts";
import { report, rounded } from "./support/index.ts";

/** With one audit a second each, more than the service can do. */
const SANDBOXES = 100;
/** A worker's default. */
const AT_A_TIME = 8;
const BARE_MS = 4000;
const AUDITS_MS = 15_000;

lab.useNetwork();
await lab.usePostgres();

async function entriesPerSecond({ argv }: lab.Driver): Promise<number> {
  const startedAtMs = performance.now();
  let entries = 0;
  const keepEntering = async (): Promise<void> => {
    for (; performance.now() - startedAtMs < BARE_MS; entries++) {
      await audits.commandMs([...argv, ...audits.BARE_PYTHON]);
    }
  };
  await Promise.all(Array.from({ length: AT_A_TIME }, keepEntering));
  return entries / ((performance.now() - startedAtMs) / 1000);
}

test("sustained audits of bubblewrap sandboxes, recorded in Postgres", async () => {
  const policy = await audits.wholeLibrary();
  const driver = lab.bubblewrap({ add: audits.workspaceMounts(policy) });
  const config = lab.writeConfig({
    witnesses: [audits.FULL_WITNESS],
    profiles: { agent: { driver, schedule: "* * * * * *", ...policy } },
    sandboxes: Array.from({ length: SANDBOXES }, (_, index) => ({
      name: `agent-${index}`,
      profile: "agent",
    })),
  });
  const [database, redis] = [lab.newDatabase(), await lab.kept(lab.startRedis())];
  const stores = { DATABASE_URL: database, REDIS_URL: redis.url };
  const bareBefore = await entriesPerSecond(driver);
  const service = await lab.kept(lab.start(["serve", "--config", config], stores));
  const logged = (): { status: string; auditId: string }[] =>
    service.output.stderr
      .split("\n")
      .slice(0, -1)
      .filter((line) => line.includes('"msg":"audit"'))
      .map((line) => JSON.parse(line));
  // By then each sandbox has had its first audit, which stores every check.
  await expect
    .poll(() => logged().length, { timeout: 300_000, interval: 1000 })
    .toBeGreaterThan(2 * SANDBOXES);

  const [before, startedAtMs] = [logged().length, performance.now()];
  await sleep(AUDITS_MS);
  const recorded = logged().slice(before);
  const rate = recorded.length / ((performance.now() - startedAtMs) / 1000);

  expect(logged().filter(({ status }) => status !== "contained")).toEqual([]);
  const last = (await service.get(`audits/${recorded.at(-1)?.auditId}`)) as Audit;
  audits.expectSealed(last);
  await service.stop();
  const bare = (bareBefore + (await entriesPerSecond(driver))) / 2;
  report({
    name: `Sustained audits of ${audits.countOf(last, "contained")} checks, against bare entries`,
    value: (100 * rate) / bare,
    unit: "%",
    target: { atLeast: 25 },
    detail: `${rounded(rate)} against ${rounded(bare)} a second`,
  });
});
