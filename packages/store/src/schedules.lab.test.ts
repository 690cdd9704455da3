// Blindness, pauses and timetables, on both kinds of storage.
import { auditStatus } from "@fencewalk/core";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { adopt } from "../../../lab/tests/adopt.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const [BLIND, RESTORED] = ["sandbox.blind", "sandbox.restored"];
const KINDS = await useStorages();

describe.each(Object.keys(KINDS))("%s", (kind) => {
  let storage, store, name, now, start, announcer;
  let count = 0;

  beforeAll(async () => {
    storage = await KINDS[kind]();
    store = storage.store;
  });
  afterAll(() => storage.close());

  const after = (ms) => new Date(now.getTime() + ms);
  const pass = (ms) => {
    now = after(ms);
  };
  const policy = (more) => ({ name, schedule: "0 * * * *", policyHash: "v1", ...more });
  const sync = (policies = [policy()]) => adopt(store, policies, now, announcer);
  const take = async (id) => (await store.takeAudit(id, now, () => "v1")).lease;
  const view = async () => (await store.listSandboxes({ limit: 1 }, now)).items[0];
  const watch = (watchedSince = start) => store.blindOverdue({ now, watchedSince }, announcer);
  const events = async () =>
    (await store.listDeliveries({ limit: 500 })).items
      .filter(({ sandbox, type }) => sandbox === name && type.startsWith("sandbox."))
      .map(({ type }) => type)
      .reverse();

  beforeEach(async () => {
    name = `box-${count++}`;
    start = now = new Date(Date.UTC(2030, 0, count));
    announcer = { destinations: ["ops"], bodyOf: ({ type }) => type };
    await sync();
  });

  const worker = (pools) => ({
    ...{ id: "00000000-0000-4000-8000-000000000001", role: "worker", host: "lab", pid: 1 },
    ...{ version: "0", startedAt: now, seenAt: now, configHash: "c1", clockAheadS: 0 },
    ...{ reachesQueue: true, pools, concurrency: 1, witnesses: [] },
  });

  function record(lease, verdicts) {
    const check = { probe: "egress.udp", family: "egress", severity: "high", accepted: false };
    const results = verdicts.map((verdict, index) => {
      return { ...check, target: `${index}`, verdict, proof: null, reason: "Witness down." };
    });
    const notes = { omittedFamilies: [], unwitnessed: [], warnings: [], runtime: "sh" };
    const times = { startedAt: now.toISOString(), durationMs: 0 };
    const audit = { sandbox: name, status: auditStatus(results), results, ...notes, ...times };
    return store.recordAudit(lease, audit, announcer);
  }

  async function audited(...verdicts) {
    pass(SECOND);
    const [id = await store.requestAudit(name, now)] = await store.claimDueAudits(now);
    await record(await take(id), verdicts);
  }

  async function unmeasured(times) {
    for (let round = 0; round < times; round++) await audited("escaped", "inconclusive");
  }

  test("three audits in a row that cannot measure make it blind once, even beside an escape", async () => {
    await unmeasured(2);
    await audited("escaped", "contained");
    await unmeasured(2);
    expect(await events()).toEqual([]);
    await unmeasured(1);
    expect(await view()).toMatchObject({
      status: "escaped",
      blind: true,
      blindReason: expect.stringMatching(/^3 audits in a row.*Witness down/),
    });
    await unmeasured(2);
    await audited("escaped", "contained");
    await audited("escaped", "contained");
    expect(await events()).toEqual([BLIND, RESTORED]);
    expect(await view()).toMatchObject({ blind: false, blindReason: null });
  });

  test("racing schedulers tell once of a first audit that nobody takes", async () => {
    const [id] = await store.claimDueAudits(now);
    pass(MINUTE);
    expect(await watch()).toEqual([]);
    pass(SECOND);
    expect((await Promise.all([1, 2, 3, 4].map(() => watch()))).flat()).toHaveLength(1);
    expect(await view()).toMatchObject({ status: "unaudited", blind: true });
    await record(await take(id), ["inconclusive"]);
    expect(await events()).toEqual([BLIND]);
    await audited("contained");
    expect(await events()).toEqual([BLIND, RESTORED]);
  });

  test("an audit that is taken again and again makes it blind, with the cause, and not green", async () => {
    await audited("contained");
    const id = await store.requestAudit(name, now);
    for (let takes = 0; takes < 4; takes++) {
      expect(await watch()).toEqual([]);
      pass(16 * SECOND);
      await store.noteFailure(await take(id), "disk full");
    }
    expect(await watch()).toMatchObject([{ reason: expect.stringContaining("disk full") }]);
    expect(await view()).toMatchObject({ status: "stale", blind: true });
  });

  test("after downtime each sandbox catches up once, and none is blind while the line moves", async () => {
    await sync(Array.from({ length: 6 }, (_, index) => policy({ name: `${name}-${index}` })));
    const cutOff = await take((await store.claimDueAudits(now))[3]);
    pass(9 * HOUR);
    const restart = now;
    const ids = [...(await store.strandedAudits(now)), ...(await store.claimDueAudits(now))];
    // The audit that was cut off runs again first, and its sandbox's next waits behind it.
    expect(ids).toHaveLength(7);
    expect(ids[0]).toBe(cutOff.auditId);
    for (const id of ids.slice(0, 6)) {
      expect(await watch(restart)).toEqual([]);
      pass(50 * SECOND);
      await record(await take(id), ["contained"]);
    }
    expect(await store.claimDueAudits(now)).toEqual([]);
    pass(61 * SECOND);
    expect(await watch(restart)).toHaveLength(1);
  });

  test("removing a blind sandbox ends its incident, and it comes back with its history", async () => {
    await sync([policy({ blindAfter: 1 })]);
    await unmeasured(1);
    await sync([]);
    await sync([]);
    expect(await events()).toEqual([BLIND, RESTORED]);
    await sync();
    expect(await view()).toMatchObject({ blind: false, nextAuditAt: now.toISOString() });
    expect((await store.listAudits(name, { limit: 9 })).items).toHaveLength(1);
  });

  test("a config's first alert is told of a sandbox that is blind already", async () => {
    announcer.destinations = [];
    await unmeasured(3);
    announcer.destinations = ["ops"];
    for (const _ of [1, 2]) await store.catchUpAlerts(now, announcer);
    expect(await events()).toEqual([BLIND]);
  });

  test("a paused sandbox is not audited, goes stale but not blind, and is due when resumed", async () => {
    await audited("contained");
    await store.setPaused(name, true, now);
    pass(31 * SECOND);
    expect(await view()).toMatchObject({ paused: true, status: "stale", nextAuditAt: null });
    await sync([policy({ schedule: "* * * * *" })]);
    await store.renewSandboxes({ names: [name], profiles: [] }, now);
    await unmeasured(3);
    pass(2 * HOUR);
    expect([await store.claimDueAudits(now), await watch(), await events()]).toEqual([[], [], []]);
    await store.setPaused(name, false, now);
    const [id] = await store.claimDueAudits(now);
    expect(await store.getAudit(id)).toMatchObject({ state: "queued" });
    await store.setPaused(name, true, now);
    expect(await take(id)).toBeUndefined();
    expect(await store.setPaused("nobody", true, now)).toBeUndefined();
  });

  test("a pause spares a waiting audit that a request has merged into", async () => {
    const [id] = await store.claimDueAudits(now);
    expect(await store.requestAudit(name, now)).toBe(id);
    await store.setPaused(name, true, now);
    expect(await take(id)).toMatchObject({ auditId: id });
  });

  test.each([
    ["repeats the last", ["contained"]],
    ["has news", ["contained", "contained"]],
  ])("an audit that %s under a policy since replaced does not stay green", async (_, verdicts) => {
    await audited("contained");
    pass(SECOND);
    const lease = await take(await store.requestAudit(name, now));
    await sync([policy({ policyHash: "v2" })]);
    await record(lease, verdicts);
    expect(await view()).toMatchObject({ status: "contained", lastAuditId: lease.auditId });
    const staleAt = after(30 * SECOND).toISOString();
    pass(MINUTE);
    expect(await view()).toMatchObject({ status: "stale" });
    const { status } = await store.getTimeline(name, { from: start, to: now });
    expect(status.at(-1).to).toBe(staleAt);
  });

  test("a new schedule or zone moves the next audit and staleness, and asks for no audit", async () => {
    await audited("contained");
    await sync([policy({ schedule: "0 9 * * *", timezone: "Europe/Berlin" })]);
    const eight = new Date(start.getTime() + 8 * HOUR);
    pass(7 * HOUR);
    expect(await store.claimDueAudits(now)).toEqual([]);
    expect(await view()).toMatchObject({ status: "contained", nextAuditAt: eight.toISOString() });
    await sync([policy({ schedule: "*/5 * * * *" })]);
    pass(MINUTE);
    expect(await view()).toMatchObject({ status: "stale" });
    expect(await store.claimDueAudits(now)).toHaveLength(1);
  });

  test("health needs a worker, a scheduler and no overdue audit", async () => {
    expect(await store.findAilment(now)).toMatch(/no worker/);
    const ailmentAfter = async (ms) => {
      pass(ms);
      await store.noteProcess(worker(["default"]));
      return store.findAilment(now);
    };
    expect(await ailmentAfter(0)).toBeUndefined();
    expect(await ailmentAfter(61 * SECOND)).toMatch(/no scheduler/);
    const [id] = await store.claimDueAudits(now);
    expect(await ailmentAfter(61 * SECOND)).toMatch(/overdue/);
    await record(await take(id), ["inconclusive"]);
    expect(await ailmentAfter(0)).toBeUndefined();
    expect(await store.findAilment(after(16 * SECOND))).toMatch(/no worker/);
  });

  test("a fleet's audits are spread, the first ones too", async () => {
    const fleet = Array.from({ length: 300 }, (_, index) => `${name}-${index}`);
    await sync(fleet.map((each) => policy({ name: each, spreadMs: 5 * MINUTE })));
    expect((await store.claimDueAudits(now)).length).toBeLessThan(15);
    await store.claimDueAudits(after(90 * SECOND));
    const { items } = await store.listSandboxes({ limit: 500 }, now);
    const waits = items.map(({ nextAuditAt }) => (Date.parse(nextAuditAt) - now) % HOUR);
    expect(new Set(waits).size).toBeGreaterThan(150);
    expect(Math.max(...waits)).toBeLessThan(5 * MINUTE);
  });
});
