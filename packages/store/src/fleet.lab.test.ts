// Pools and rival configs, on Postgres, where there can be several processes.
import { randomUUID } from "node:crypto";
import { beforeEach, expect, test } from "vitest";
import { adopt } from "../../../lab/tests/adopt.ts";
import { Player } from "../../../lab/tests/histories.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const [SECOND, MINUTE] = [1000, 60_000];
const NOBODY = { destinations: [], bodyOf: () => "" };
const KINDS = await useStorages();

let store, now;
beforeEach(async () => {
  const storage = await KINDS.server();
  store = storage.store;
  now = new Date("2030-01-01T00:00:00Z");
  return () => storage.close();
});

const pass = (ms) => {
  now = new Date(now.getTime() + ms);
};
const box = (name, pool) => ({ name, pool, schedule: "* * * * *", policyHash: "v1" });
const take = (id, terms) => store.takeAudit(id, now, () => "v1", terms);

test("an audit follows its sandbox to a new pool, which is no new policy", async () => {
  await adopt(store, [box("a", "old")], now, NOBODY);
  const [id] = await store.claimDueAudits(now);
  await adopt(store, [box("a", "new")], now, NOBODY);
  expect(await take(id, { pool: "old" })).toEqual({ refusal: "not-free" });
  expect(await store.linesOf([id])).toMatchObject([{ pool: "new" }]);
  expect(await take(id, { pool: "new" })).toMatchObject({ lease: { slot: now } });
  expect(await store.claimDueAudits(now)).toEqual([]);
  pass(MINUTE);
  expect(await take(id, { mayRetake: false })).toEqual({ refusal: "not-free" });
});

test("a registered sandbox is in its profile's pool", async () => {
  const sync = (pool) => {
    const { name: _, ...policy } = box("", pool);
    const profile = { name: "p", targets: ["*"], driver: "docker", policy };
    return adopt(store, [], now, NOBODY, [profile]);
  };
  await sync("gpu");
  await store.registerSandbox({ name: "a", profile: "p", target: "a" }, now);
  expect(await store.listPools(now)).toMatchObject([{ name: "gpu", sandboxes: 1 }]);
  await sync("cpu");
  expect(await store.listPools(now)).toMatchObject([{ name: "cpu", sandboxes: 1 }]);
});

test("a name that is registered anew inherits no acceptance and no status", async () => {
  const player = await new Player(store).play([{ kind: "accept", value: ["a", 60], audits: 1 }]);
  const { name: _, ...policy } = box("");
  const profile = { name: "p", targets: ["*"], driver: "docker", policy };
  await adopt(store, [], player.date, NOBODY, [profile]);
  await store.registerSandbox({ name: "agent", profile: "p", target: "other" }, player.date);
  await player.do({ kind: "accept", value: ["b", 60] });
  const { items } = await store.listSandboxes({ limit: 1 }, player.date);
  expect(items).toMatchObject([{ status: "unaudited" }]);
  await player.audit();
  expect(player.audits[1].recorded).toMatchObject({ status: "escaped", opened: 2 });
  const open = await store.listFindings({ limit: 9, state: "open" });
  expect(open.items.filter(({ accepted }) => !accepted)).toMatchObject([{ target: "a" }]);
});

test("a config that was replaced comes back only on its terms", async () => {
  const adopt = (hash, mayReturn) => {
    const candidate = { hash, host: "lab", sandboxes: [box(hash)], profiles: [], mayReturn };
    return store.adoptConfig(candidate, now, NOBODY);
  };
  expect(await Promise.all([adopt("old", "never"), adopt("old", "never")])).toEqual([[], []]);
  expect(await adopt("new", "never")).toEqual(["old"]);
  expect(await adopt("old", "never")).toBeUndefined();
  await store.noteProcess({
    ...{ id: randomUUID(), role: "api", host: "lab", pid: 1, version: "0", startedAt: now },
    ...{ seenAt: now, configHash: "new", clockAheadS: 0, reachesQueue: true },
    ...{ pools: [], concurrency: null, witnesses: [] },
  });
  expect(await adopt("old", "unopposed")).toBeUndefined();
  expect(await adopt("old", "always")).toEqual(["new"]);
  await adopt("new", "always");
  pass(16 * SECOND);
  expect(await adopt("old", "unopposed")).toEqual(["new"]);
  expect(await store.currentConfig()).toMatchObject({ hash: "old", adoptedAt: now, retired: 1 });
});
