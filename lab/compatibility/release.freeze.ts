// Run by `npm run compatibility:freeze`, and by nothing else: it has this version write its fixtures.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { useStorages } from "../tests/storages.ts";
import { complaintAbout } from "./manual/complaint.ts";
import { examplesIn } from "./manual/examples.ts";
import { BACKUP, DUMP, MANIFEST, pack } from "./site/archive.ts";
import { STATE, WAYS } from "./site/config.ts";
import { readAll } from "./site/read-all.ts";
import { playRunner } from "./site/runner.ts";
import { call, DATA } from "./site/service.ts";
import { playStory } from "./site/story.ts";
import { setWay, surround } from "./site/surroundings.ts";
import { leaveWaiting, rememberedLeaks } from "./site/waiting.ts";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const KINDS = await useStorages();
const FOLDER = `${process.env.LAB_RECORDING}/releases`;
mkdirSync(FOLDER, { recursive: true });

/** Leaves an entry in each journal, and two audits running. Gives their ids. */
async function crash(service) {
  setWay("right", "exit 1");
  await service.audit("left");
  const running = [];
  for (const name of ["agent", "fresh"]) {
    setWay(name, `touch ${WAYS}/${name}-entered; sleep 60`);
    running.push((await call(service, `POST sandboxes/${name}/audits`)).id);
    await expect.poll(() => existsSync(`${WAYS}/${name}-entered`)).toBe(true);
  }
  await service.stop("SIGKILL");
  return running;
}

/** Postgres never reads its log from before the last checkpoint, and that is two thirds of the archive. */
function blankSpentLog() {
  const [PAGE, SEGMENT, REDO_AT] = [8192, 2 ** 24, 40];
  const redo = Number(readFileSync(`${DATA}/postgres/global/pg_control`).readBigUInt64LE(REDO_AT));
  const name = Math.floor(redo / SEGMENT)
    .toString(16)
    .toUpperCase()
    .padStart(16, "0");
  const file = `${DATA}/postgres/pg_wal/00000001${name}`;
  const spent = (redo % SEGMENT) - (redo % PAGE);
  writeFileSync(file, readFileSync(file).fill(0, PAGE, spent));
}

function emptyTables(backup) {
  const lines = gunzipSync(readFileSync(backup))
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return lines.flatMap(({ table }, at) => (table && !Array.isArray(lines[at + 1]) ? table : []));
}

test.each(["embedded", "server"])("%s", async (kind) => {
  const databaseUrl = kind === "server" ? lab.newDatabase() : undefined;
  const redis = databaseUrl && (await lab.kept(lab.startRedis()));
  const around = await surround();
  const env = { ...around.env, DATABASE_URL: databaseUrl, REDIS_URL: redis?.url };
  const { service, logins } = await playStory(around, env);
  await playRunner(service);
  const running = await crash(service);

  const storage = await KINDS[kind](databaseUrl ?? DATA);
  const now = new Date();
  // The service would keep them for an hour at least.
  expect((await storage.store.pruneAudits(now, 0)).pruned).toBeGreaterThan(0);
  expect((await storage.store.pruneRetired(now, 0)).pruned).toBe(1);
  const queued = await storage.store.requestAudit("eval-1", now);
  await storage.queue.add([queued]);
  const answers = await readAll(storage.store, now, logins);
  await storage.close();
  const owed = around.receivers.up.requests.map(({ event }) => event);
  const unfinished = [...running, queued];
  writeFileSync(MANIFEST, JSON.stringify({ now, logins, answers, owed, unfinished }, null, 1));

  const backup = databaseUrl ? BACKUP : `${lab.scratchFolder()}/backup`;
  expect(
    await lab.fencewalk(["backup", backup, ...(databaseUrl ? [] : ["--data", DATA])], env),
  ).toMatchObject({ code: 0 });
  expect(emptyTables(backup), "site/story.ts or runner.ts has to put a row in these").toEqual([]);
  for (const journal of ["cache-writes", "canaries", "instances", "notes"]) {
    const files = readdirSync(`${STATE}/${journal}`, { recursive: true });
    expect(files.join(), journal).toContain(".json");
  }
  if (databaseUrl) writeFileSync(DUMP, lab.wholeDumpOf(databaseUrl));
  else blankSpentLog();
  pack(`${FOLDER}/${version}-${kind}.tar.br`);
});

test("waiting", async () => {
  const [{ env }, servers] = [await surround(), await lab.newServers()];
  await leaveWaiting({ ...env, ...servers });
  expect(rememberedLeaks()).not.toEqual([]);
  writeFileSync(MANIFEST, JSON.stringify({ leaks: rememberedLeaks() }, null, 1));
  pack(`${FOLDER}/${version}-waiting.tar.br`);
});

test("manual", () => {
  const shown = examplesIn(".");
  // Prose may name only the start of a command line.
  const commands = shown.commands.filter(({ text }) => !complaintAbout(text));
  expect(commands.length).toBeGreaterThan(shown.commands.length * 0.9);
  const text = JSON.stringify({ ...shown, commands }, null, 1);
  writeFileSync(`${FOLDER}/${version}-manual.json`, text);
});
