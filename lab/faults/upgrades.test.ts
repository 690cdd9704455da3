// Opens the data of each release in lab/compatibility/releases, and then serves it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { archives, BACKUP, DUMP, unpack } from "../compatibility/site/archive.ts";
import { ALERTS, SECRETS, STATE, WAYS } from "../compatibility/site/config.ts";
import { readAll } from "../compatibility/site/read-all.ts";
import { call, DATA, finished, serve } from "../compatibility/site/service.ts";
import { leaking } from "../compatibility/site/story.ts";
import { entering, setWay, surround } from "../compatibility/site/surroundings.ts";
import { rememberedLeaks, serveForRunner, upload } from "../compatibility/site/waiting.ts";
import { useStorages } from "../tests/storages.ts";

const KINDS = await useStorages();

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => `${parentPath}/${name}`);

async function expectWhole(opening, { now, logins, answers }) {
  const storage = await opening;
  const [read, causes] = await Promise.all([
    readAll(storage.store, new Date(now), logins),
    storage.store.listCauses({ limit: 500, state: "open" }),
  ]).finally(storage.close);
  expect(read).toMatchObject(answers);
  // 0.1.0 had no causes, so a finding of its stands under its probe.
  const open = read.findings.filter(({ state }) => state === "open");
  const causeOf = ({ id, probe }) => answers.findings.find((each) => each.id === id).cause ?? probe;
  expect(new Set(causes.items.map(({ number, id }) => `${number} ${id}`))).toEqual(
    new Set(open.map((finding) => `${finding.causeNumber} ${causeOf(finding)}`)),
  );
}

/** The sandbox still leaks as it did, and an audit has now said why. */
async function expectTrueCauses(service, open, answers) {
  const found = (await service.get("causes?sandbox=agent&state=open")).items;
  expect(found).toHaveLength(3);
  for (const { id, target, openedAt, accepted, acceptance } of open) {
    const cause = found.find((each) => each.id === `mount:${target}`);
    expect(cause).toMatchObject({ openedAt, accepted, openFindings: 1 });
    const kept = { state: "open", acceptance, causeNumber: cause.number, fix: cause.fix };
    expect(await service.get(`findings/${id}`)).toMatchObject(kept);
  }
  const { items } = await service.get("deliveries?sandbox=agent");
  expect(items).toHaveLength(
    answers.deliveries.filter(({ sandbox }) => sandbox === "agent").length,
  );
}

/** A write to a cache is held back for a day, and the data is older. */
function makeCacheWritesRecent() {
  for (const file of filesIn(`${STATE}/cache-writes`)) {
    const text = readFileSync(file, "utf8");
    writeFileSync(file, text.replace(/"writtenAt":\d+/, `"writtenAt":${Date.now()}`));
  }
}

/** The service refuses an upload after 30 days, and the data is older. */
function makeUploadsRecent() {
  const yesterday = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10);
  for (const file of filesIn(`${STATE}/uploads`)) {
    writeFileSync(file, readFileSync(file, "utf8").replace(/"\d{4}-\d\d-\d\dT/g, `"${yesterday}T`));
  }
}

async function expectToGoOn(
  { answers, logins, owed, unfinished },
  { env, receivers, cached },
  servers = {},
) {
  const journalled = ["canaries", "instances", "notes"].flatMap((name) =>
    filesIn(`${STATE}/${name}`),
  );
  const [instance] = JSON.parse(readFileSync(filesIn(`${STATE}/instances`)[0], "utf8")).canaries;
  makeCacheWritesRecent();
  setWay("agent", leaking(3));
  const service = await serve({ ...env, ...servers });
  expect(await call(service, "GET session", undefined, logins.token)).toMatchObject({ name: "ci" });

  for (const id of unfinished) {
    const { sandbox, status } = await finished(service, id);
    expect(status).toBe(sandbox === "agent" ? "escaped" : "contained");
  }
  await service.audit("agent");
  const open = answers.findings.filter(
    ({ sandbox, state }) => sandbox === "agent" && state === "open",
  );
  expect(open).toHaveLength(3);
  await expectTrueCauses(service, open, answers);
  setWay("agent", leaking(0));
  for (const _ of [1, 2]) await service.audit("agent");
  for (const { id, openedAt } of open) {
    expect(await call(service, `GET findings/${id}`)).toMatchObject({
      openedAt,
      resolution: "fixed",
    });
  }

  const pending = answers.deliveries.filter(({ destination }) => destination === "down");
  const delivered = () => receivers.down.requests;
  await expect
    .poll(() => delivered().map(({ id }) => id))
    .toEqual(expect.arrayContaining(pending.map(({ id }) => id)));
  expect(delivered().map(({ event }) => event)).toEqual(expect.arrayContaining(owed));
  const told = open.find(({ accepted }) => !accepted);
  const resolutions = () =>
    receivers.up.requests.flatMap(({ event }) =>
      event.type === "findings.resolved" ? event.data.findings : [],
    );
  await expect.poll(resolutions).toContainEqual(expect.objectContaining({ id: told.id }));

  const { results } = await service.audit("builder");
  expect(results).toContainEqual(
    expect.objectContaining({ probe: "cache.put", verdict: "escaped" }),
  );
  expect([...cached.keys()]).toEqual([]);
  expect((await service.audit("left")).warnings).toEqual([]);
  expect(filesIn(STATE).filter((file) => journalled.includes(file))).toEqual([]);
  await expect.poll(() => SECRETS.flatMap(filesIn)).toEqual([]);
  expect(readFileSync(`${WAYS}/removed`, "utf8")).toContain(instance);
}

const ofKind = (kind) => archives().filter((name) => name.includes(`-${kind}.`));

test.each(ofKind("embedded"))("%s: the data folder opens whole, and goes on", async (name) => {
  const around = await surround();
  const manifest = unpack(name);
  await expectWhole(KINDS.embedded(DATA), manifest);
  await expectToGoOn(manifest, around);
});

test.each(ofKind("server"))("%s: the database opens whole, and goes on", async (name) => {
  const [around, redis] = [await surround(), await lab.kept(lab.startRedis())];
  const [manifest, databaseUrl] = [unpack(name), lab.newDatabase()];
  lab.loadDump(databaseUrl, DUMP);
  await expectWhole(KINDS.server(databaseUrl), manifest);
  await expectToGoOn(manifest, around, { DATABASE_URL: databaseUrl, REDIS_URL: redis.url });
});

test.each(ofKind("server"))("%s: the backup is restored whole", async (name) => {
  await surround();
  const [manifest, databaseUrl] = [unpack(name), lab.newDatabase()];
  // Into a database that has today's schema already, as a new data folder has too.
  await (await KINDS.server(databaseUrl)).close();
  const restored = await Promise.all([
    lab.fencewalk(["restore", BACKUP], { DATABASE_URL: databaseUrl }),
    lab.fencewalk(["restore", BACKUP, "--data", DATA]),
  ]);
  expect(restored).toMatchObject([{ code: 0 }, { code: 0 }]);
  // But for the sessions, which a restore ends.
  const answers = { ...manifest.answers, sessions: manifest.answers.sessions.map(() => null) };
  await expectWhole(KINDS.server(databaseUrl), { ...manifest, answers });
  await expectWhole(KINDS.embedded(DATA), { ...manifest, answers });
});

test.each(ofKind("waiting"))("%s: the escapes that waited are recorded", async (name) => {
  const [{ env, receivers }, servers] = [await surround(), await lab.newServers()];
  const { leaks } = unpack(name);
  lab.loadDump(servers.DATABASE_URL, DUMP);
  expect(rememberedLeaks()).toEqual(leaks);
  makeUploadsRecent();
  // Nothing leaks any more, so only the files can tell of it.
  setWay("root", entering());
  await serveForRunner({ ...env, ...servers });
  expect(await upload(env)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Uploaded 1 more result that had waited."),
  });
  const opened = () =>
    receivers.up.requests.flatMap(({ event }) =>
      event.type === "findings.opened" ? event.data.findings.map(({ probe }) => probe) : [],
    );
  await expect.poll(opened).toEqual(expect.arrayContaining(["egress.tcp", "host.root-user"]));
});

test("an upgrade sends no alert by itself, and loses no late token", async () => {
  const [{ now, answers }, url] = [unpack("0.1.0-server.tar.br"), lab.newDatabase()];
  lab.loadDump(url, DUMP);
  const { results } = answers.audits.find(({ sandbox }) => sandbox === "eval-1");
  const { probe, target, severity } = results.find(({ verdict }) => verdict === "contained");
  const late = JSON.stringify([{ probe, target, severity, reason: "It came late." }]);
  lab.sqlOn(url, `update fencewalk.sandboxes set late_escapes = '${late}' where name = 'eval-1'`);
  const { store } = await lab.kept(KINDS.server(url));
  // The last of them came after the findings, and 0.1.0 told it nothing.
  const destinations = [...ALERTS, "later"];
  const addressMarks = Object.fromEntries(destinations.map((name) => [name, name]));
  const announcer = { destinations, addressMarks, bodyOf: () => "" };
  const made = async () => {
    await store.adoptDestinations(new Date(now), announcer);
    await store.catchUpAlerts(new Date(now), announcer);
    const { items } = await store.listDeliveries({ limit: 500 });
    const old = items.slice(-answers.deliveries.length);
    expect(old.map(({ state }) => state)).toEqual(answers.deliveries.map(({ state }) => state));
    return items.slice(0, -old.length).map(({ type, sandbox }) => `${type} ${sandbox}`);
  };
  for (const _ of [1, 2]) {
    expect(await made()).toEqual(destinations.map(() => "findings.opened eval-1"));
  }
  const { items } = await store.listFindings({ limit: 1 });
  expect(items).toMatchObject([{ probe, target, state: "open", regression: true }]);
});

test("0.1.0's history adds up, and its time is told as that version's", async () => {
  const [{ now, answers }, url] = [unpack("0.1.0-server.tar.br"), lab.newDatabase()];
  lab.loadDump(url, DUMP);
  const { store } = await lab.kept(KINDS.server(url));
  const period = { from: new Date(Date.parse(now) - 3_600_000), to: new Date(now) };
  const { items } = await store.listExposure({ limit: 99 }, period);
  for (const { sandbox, status: spans } of answers.timelines) {
    const { containedMs, openMs, acceptedMs, unmeasuredMs, causes, gaps } = items.find(
      (each) => each.sandbox === sandbox,
    );
    expect(containedMs + openMs + acceptedMs + unmeasuredMs).toBe(3_600_000);
    const wasContained = spans.filter(({ status }) => status === "contained");
    expect(containedMs).toBeLessThanOrEqual(
      wasContained.reduce((sum, { from, to }) => sum + Date.parse(to) - Date.parse(from), 0),
    );
    const hadFinding = answers.findings.some((each) => each.sandbox === sandbox);
    expect([openMs > 0, causes.length > 0], sandbox).toEqual([hadFinding, hadFinding]);
    expect(gaps).toContainEqual(
      expect.objectContaining({ summary: expect.stringContaining("0.1.0"), throughout: true }),
    );
  }
});
