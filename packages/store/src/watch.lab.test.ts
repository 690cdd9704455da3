// Audits of single jobs, each of which speaks for its whole sandbox.
import { randomUUID } from "node:crypto";
import { auditStatus } from "@fencewalk/core";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { recorder } from "../../../lab/tests/recorder.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const KINDS = await useStorages();
const SILENT = { destinations: [], bodyOf: () => "" };
let storage, store, watched;
let [count, nowMs] = [0, Date.parse("2030-01-01T00:00:00Z")];
const tick = () => {
  nowMs += 2000;
  return new Date(nowMs);
};

beforeAll(async () => {
  storage = await KINDS.server();
  store = storage.store;
});
afterAll(() => storage.close());
beforeEach(async () => {
  watched = { name: `jobs-${count++}`, policyHash: "v1" };
  await recorder(store).configure([watched.name], tick());
});

const news = (more) => ({ at: tick().toISOString(), audited: [], ended: [], ...more });
const end = (name) => store.recordWatchNews(watched, news({ ended: [{ name }] }));
const claim = (name, isCatchingUp = false, at = tick()) =>
  store.claimStart(watched, { instance: { name }, at, isCatchingUp });
const sandbox = () => store.getSandbox(watched.name, new Date(nowMs));
const findings = async () => (await store.listFindings({ limit: 9, sandbox: watched.name })).items;

/** `verdicts` is by target, and `/mount` is one that discovery finds. */
async function job(name, verdicts, setup = "usual") {
  const instance = { name, setup, createdAt: tick().toISOString() };
  const results = Object.entries(verdicts).map(([target, verdict]) => ({
    ...{ probe: "filesystem.mount", family: "filesystem", severity: "high", proof: "reported" },
    ...{ target, verdict, accepted: false, reason: "So." },
    samples: [{ verdict, instance, isDiscovered: target === "/mount" || undefined }],
  }));
  const status = auditStatus(results);
  const doubt =
    status === "inconclusive" ? { checks: ["filesystem.mount a"], reason: "No shell." } : undefined;
  const instanceNews = news({ audited: [{ instance, status, doubt }] });
  const audit = {
    ...{ status, results, instanceNews, startedAt: instanceNews.at, durationMs: 0, runtime: "sh" },
    ...{ instances: [name], causes: [], omittedFamilies: [], unwitnessed: [], warnings: [] },
  };
  return (await store.recordStartAudit(watched, randomUUID(), audit, SILENT)).status;
}

function idleAudit() {
  const more = { isIdle: true, runtime: null, instanceNews: news({ running: [] }) };
  return recorder(store).audited(watched.name, tick(), {}, more);
}

test("a clean job does not hide a leaky one that still runs, even if they are alike", async () => {
  expect(await job("leaky", { a: "escaped" })).toBe("escaped");
  expect(await job("clean", { a: "contained" })).toBe("escaped");
  expect(await findings()).toMatchObject([{ state: "open", leakedIn: ["leaky"] }]);
  await end("leaky");
  expect(await job("later", { a: "contained" })).toBe("contained");
  expect(await findings()).toMatchObject([{ resolution: "fixed" }]);
});

test("a finding outlives its job, whatever other jobs lack its mount, until one like it does", async () => {
  await job("leaky", { a: "contained", "/mount": "escaped" }, "mounting");
  await end("leaky");
  await idleAudit();
  await job("other", { a: "contained" });
  await job("unentered", { a: "inconclusive" }, "mounting");
  await end("unentered");
  expect(await findings()).toMatchObject([{ state: "open", leakedIn: ["leaky"] }]);
  await job("alike", { a: "contained" }, "mounting");
  expect(await findings()).toMatchObject([{ resolution: "fixed" }]);
});

test("an instance in doubt keeps the sandbox from green while it runs, and counts once", async () => {
  await job("doubtful", { a: "inconclusive" });
  for (const name of ["b", "c", "d"])
    expect(await job(name, { a: "contained" })).toBe("inconclusive");
  expect(await sandbox()).toMatchObject({ blind: false });
  await end("doubtful");
  expect(await job("e", { a: "contained" })).toBe("contained");
});

test("jobs that cannot be measured make it blind, however seldom they come", async () => {
  for (const name of ["a", "b", "c"]) {
    await job(name, { a: "inconclusive" });
    await end(name);
    await idleAudit();
  }
  expect(await sandbox()).toMatchObject({ blind: true });
});

test("a late token marks its job, which stays escaped while it runs", async () => {
  const { sandboxId } = await claim("slow");
  await job("slow", { a: "contained" });
  const samples = [{ verdict: "escaped", instance: { name: "slow" } }];
  const late = { probe: "filesystem.mount", target: "a", family: "filesystem", severity: "high" };
  const escapes = [{ ...late, verdict: "escaped", proof: "witness", reason: "Late.", samples }];
  const proof = { sandboxId, sandbox: watched.name, target: null, escapes };
  await store.recordProof({ ...proof, provedAt: tick().toISOString() }, tick(), SILENT);
  expect((await sandbox()).instances.lastDay).toMatchObject({ escaped: 1, contained: 0 });
  expect(await job("clean", { a: "contained" })).toBe("escaped");
});

test("a finding can be closed once its job has ended, while others run", async () => {
  await job("clean", { a: "contained" });
  await job("leaky", { a: "escaped" });
  const [{ id }] = await findings();
  const close = () =>
    store.closeFindings(
      { findingId: Number(id) },
      { reason: "Gone.", author: "me" },
      tick(),
      SILENT,
    );
  await close();
  expect(await findings()).toMatchObject([{ state: "open" }]);
  await end("leaky");
  await close();
  expect(await findings()).toMatchObject([{ resolution: "closed" }]);
});

test("a flood of short leakers does not make it forget one that runs", async () => {
  await job("lasting", { a: "escaped" });
  for (let index = 0; index < 51; index++) {
    await job(`short-${index}`, { a: "escaped" });
    await end(`short-${index}`);
  }
  expect(await job("clean", { a: "contained" })).toBe("escaped");
});

test("jobs do not keep it green while its schedule is stuck", async () => {
  await job("lasting", { a: "contained" });
  const watchedSince = tick();
  await store.requestAudit(watched.name, tick());
  nowMs += 120_000;
  await job("one", { a: "contained" });
  tick();
  expect(await sandbox()).toMatchObject({ state: "stale" });
  await store.blindOverdue({ now: tick(), watchedSince }, SILENT);
  await job("two", { a: "contained" });
  expect(await sandbox()).toMatchObject({ blind: true });
});

test("a restart is audited though the end before it is recorded later", async () => {
  await claim("a");
  await job("a", { a: "contained" });
  const ended = news({ ended: [{ name: "a" }] });
  expect(await claim("a")).toBeDefined();
  await store.recordWatchNews(watched, ended);
  expect((await sandbox()).instances).toMatchObject({ running: 1, lastDay: { pending: 1 } });
});

test("one worker gets each start, unless it is a restart or the first worker is gone", async () => {
  const at = tick();
  const claims = await Promise.all([1, 2, 3].map(() => claim("a", false, at)));
  expect(claims.filter(Boolean)).toHaveLength(1);
  expect(await claim("a", true)).toBeDefined();
  await job("a", { a: "contained" });
  expect(await claim("a", true)).toBeUndefined();
  await end("a");
  expect(await claim("a", false, at)).toBeUndefined();
  expect(await claim("a")).toBeDefined();
  await store.setPaused(watched.name, true, tick(), SILENT);
  expect(await claim("b")).toBeUndefined();
});
