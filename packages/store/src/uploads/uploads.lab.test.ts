import { randomUUID } from "node:crypto";
import { MAX_SANDBOXES_PER_TOKEN } from "@fencewalk/core";
import { uploadSchema } from "@fencewalk/core/views";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { adopt } from "../../../../lab/tests/adopt.ts";
import { recorder } from "../../../../lab/tests/recorder.ts";
import { useStorages } from "../../../../lab/tests/storages.ts";
import { uploadOf } from "../../../../lab/tests/uploads.ts";

const KINDS = await useStorages();
const START = Date.UTC(2027, 0, 4);
const DAY = 24 * 60;
const [OPEN, SHUT] = [{ a: "escaped" }, { a: "contained" }];
const EVERY_5 = { settings: { schedule: "*/5 * * * *" } };
let storage, store, databaseUrl, name, events;
let count = 0;

beforeAll(async () => {
  databaseUrl = lab.newDatabase();
  storage = await KINDS.server(databaseUrl);
  store = storage.store;
});
afterAll(() => storage.close());
beforeEach(() => {
  name = `box-${count++}`;
  events = [];
});

/** Times are in minutes from the start. */
const at = (minute) => new Date(START + minute * 60_000);
const minuteOf = (time) => time && (Date.parse(time) - START) / 60_000;

const announcer = {
  destinations: ["ops"],
  bodyOf: ({ type, sandbox, at: time }) => {
    if (sandbox === name) events.push(`${type} ${minuteOf(time.toISOString())}`);
    return type;
  },
};

async function record(upload, minute, uploader = null) {
  const outcome = await store.recordUpload(
    uploadSchema.parse(upload),
    uploader,
    at(minute),
    announcer,
  );
  return outcome.refusal ?? outcome;
}

/** An audit that ended at `minute`. */
const send = (minute, verdicts, { arrives = minute, by, ...more } = {}) =>
  record(uploadOf(name, at(minute), verdicts, more), arrives, by);

const view = (minute) => store.getSandbox(name, at(minute));
const findings = async () =>
  (await store.listFindings({ limit: 9, sandbox: name })).items.map((each) => [
    minuteOf(each.openedAt),
    minuteOf(each.resolvedAt),
    each.resolution,
  ]);
const auditTimes = async () =>
  (await store.listAudits(name, { limit: 99 })).items.map(({ startedAt }) => minuteOf(startedAt));

async function runner(sandboxes = null, expiresAt = null) {
  const { id } = await store.addToken(randomUUID(), randomUUID(), "runner", {
    sandboxes,
    expiresAt,
  });
  return { tokenId: Number(id), sandboxes };
}

const API = {
  id: randomUUID(),
  role: "api",
  host: "lab",
  pid: 1,
  version: "0",
  configHash: "test",
};

/** Says whether the sandbox is blind after a scheduler's look. */
async function look(minute, { watchedSince = 0, apiSince = 0 } = {}) {
  await store.forgetProcesses(at(DAY * 999));
  if (apiSince !== null) {
    const state = { pools: [], witnesses: [], reachesQueue: true, clockAheadS: 0 };
    await store.noteProcess({ ...API, ...state, startedAt: at(apiSince), seenAt: at(minute) });
  }
  await store.blindSilent({ now: at(minute), watchedSince: at(watchedSince) }, announcer);
  return (await view(minute)).blind;
}

test("an id counts once for a sandbox: also when it comes at once, or after its audit was pruned", async () => {
  const uploads = [1, 2, 3, 4].map((minute) => uploadOf(name, at(minute), OPEN));
  const outcomes = await Promise.all([1, 1, 1].map(() => record(uploads[0], 1)));
  expect(outcomes.sort()).toEqual(["recorded", "repeated", "repeated"]);
  for (const upload of uploads.slice(1)) await record(upload, 4);
  await store.pruneAudits(at(DAY), 0);
  await store.forgetUploads(at(29 * DAY));
  expect(await store.getAudit(uploads[2].id)).toBeUndefined();
  expect(await record(uploads[2], 29 * DAY)).toBe("repeated");
  await store.forgetUploads(at(31 * DAY));
  expect(await record(uploads[2], 31 * DAY)).toBe("too-old");
  expect(lab.sqlOn(databaseUrl, "select count(*) from fencewalk.upload_receipts")).toBe("0");
  expect(events).toEqual(["findings.opened 1"]);

  name = "same-id";
  expect(await send(5, OPEN, { id: uploads[0].id })).toBe("recorded");
  expect(await findings()).toEqual([[5, null, null]]);
  expect((await store.getAudit(uploads[0].id)).sandbox).not.toBe(name);
});

test("a backlog is recorded at its own times, and alerts as of now", async () => {
  for (const [index, verdicts] of [SHUT, OPEN, SHUT, SHUT].entries()) {
    await send(index * 5, verdicts, { arrives: 600, ...EVERY_5 });
  }
  expect(await findings()).toEqual([[5, 15, "fixed"]]);
  expect(events).toEqual(["findings.opened 600", "findings.resolved 600"]);
  expect((await view(600)).status).toBe("stale");
  expect([await look(600.9), await look(601.1)]).toEqual([false, true]);
});

test("an escape whose token came late keeps its place in a backlog", async () => {
  await send(0, SHUT, { arrives: 60 });
  const { id, audit } = uploadOf(name, at(1), OPEN);
  const late = { provedAt: audit.startedAt, escapes: audit.results, causes: [] };
  await record({ id, sandbox: name, late }, 60);
  for (const minute of [5, 10]) await send(minute, SHUT, { arrives: 60 });
  expect(await findings()).toEqual([[1, 10, "fixed"]]);
});

test("a backlog does not undo an acceptance's expiry", async () => {
  const accept = [{ probe: "egress.udp", reason: "Known.", until: at(30).toISOString() }];
  await send(0, OPEN, { settings: { accept } });
  await store.expireAcceptances(at(31), announcer);
  for (const minute of [5, 10]) await send(minute, OPEN, { arrives: 40, settings: { accept } });
  expect(events).toEqual(["findings.opened 31"]);
  expect((await view(40)).state).toBe("escaped");
});

test("an older upload shows no fix and changes no setting, but its escapes are kept", async () => {
  await send(10, { a: "escaped", b: "contained" });
  const settings = { resolveAfter: 1, accept: [{ probe: "egress.udp", reason: "Hush." }] };
  for (const minute of [8, 9, 10]) {
    expect(await send(minute, SHUT, { arrives: 11, settings })).toBe("late");
  }
  expect(await auditTimes()).toEqual([10]);
  await send(7, { b: "escaped" }, { arrives: 12 });
  // These ended before the second finding opened, so they cannot follow it in the record.
  for (const minute of [11, 11.5]) await send(minute, { ...SHUT, b: "contained" }, { arrives: 13 });
  expect(await findings()).toEqual([
    [12, null, null],
    [10, null, null],
  ]);
  expect(events).toEqual(["findings.opened 10", "findings.opened 12"]);
});

test("a time in the future is not believed, and holds up no later upload", async () => {
  const upload = uploadOf(name, "9999-01-01", OPEN, { audit: { durationMs: 2 ** 52 } });
  await record(upload, 0);
  expect(await send(1, SHUT)).toBe("recorded");
  await store.forgetUploads(at(40 * DAY));
  expect(await record(upload, 40 * DAY)).toBe("repeated");
  expect(await findings()).toEqual([[0, null, null]]);
});

test.each([-3, 3, -56 * 365 * DAY])(
  "a clock that is %i minutes ahead is corrected, and its schedule with it",
  async (ahead) => {
    const arrived = 100 - (ahead % 5);
    const sentAt = at(arrived + ahead).toISOString();
    await send(arrived + ahead, SHUT, { ...EVERY_5, sentAt, arrives: arrived });
    const { lastAuditAt, nextAuditAt } = await view(arrived);
    expect([minuteOf(lastAuditAt), minuteOf(nextAuditAt)]).toEqual([arrived, arrived + 5]);
  },
);

test("a silent runner goes blind once, not counting downtime, and its next upload restores it", async () => {
  await send(0, SHUT, EVERY_5);
  expect(await look(5.9)).toBe(false);
  expect(await look(20, { watchedSince: 19.5 })).toBe(false);
  expect(await look(20, { apiSince: 19.5 })).toBe(false);
  expect(await look(20, { apiSince: null })).toBe(false);
  expect([await look(21), await look(22)]).toEqual([true, true]);
  await send(5, SHUT, { arrives: 23 });
  expect(await look(90, { apiSince: null })).toBe(true);
  expect(events).toEqual(["sandbox.blind 21", "sandbox.restored 23", "sandbox.blind 90"]);
});

test("a paused sandbox owes no upload until its next time after the pause", async () => {
  await send(0, SHUT, EVERY_5);
  await store.setPaused(name, true, at(1));
  expect(await look(30)).toBe(false);
  await store.setPaused(name, false, at(31));
  expect([await look(35.9), await look(36.1)]).toEqual([false, true]);
});

test("a one-off upload goes stale after a day, and never blind", async () => {
  await send(0, SHUT);
  expect(await view(DAY - 1)).toMatchObject({
    status: "contained",
    source: "upload",
    nextAuditAt: null,
  });
  expect([(await view(DAY)).status, await look(9 * DAY)]).toEqual(["stale", false]);
});

test("a retired sandbox comes back only with a later audit, with its findings and no schedule", async () => {
  await send(0, OPEN, EVERY_5);
  await store.retireSandbox(name, at(10), announcer);
  await send(5, SHUT, { arrives: 11 });
  expect([minuteOf((await view(11)).retiredAt), await look(30)]).toEqual([10, false]);
  for (const minute of [31, 32]) await send(minute, SHUT);
  expect([(await view(32)).state, await look(99)]).toEqual(["contained", false]);
  expect(await findings()).toEqual([[0, 32, "fixed"]]);
});

test("a watched selector's jobs are counted in any order, and its idle audits keep it in sight", async () => {
  const job = (minute, instance, status) => {
    const audited = [{ instance: { name: instance }, status }];
    return { audit: { instanceNews: { at: at(minute).toISOString(), audited, ended: [] } } };
  };
  await send(2, OPEN, { ...job(2, "leaky", "escaped"), ...EVERY_5 });
  await send(1, SHUT, { ...job(1, "leaky", "contained"), arrives: 3 });
  await send(1.5, SHUT, { ...job(1.5, "sound", "contained"), arrives: 3 });
  const ended = ["leaky", "sound", "brief", "brief"].map((each) => ({ name: each }));
  const instanceNews = { at: at(3).toISOString(), audited: [], ended };
  await record({ id: randomUUID(), sandbox: name, instanceNews }, 3);
  const { items } = await store.listInstances(name, { limit: 9 });
  expect(items.map((each) => `${each.name} ${each.status}`).sort()).toEqual([
    "brief unmeasured",
    "leaky escaped",
    "sound contained",
  ]);
  expect([(await view(3)).idleSince, await look(7)]).toEqual([at(3).toISOString(), true]);
  await send(10, {}, { audit: { isIdle: true, instanceNews: { ...instanceNews, running: [] } } });
  expect([await look(15.9), await findings()]).toEqual([false, [[2, null, null]]]);
});

test.each([
  ["a one-off sample", 1, {}, null],
  ["a one-off audit of all", 2, {}, "fixed"],
  ["a runner's sample", 1, EVERY_5, "fixed"],
])("whether %s shows that a leaker has a sound successor", async (_, audited, more, resolution) => {
  const of = (job, verdict) => ({
    a: { verdict, samples: [{ verdict, instance: { name: job, setup: "same" } }] },
  });
  const audit = { selection: { matched: 2, audited, escaped: 0 } };
  await send(0, of("leaky", "escaped"), { audit, ...more });
  for (const minute of [1, 2]) await send(minute, of("sibling", "contained"), { audit, ...more });
  expect((await findings()).map((each) => each[2])).toEqual([resolution]);
});

test("an audit by hand does not end a runner's watch, and a runner that no longer watches does", async () => {
  const audited = [{ instance: { name: "job" }, status: "escaped" }];
  const instanceNews = { at: at(0).toISOString(), audited, ended: [] };
  await send(0, OPEN, { audit: { instanceNews }, ...EVERY_5 });
  await send(1, OPEN, { audit: { instances: ["job"] } });
  expect((await view(1)).instances.running).toBe(1);
  await send(2, OPEN, EVERY_5);
  expect((await store.listInstances(name, { limit: 9 })).items[0].endedAt).not.toBeNull();
});

test("old news of instances does not make a sandbox idle before what is on record", async () => {
  const newsOf = (minute, more) => ({
    at: at(minute).toISOString(),
    audited: [],
    ended: [],
    ...more,
  });
  const instance = { name: "job" };
  const audited = [{ instance, status: "contained" }];
  await send(0, SHUT, { audit: { instanceNews: newsOf(0, { audited }) } });
  const late = {
    provedAt: at(9).toISOString(),
    escapes: uploadOf(name, 0, OPEN).audit.results,
    causes: [],
  };
  await record({ id: randomUUID(), sandbox: name, late }, 9);
  await record(
    { id: randomUUID(), sandbox: name, instanceNews: newsOf(1, { ended: [instance] }) },
    20,
  );
  expect(minuteOf((await view(20)).idleSince)).toBe(9);
});

test("a token writes to another's sandbox only by its pattern, or once the other has ended", async () => {
  const [first, second, named] = [
    await runner(null, at(10)),
    await runner(),
    await runner("box-*"),
  ];
  await send(0, SHUT);
  expect(await send(1, OPEN, { by: first })).toBe("recorded");
  await send(2, OPEN);
  expect(await send(3, SHUT, { by: second })).toBe("other-token");
  expect(await send(11, OPEN, { by: second })).toBe("recorded");
  expect(await send(12, OPEN, { by: named })).toBe("recorded");
  expect(await send(13, SHUT, { by: second })).toBe("other-token");
  expect(await send(14, SHUT, { by: await runner("ci-*") })).toBe("outside-pattern");
  expect(await auditTimes()).toEqual([12, 11, 2, 1, 0]);
});

test("uploads and the config keep apart, and the config wins a name", async () => {
  const policy = { schedule: "* * * * *", policyHash: "v1" };
  const profiles = [{ name: "eval", targets: ["*"], driver: "docker", policy }];
  const configure = (names, minute) =>
    adopt(
      store,
      names.map((each) => ({ ...policy, name: each })),
      at(minute),
      announcer,
      profiles,
    );
  await send(0, { a: { verdict: "escaped", severity: "low" } }, { settings: policy });
  await configure(["own", "left"], 1);
  expect(await configure(["own"], 2)).toEqual(["left"]);
  await store.registerSandbox({ name: "job", profile: "eval", target: "job" }, at(2));
  for (const other of ["own", "left", "job"]) {
    expect(await record(uploadOf(other, at(3), OPEN), 3)).toBe("not-uploaded");
  }
  expect(await store.claimDueAudits(at(9))).toHaveLength(2);
  expect(await store.requestAudit(name, at(9))).toBeUndefined();
  expect(await store.listPools(at(9))).toMatchObject([{ sandboxes: 2 }]);

  await configure(["own", name], 10);
  expect(await view(10)).toMatchObject({ source: "config", nextAuditAt: at(10).toISOString() });
  await recorder(store).audited(name, at(10), OPEN);
  expect((await store.listFindings({ limit: 9, sandbox: name })).items).toMatchObject([
    { state: "open", severity: "high", retiredSandbox: null },
    { state: "open", severity: "low", retiredSandbox: {} },
  ]);
  expect(await send(11, SHUT)).toBe("not-uploaded");
});

test("a token makes no more sandboxes than its limit, even at once", async () => {
  const by = await runner();
  lab.sqlOn(
    databaseUrl,
    `insert into fencewalk.sandboxes (name, schedule, policy_hash, next_audit_at, upload)
    select 'many-' || n, '', 'x', now(), '{"tokenId": ${by.tokenId}}' from generate_series(2, ${MAX_SANDBOXES_PER_TOKEN}) n`,
  );
  const make = (each) => record(uploadOf(each, at(0)), 0, by);
  expect((await Promise.all(["x", "y", "z"].map(make))).sort()).toEqual([
    "recorded",
    "too-many",
    "too-many",
  ]);
  await store.retireSandbox("many-2", at(0), announcer);
  expect(await make("w")).toBe("recorded");
  // Retention frees the row, too.
  await store.pruneRetired(at(9999 * DAY), 0);
  expect(await store.getSandbox("many-2", at(0))).toBeUndefined();
});
