// How much the database grows with each audit that finds nothing new, and what a retired sandbox
// leaves.
//
// The replay of recording.bench.ts runs for unchanged rounds. The figure is the growth of all tables
// and indexes, dead rows included, divided by the audits. The write-ahead log is not counted.
//
// SQL then retires sandboxes after one round, and dates that back. A scheduler deletes them while a
// backup is taken and restored. Both sizes are taken after VACUUM FULL.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { CHECKS, type ReplayedFleet, startReplayedFleet } from "./simulated/replayed-fleet.ts";
import { report, rounded } from "./support/index.ts";

const SANDBOXES = 500;
const ROUNDS = 20;

lab.useNetwork();
await lab.usePostgres();

function sizeOf(fleet: ReplayedFleet, measure: string): number {
  return Number(
    fleet.sql(`select sum(${measure}(oid)) from pg_class
      where relnamespace = 'fencewalk'::regnamespace and relkind = 'r'`),
  );
}

test("storage for an unchanged audit", async () => {
  const fleet = await startReplayedFleet(SANDBOXES);
  const sizes = (): [number, number] => [
    sizeOf(fleet, "pg_total_relation_size"),
    sizeOf(fleet, "pg_indexes_size"),
  ];
  await fleet.round();
  const [total, indexes] = sizes();
  for (let count = 0; count < ROUNDS; count++) await fleet.round();
  const [totalAfter, indexesAfter] = sizes();

  const audits = SANDBOXES * ROUNDS;
  const counts = `select (select count(*) from fencewalk.audits where status = 'contained'),
    (select count(*) from fencewalk.spans)`;
  expect(fleet.sql(counts)).toBe(`${audits + SANDBOXES}|${SANDBOXES * CHECKS}`);
  report({
    name: `Storage for an unchanged audit of ${CHECKS} checks, indexes included (simulated)`,
    value: (totalAfter - total) / audits,
    unit: " bytes",
    target: { under: 1000 },
    detail: `over ${rounded(audits)} audits; ${rounded((indexesAfter - indexes) / audits)} in indexes`,
  });
});

test("storage for a retired sandbox, once retention has run beside a backup", async () => {
  const fleet = await startReplayedFleet(SANDBOXES);
  await fleet.round();
  await fleet.stop();
  const bytesEach = (): number => {
    fleet.sql("vacuum full");
    return sizeOf(fleet, "pg_total_relation_size") / SANDBOXES;
  };
  fleet.sql(`update fencewalk.sandboxes
    set profile = 'job', target = name, retired_at = now() - interval '32 days';
    update fencewalk.installation set retention_from = now() - interval '32 days'`);
  const before = bytesEach();

  const env = {
    DATABASE_URL: fleet.databaseUrl,
    REDIS_URL: (await lab.kept(lab.startRedis())).url,
  };
  const config = lab.writeConfig({
    profiles: { job: { driver: { type: "docker" }, targets: "job-*" } },
  });
  const { child } = lab.launch(["scheduler", "--config", config], env);
  await lab.kept({ stop: () => lab.end(child, "SIGTERM") });
  const left = (): number => Number(fleet.sql("select count(*) from fencewalk.sandboxes"));
  await expect.poll(left, { timeout: 120_000 }).toBeLessThan(SANDBOXES);
  const file = `${lab.scratchFolder()}/backup`;
  expect(await lab.fencewalk(["backup", file], env)).toMatchObject({ code: 0 });
  const restored = await lab.fencewalk(["restore", file], { DATABASE_URL: lab.newDatabase() });
  expect(restored).toMatchObject({ code: 0 });
  await expect.poll(left, { timeout: 120_000, interval: 1000 }).toBe(0);
  const after = bytesEach();
  report({
    name: `Storage that is left of retired sandboxes of ${CHECKS} checks, after retention (simulated)`,
    value: (100 * after) / before,
    unit: "%",
    target: { under: 5 },
    detail: `${rounded(before)} bytes each before and ${rounded(after)} after, the empty tables included`,
  });
});
