// One history goes into two databases, and one of them never takes the short way.
import * as lab from "@fencewalk/lab/testing";
import { drizzle } from "drizzle-orm/postgres-js";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { everyTable, historyOf, Player } from "../../../lab/tests/histories.ts";
import { useStorages } from "../../../lab/tests/storages.ts";
import { readKnown } from "./records/known.ts";

const KINDS = await useStorages();
const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

async function open() {
  const url = lab.newDatabase();
  const { store } = await lab.kept(KINDS.server(url));
  const sql = postgres(url);
  onTestFinished(() => sql.end());
  const dump = async () => {
    // The one time that is the wall clock's.
    await sql`update fencewalk.installation set retention_from = '2030-01-01'`;
    const tables = await everyTable((text) => sql.unsafe(text));
    const withoutIds = (rows) => rows.map((row) => row.replaceAll(UUID, "id")).sort();
    return Object.entries(tables).map(([name, rows]) => [name, withoutIds(rows)]);
  };
  return { store, sql, url, dump };
}

test("repeats leave the same rows as audits that are recorded in full", async () => {
  const [short, full] = [await open(), await open()];
  const reader = drizzle(short.url);
  onTestFinished(() => reader.$client.end());
  let repeats = 0;
  const shortStore = {
    ...short.store,
    async takeAudit(...given) {
      const { lease } = await short.store.takeAudit(...given);
      const { measuredBefore, leakedIn } = lease;
      expect({ measuredBefore, leakedIn }).toEqual((await readKnown(reader, 1)).known);
      return { lease };
    },
    async recordAudit(lease, audit, announcer) {
      // Only the full way copies results, and so reads their severity.
      let isRead = false;
      const watch = (result) =>
        new Proxy(result, {
          get(target, key) {
            isRead ||= key === "severity";
            return target[key];
          },
        });
      const watched = { ...audit, results: audit.results.map(watch) };
      const recorded = await short.store.recordAudit(lease, watched, announcer);
      if (!isRead && audit.results.length > 0) repeats++;
      return recorded;
    },
  };
  const fullStore = {
    ...full.store,
    recordAudit: (lease, ...rest) =>
      full.store.recordAudit({ ...lease, steady: undefined }, ...rest),
  };
  const history = historyOf(1, 2);
  const play = async (store, { dump }) => {
    const dumps = [];
    const player = await new Player(store).play(history, async () => dumps.push(await dump()));
    const answers = player.audits.map(({ recorded }) => JSON.stringify(recorded));
    return { dumps, answers: answers.map((each) => each.replaceAll(UUID, "id")) };
  };
  const [got, expected] = await Promise.all([play(shortStore, short), play(fullStore, full)]);
  for (const [index, dump] of got.dumps.entries()) {
    expect(dump, JSON.stringify(history[index])).toEqual(expected.dumps[index]);
  }
  expect(got.answers).toEqual(expected.answers);
  expect(repeats).toBeGreaterThan(got.answers.length / 6);
});

test("a repeat that waits for the sandbox's row heeds what was done to it meanwhile", async () => {
  const { store, sql } = await open();
  const player = await new Player(store).play([{ audits: 2 }]);
  const id = await store.requestAudit("agent", new Date(player.now + 1000));
  const { lease } = await store.takeAudit(id, player.date, () => "v1");
  let recording;
  await sql.begin(async (held) => {
    await held`update fencewalk.sandboxes set blind_since = now()`;
    recording = store.recordAudit(lease, player.outcome(), player.announcer);
    await expect.poll(() => sql`select from pg_locks where not granted`).toHaveLength(1);
  });
  await recording;
  const { items } = await store.listSandboxes({ limit: 1 }, player.date);
  expect(items).toMatchObject([{ lastAuditId: id, blind: false }]);
});

test("another process hears of an alert at once, also after its connection was cut", async () => {
  const { store, sql, url } = await open();
  let wakes = 0;
  await (await lab.kept(KINDS.server(url))).watchOutbox(() => wakes++);
  const player = await new Player(store).play([{ audits: 2 }]);
  const listeners = () => sql`select pid from pg_stat_activity where query ilike 'listen%'`;
  const [{ pid }] = await listeners();
  await sql`select pg_terminate_backend(${pid})`;
  await expect.poll(async () => (await listeners()).some((each) => each.pid !== pid)).toBe(true);
  expect(wakes).toBe(0);
  await player.play([{ kind: "verdict", value: ["a", "inconclusive"], audits: 3 }]);
  await expect.poll(() => wakes).toBe(1);
  expect((await store.listDeliveries({ limit: 9 })).items).toMatchObject([
    { type: "sandbox.blind" },
  ]);
});
