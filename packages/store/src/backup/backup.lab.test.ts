import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { UsageError } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import postgres from "postgres";
import { beforeAll, expect, test } from "vitest";
import { everyTable, historyOf, Player } from "../../../../lab/tests/histories.ts";
import { useStorages } from "../../../../lab/tests/storages.ts";
import { backUp, restore } from "../index.ts";

const KINDS = await useStorages();
const ODD = 'a "quote", a \\, a\nline, \u2028, \u{1F600}, NULL and \'); --';

const placeOf = (databaseUrl) => ({ databaseUrl, dataFolder: "", migrationsFolder: "migrations" });
const newPath = () => join(lab.scratchFolder(), "backup");
const hasSchema = (url) => lab.sqlOn(url, "select to_regnamespace('fencewalk')") !== "";

async function tablesIn(url) {
  const sql = postgres(url, { connection: { timezone: "UTC", datestyle: "ISO" } });
  return everyTable((text) => sql.unsafe(text)).finally(() => sql.end());
}

function fileOf(bytes) {
  const file = newPath();
  fs.writeFileSync(file, bytes);
  return file;
}

function sealed(text) {
  const sha256 = createHash("sha256").update(text).digest("hex");
  return gzipSync(`${text}${JSON.stringify({ sha256 })}\n`);
}

const source = lab.newDatabase();
const file = newPath();
let played;

beforeAll(async () => {
  const storage = await KINDS.server(source);
  played = await new Player(storage.store).play(historyOf(6).slice(0, 12));
  await played.play([{ kind: "accept", value: ["a", 5], audits: 5 }]);
  await storage.store.pruneAudits(played.date, 0);
  await storage.close();
  const sql = postgres(source);
  await sql`update fencewalk.acceptances set reason = ${ODD}`;
  await sql`update fencewalk.checks set last_fix = 'null'::jsonb where last_fix is null and id = 1`;
  await sql`insert into fencewalk.instances (sandbox_id, engine_id, name, seen_at, status)
    values (1, 'c0ffee', ${ODD}, now(), 'escaped')`;
  await sql`select setval('fencewalk.sandboxes_id_seq', 41)`;
  await sql.unsafe(`alter database ${source.split("/").at(-1)} set datestyle = 'SQL, DMY'`);
  await sql.end();
  await backUp(placeOf(source), { file });
});

test("every table comes back equal, under a new id, and the record goes on", async () => {
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(fs.readdirSync(dirname(file))).toEqual(["backup"]);
  const url = lab.newDatabase();
  // One that was opened and never used is still empty.
  const { store } = await lab.kept(KINDS.server(url));
  const ownId = await store.installationId();
  await restore(placeOf(url), { file });
  expect(await store.installationId()).toBe(ownId);
  const [{ installation, ...expected }, got] = [await tablesIn(source), await tablesIn(url)];
  expect(got).toEqual({ ...expected, installation: [expect.any(String)] });
  expect(got.instances).toHaveLength(1);
  expect(got.installation).not.toEqual(installation);
  const keys = "select count(*) from pg_constraint where contype = 'f'";
  expect(lab.sqlOn(url, keys)).toBe(lab.sqlOn(source, keys));

  const other = Object.assign(new Player(store, "other"), { now: played.now });
  await other.play([{ kind: "verdict", value: ["a", "escaped"], audits: 1 }]);
  expect(other.audits).toMatchObject([{ lease: { sandboxId: 42 }, recorded: { opened: 1 } }]);

  const before = await tablesIn(url);
  await expect(restore(placeOf(url), { file })).rejects.toThrow("already");
  expect(await tablesIn(url)).toEqual(before);
});

test("the record goes on after a backup by a role that may read only the tables", async () => {
  const [url, own] = [lab.newDatabase(), newPath()];
  lab.sqlOn(
    source,
    `create role reader login; grant usage on schema fencewalk to reader;
    grant select on all tables in schema fencewalk to reader`,
  );
  await backUp(placeOf(source.replace(/\/\/[^@]*@/, "//reader@")), { file: own });
  expect(gunzipSync(fs.readFileSync(own)).toString()).toContain('"sequences":{}');
  await restore(placeOf(url), { file: own });
  const { store } = await lab.kept(KINDS.server(url));
  const other = Object.assign(new Player(store, "other"), { now: played.now });
  await other.play([{ kind: "verdict", value: ["a", "escaped"], audits: 1 }]);
  expect(other.audits).toMatchObject([{ recorded: { opened: 1 } }]);
});

test("a file that is not a whole backup is refused, and nothing is made", async () => {
  const whole = fs.readFileSync(file);
  const text = gunzipSync(whole).toString();
  const body = text.slice(0, text.lastIndexOf('{"sha256"'));
  const flipped = Buffer.from(whole);
  flipped[whole.length >> 1] ^= 1;
  const url = lab.newDatabase();
  const dataFolder = newPath();
  for (const [bytes, message] of [
    ["", "is not a Fencewalk backup"],
    ["sandboxes: []", "is not a Fencewalk backup"],
    [gzipSync("null\n"), "is not a Fencewalk backup"],
    [whole.subarray(0, whole.length >> 1), "cut short"],
    [whole.subarray(0, -1), "cut short"],
    [gzipSync(body), "cut short"],
    [flipped, "is damaged"],
    [gzipSync(text.replace('"escaped"', '"contained"')), "its checksum is wrong"],
    [Buffer.concat([whole, whole]), "goes on after its checksum"],
    [sealed(body.replace('"version":1', '"version":2')), "takes a newer Fencewalk"],
    [sealed(body.replace(/"schemaVersion":\d+/, '"schemaVersion":999')), "Upgrade Fencewalk"],
  ]) {
    for (const place of [placeOf(url), { ...placeOf(), dataFolder }]) {
      const error = await restore(place, { file: fileOf(bytes) }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(UsageError);
      expect(error.message).toContain(message);
    }
  }
  // These are found only while they are being loaded.
  for (const [changed, message] of [
    [body.replace('"table":"spans"', '"table":"spans; drop table x"'), "does not fit"],
    [body.slice(0, body.lastIndexOf('{"table"')), "does not fit"],
    [body.replace(/(\{"table":"checks".*\n).*\n/, "$1"), "foreign key"],
  ]) {
    await expect(restore(placeOf(url), { file: fileOf(sealed(changed)) })).rejects.toThrow(message);
  }
  await expect(restore(placeOf(url), { file: newPath() })).rejects.toThrow("does not exist");
  expect([hasSchema(url), fs.existsSync(dataFolder)]).toEqual([false, false]);
});

test("a backup replaces no file unasked, and none is made of nothing", async () => {
  const taken = fileOf("older");
  const [empty, dataFolder] = [lab.newDatabase(), newPath()];
  await expect(backUp(placeOf(source), { file: taken })).rejects.toThrow("--force");
  for (const place of [placeOf(empty), { ...placeOf(), dataFolder }]) {
    await expect(backUp(place, { file: taken, force: true })).rejects.toThrow("no Fencewalk data");
  }
  expect([hasSchema(empty), fs.existsSync(dataFolder)]).toEqual([false, false]);
  await lab.kept(KINDS.server(empty));
  await expect(backUp(placeOf(empty), { file: newPath() })).rejects.toThrow("no Fencewalk data");
  const stopped = { file: taken, force: true, signal: AbortSignal.abort() };
  await expect(backUp(placeOf(source), stopped)).rejects.toThrow("abort");
  for (const path of [dirname(taken), join(newPath(), "below"), join(taken, "below")]) {
    const writing = backUp(placeOf(source), { file: path, force: true });
    await expect(writing).rejects.toThrow("cannot be written");
  }
  expect(fs.readdirSync(dirname(taken))).toEqual(["backup"]);
  expect(fs.readFileSync(taken, "utf8")).toBe("older");

  await backUp(placeOf(source), { file: taken, force: true });
  expect(gunzipSync(fs.readFileSync(taken)).toString()).toContain("fencewalk-backup");
});

test("a backup is of one moment, though audits are being recorded", async () => {
  const [url, copy, live] = [lab.newDatabase(), lab.newDatabase(), newPath()];
  const { store } = await lab.kept(KINDS.server(url));
  const player = await new Player(store).play([{ audits: 1 }]);
  let isBusy = true;
  const backingUp = backUp(placeOf(url), { file: live }).finally(() => {
    isBusy = false;
  });
  while (isBusy) await player.audit();
  await backingUp;
  await restore(placeOf(copy), { file: live });
  const recorded = "select count(*) from fencewalk.audits where state = 'done'";
  const counted = "select audit_count from fencewalk.sandboxes";
  expect(lab.sqlOn(copy, recorded)).toBe(lab.sqlOn(copy, counted));
  expect(player.audits.length).toBeGreaterThan(Number(lab.sqlOn(copy, counted)));
});

test("no session is restored, and the tokens that work again are listed", async () => {
  const [url, copy, own, now] = [lab.newDatabase(), lab.newDatabase(), newPath(), new Date()];
  const { store } = await lab.kept(KINDS.server(url));
  const { id } = await store.addToken("deploy bot", "1", "operator");
  await store.addToken("wall\u001b[2J", "2", "viewer");
  await store.addToken("gone", "3", "viewer");
  await store.revokeToken({ name: "gone" }, now, { keepAnAdmin: false });
  const expiresAt = new Date(now.getTime() + 3_600_000);
  await store.addSession({ hash: "of a token", tokenId: Number(id), expiresAt }, now);
  await store.addSession({ hash: "of FENCEWALK_TOKEN", tokenId: null, expiresAt }, now);
  await backUp(placeOf(url), { file: own });

  const { stdout } = await lab.fencewalk(["restore", own], { DATABASE_URL: copy });
  expect(stdout).toMatch(
    /:\n {2}operator {2}deploy bot\n {2}viewer {4}wall.*\n.*tokens revoke NAME\n$/,
  );
  expect(stdout).not.toContain("\u001b");
  const sessions = "select count(*) from fencewalk.sessions";
  expect([url, copy].map((each) => lab.sqlOn(each, sessions))).toEqual(["2", "0"]);
});
