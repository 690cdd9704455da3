import fs from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { expect, test, vi } from "vitest";
import { installationId } from "../records/installation.ts";
import { openEmbeddedStorage } from "./open.ts";
import { openDurablePglite } from "./pglite.ts";
import { EmbeddedPostgres } from "./postgres.ts";

const dataFolder = lab.scratchFolder();
const place = { dataFolder, migrationsFolder: "migrations", blankDatabase: lab.BLANK_DATABASE };
const open = (other = {}) => openEmbeddedStorage({ ...place, log: console, ...other });

test("the blank database has every migration, and no record that installations would share", async () => {
  const postgres = await lab.kept(EmbeddedPostgres.open(lab.scratchFolder(), lab.BLANK_DATABASE));
  const { rows: tables } = await postgres.query(`select schemaname || '.' || tablename as name
    from pg_tables where schemaname not in ('pg_catalog', 'information_schema')`);
  const filled = {};
  for (const { name } of tables) {
    const { rows } = await postgres.query(`select from ${name}`);
    if (rows.length > 0) filled[name] = rows.length;
  }
  expect(filled).toEqual({
    "bullmq.migration": expect.any(Number),
    "fencewalk.migrations": readMigrationFiles(place).length,
  });
});

test("two installations have ids of their own, and files that only their user can read", async () => {
  const ids = [];
  for (const folder of [lab.scratchFolder(), lab.scratchFolder()]) {
    const postgres = await lab.kept(EmbeddedPostgres.open(folder, lab.BLANK_DATABASE));
    ids.push(await installationId(postgres.database));
    expect(fs.statSync(`${folder}/postgres`).mode & 0o777).toBe(0o700);
  }
  expect(ids[0]).not.toBe(ids[1]);
});

test("a blank database that is missing, cut short or changed is named, and leaves nothing", async () => {
  const whole = fs.readFileSync(lab.BLANK_DATABASE);
  const changed = Buffer.from(whole).fill(0, 100_000, 100_008);
  const files = [whole.subarray(0, -1), changed].map((bytes) => lab.scratchFile(bytes));
  for (const blankDatabase of ["/nowhere", ...files]) {
    const folder = lab.scratchFolder();
    await expect(open({ dataFolder: folder, blankDatabase })).rejects.toThrow(
      `The blank database ${blankDatabase} cannot be read`,
    );
    expect(fs.readdirSync(folder)).toEqual(["lock"]);
  }
});

test("a first start whose disk fills up part of the way leaves nothing", async () => {
  const folder = lab.scratchFolder();
  lab.run("mount", ["-t", "tmpfs", "-o", "nr_inodes=100", "disk", folder]);
  await expect(open({ dataFolder: folder })).rejects.toThrow(`${folder} is full`);
  expect(fs.readdirSync(folder)).toEqual(["lock"]);
});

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
