// A flood of due audits in one pool, on Postgres.
import { afterAll, expect, test } from "vitest";
import { adopt } from "../tests/adopt.ts";
import { useStorages } from "../tests/storages.ts";

const [SECOND, MINUTE] = [1000, 60_000];
const NOBODY = { destinations: [], bodyOf: () => "" };
const storage = await (await useStorages()).server();
afterAll(() => storage.close());

const { store } = storage;
const start = new Date("2030-01-01T00:00:00Z");
let now = start;
const pass = (ms) => {
  now = new Date(now.getTime() + ms);
};
const box = (name, pool) => ({ name, pool, schedule: "* * * * *", policyHash: "v1" });
const watch = () => store.blindOverdue({ now, watchedSince: start }, NOBODY);

async function claimAll() {
  const ids = [];
  for (let rounds = 0; rounds < 11; rounds++) ids.push(...(await store.claimDueAudits(now)));
  return ids;
}

test("a backlog of 10,000 neither grows nor keeps the sweep and the watch from another pool", async () => {
  const crowd = Array.from({ length: 10_000 }, (_, index) => box(`box-${index}`, "busy"));
  await adopt(store, crowd, now, NOBODY);
  const backlog = await claimAll();
  pass(SECOND);
  await adopt(store, [...crowd, box("lonely", "idle")], now, NOBODY);
  const [lonely] = await store.claimDueAudits(now);
  pass(5 * MINUTE);
  expect(await claimAll()).toEqual([]);
  await store.takeAudit(backlog[0], now, () => "v1");
  expect(await store.listPools(now)).toMatchObject([
    { name: "busy", waiting: 9999, running: 1, lagMs: 5 * MINUTE + SECOND },
    { name: "idle", waiting: 1, workers: 0 },
  ]);
  expect(await watch()).toMatchObject([{ sandbox: "lonely" }]);

  pass(15 * SECOND);
  const lines = await store.linesOf(await store.strandedAudits(now));
  expect(lines.map(({ auditIds }) => auditIds.length).sort()).toEqual([1, 1, 999]);
  expect(lines).toContainEqual({ pool: "idle", wereBegun: false, auditIds: [lonely] });
  expect(lines).toContainEqual({ pool: "busy", wereBegun: true, auditIds: [backlog[0]] });

  pass(2 * MINUTE);
  expect(await watch()).toHaveLength(2000);
  expect(await store.countArrears(now)).toMatchObject({ overdue: 10_001 });
});
