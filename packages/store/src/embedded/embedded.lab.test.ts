import fs from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test, vi } from "vitest";
import { openEmbeddedStorage } from "./open.ts";
import { openDurablePglite } from "./pglite.ts";

const dataFolder = lab.scratchFolder();
const open = () =>
  openEmbeddedStorage({ dataFolder, migrationsFolder: "migrations", log: console });

test("a first start that crashed is begun again, and the folder is locked until it is closed", async () => {
  fs.mkdirSync(`${dataFolder}/postgres.new`);
  fs.writeFileSync(`${dataFolder}/postgres.new/PG_VERSION`, "half");
  const first = await open();
  await first.store.addToken("kept", "hash", "admin");
  await expect(open()).rejects.toThrow("in use by another Fencewalk");
  await first.close();
  expect(await (await lab.kept(open())).store.hasAdminToken(new Date())).toBe(true);
});

test("a commit calls fsync on the write-ahead log", async () => {
  const { store } = await lab.kept(open());
  const synced = [];
  const real = fs.fsyncSync;
  const spy = vi.spyOn(fs, "fsyncSync").mockImplementation((descriptor) => {
    synced.push(fs.readlinkSync(`/proc/self/fd/${descriptor}`));
    real(descriptor);
  });
  await store.addToken("durable", "another hash", "admin");
  spy.mockRestore();
  expect(synced).toContainEqual(expect.stringContaining("/pg_wal/"));
});

test("maintenance frees dead rows", async () => {
  const churn = async (pglite) => {
    await pglite.exec("create table if not exists churn (text text)");
    await pglite.exec(
      "insert into churn select repeat('x', 500) from generate_series(1, 2000); delete from churn",
    );
  };
  const sizeAfter = async (action) => {
    const pglite = await openDurablePglite(`${dataFolder}/postgres`);
    await action?.(pglite);
    const { rows } = await pglite.query("select pg_relation_size('churn') as bytes");
    await pglite.close();
    return rows[0].bytes;
  };
  expect(await sizeAfter(churn)).toBeGreaterThan(1_000_000);
  const storage = await open();
  await storage.maintain();
  await storage.close();
  expect(await sizeAfter()).toBe(0);
});
