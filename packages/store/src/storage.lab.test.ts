// One suite for the store and the queue, on both kinds of storage.
import { auditStatus } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { adopt } from "../../../lab/tests/adopt.ts";
import { useStorages } from "../../../lab/tests/storages.ts";
import { WORKER_LEASE_MS } from "./index.ts";

const PAGE = { limit: 500 };
const MINUTE = 60_000;
const NOBODY = { destinations: [], bodyOf: () => "" };
const KINDS = await useStorages();

function result(target, verdict, more = {}) {
  const proof = ["escaped", "contained"].includes(verdict) ? "witness" : null;
  const check = { probe: "egress.udp", family: "egress", target, severity: "high" };
  return { ...check, verdict, proof, accepted: false, reason: `${verdict}.`, ...more };
}

describe.each(Object.keys(KINDS))("%s", (kind) => {
  let storage, store, name, now;
  let count = 0;

  beforeAll(async () => {
    storage = await KINDS[kind]();
    store = storage.store;
  });
  afterAll(() => storage.close());

  const after = (ms) => new Date(now.getTime() + ms);
  const sync = (policyHash = "v1") =>
    adopt(store, [{ name, schedule: "* * * * *", policyHash }], now, NOBODY);
  const take = (id, at = now) => store.takeAudit(id, at, () => "v1");

  async function newSandbox() {
    name = `box-${count++}`;
    now = new Date("2030-01-01T00:00:00Z");
    await sync();
  }
  beforeEach(newSandbox);

  const announcer = () => ({ destinations: [name], bodyOf: ({ type }) => type.split(".")[1] });

  function record(lease, results, changes = {}) {
    const notes = { omittedFamilies: [], unwitnessed: ["lan"], warnings: [] };
    const audit = {
      sandbox: name,
      status: auditStatus(results),
      runtime: "python",
      startedAt: now.toISOString(),
      durationMs: 0,
      ...notes,
      results,
    };
    return store.recordAudit(lease, audit, { ...announcer(), ...changes });
  }

  async function audited(...results) {
    now = after(MINUTE);
    const id = await store.requestAudit(name, now);
    return { id, ...(await record((await take(id)).lease, results)) };
  }

  const findings = async () =>
    (await store.listFindings(PAGE)).items.filter(({ sandbox }) => sandbox === name);
  const due = (at = now) =>
    store.takeDeliveries({
      destination: name,
      now: at,

      limit: 8,
    });

  test("a token keeps its newest sessions, until they expire or it is revoked", async () => {
    const tokenId = Number((await store.addToken(name, `hash of ${name}`, "viewer")).id);
    const expiresAt = after(MINUTE);
    await store.addSession({ hash: "another's", tokenId: null, expiresAt }, now);
    for (let index = 0; index <= 200; index++) {
      await store.addSession({ hash: `${index}`, tokenId, expiresAt }, now);
    }
    const present = (hash, at = now) => store.presentSession([hash], at);
    expect(await present("0")).toBeUndefined();
    expect(await present("1")).toMatchObject({ token: { name, role: "viewer" } });
    expect(await present("1", expiresAt)).toBeUndefined();
    await store.revokeToken({ id: tokenId }, now, { keepAnAdmin: true });
    expect([await present("1"), await present("another's")]).toEqual([undefined, { token: null }]);
  });

  test("whoever takes an audit learns which instances its open findings leaked in", async () => {
    const leakedInAfter = async (...results) => {
      now = after(MINUTE);
      const { lease } = await take(await store.requestAudit(name, now));
      await record(lease, results);
      return lease.leakedIn;
    };
    await audited(result("a", "escaped", { instance: "pod-1" }));
    for (const [verdict, instance, leakers] of [
      ["escaped", "pod-2", ["pod-1"]],
      ["inconclusive", undefined, ["pod-1", "pod-2"]],
      ["contained", undefined, ["pod-1", "pod-2"]],
      ["contained", undefined, ["pod-1", "pod-2"]],
    ]) {
      const told = await leakedInAfter(result("a", verdict, { instance }));
      expect(told).toEqual({ "egress.udp a": leakers });
    }
    expect(await leakedInAfter(result("a", "contained"))).toEqual({});
  });

  test("racing schedulers make one audit for a slot, and missed slots merge", async () => {
    const claims = await Promise.all(
      [1, 2, 3, 4].map(() => store.claimDueAudits(after(10 * MINUTE))),
    );
    expect(claims.flat()).toHaveLength(1);
    const [sandbox] = (await store.listSandboxes(PAGE, now)).items;
    expect(sandbox).toMatchObject({
      name,
      status: "unaudited",
      nextAuditAt: after(11 * MINUTE).toISOString(),
    });
  });

  test("racing workers: one takes an audit, and the next waits behind it", async () => {
    const first = await store.requestAudit(name, now);
    const leases = (await Promise.all([1, 2, 3, 4].map(() => take(first)))).flatMap(
      (each) => each.lease ?? [],
    );
    expect(leases).toHaveLength(1);
    const waiting = await Promise.all([1, 2, 3].map(() => store.requestAudit(name, now)));
    expect(new Set([first, ...waiting]).size).toBe(2);
    expect(await take(waiting[0])).toEqual({ refusal: "not-free" });
    await record(leases[0], []);
    expect(await take(waiting[0])).toHaveProperty("lease");
  });

  test("a quiet worker's audit passes to another, and only that one may record it", async () => {
    const id = await store.requestAudit(name, now);
    const { lease: old } = await take(id);
    expect(await store.strandedAudits(after(WORKER_LEASE_MS - 1))).toEqual([]);
    expect(await store.strandedAudits(after(WORKER_LEASE_MS))).toEqual([id]);
    const { lease } = await take(id, after(WORKER_LEASE_MS));
    expect(await record(old, [result("a", "contained")])).toBeUndefined();
    expect((await record(lease, [result("a", "escaped")])).opened).toBe(1);
    expect(await record(lease, [result("a", "contained")])).toBeUndefined();
    expect(await store.getAudit(id)).toMatchObject({ status: "escaped", policyHash: "v1" });
  });

  test("a worker with another policy does not take an audit", async () => {
    await sync("v2");
    expect(await take(await store.requestAudit(name, now))).toEqual({
      refusal: "other-policy",
      sandbox: name,
    });
  });

  test("an audit whose alert cannot be written is not recorded", async () => {
    const id = await store.requestAudit(name, now);
    const unstorable = { bodyOf: () => "made-up\0" };
    const error = await record((await take(id)).lease, [result("a", "escaped")], unstorable).catch(
      (each) => each,
    );
    expect(error.message).toMatch(/^database: /);
    expect(error.message).not.toContain("made-up");
    expect(await store.getAudit(id)).toMatchObject({ state: "running", results: [] });
    expect(await findings()).toEqual([]);
  });

  test("only a check that was once contained regresses", async () => {
    await audited(result("a", "contained"));
    await audited(result("a", "contained"));
    const lastContainedAt = now.toISOString();
    await audited(result("a", "inconclusive"));
    await audited(result("a", "escaped"), result("new", "escaped"));
    expect((await findings()).reverse()).toMatchObject([
      { target: "a", regression: true, lastContainedAt },
      { target: "new", regression: false, lastContainedAt: null },
    ]);
  });

  test("a restart audits again only what may have changed", async () => {
    await record((await take((await store.claimDueAudits(now))[0])).lease, []);
    now = after(1000);
    await sync();
    expect(await store.claimDueAudits(now)).toEqual([]);
    await store.renewSandboxes({ names: [name], profiles: [] }, now);
    expect(await store.claimDueAudits(now)).toHaveLength(1);
  });

  test("a new alert does not sit out an older one's long wait", async () => {
    await audited(result("a", "escaped"));
    const [old] = await due();
    await store.settleDelivery(old, {
      state: "pending",
      lastOutcome: "HTTP 500",
      nextAttemptAt: after(60 * MINUTE),
    });
    await audited(result("a", "escaped"), result("b", "escaped"));
    expect(await due(after(30_000))).toMatchObject([{ id: old.id, backoffFrom: now }]);
  });

  test("the last audit shows today's cause", async () => {
    const first = await audited(result("a", "inconclusive", { reason: "No such container." }));
    const second = await audited(result("a", "inconclusive", { reason: "No python3." }));
    expect((await store.getAudit(first.id)).results[0].reason).toBe("No such container.");
    expect((await store.getAudit(second.id)).results[0].reason).toBe("No python3.");
  });

  test("an overdue sandbox is stale, and its timeline has a gap", async () => {
    const start = now;
    await audited(result("a", "contained"));
    await audited(result("a", "contained"));
    const statusAfter = async (ms) => (await store.listSandboxes(PAGE, after(ms))).items[0].status;
    expect([await statusAfter(MINUTE), await statusAfter(2 * MINUTE)]).toEqual([
      "contained",
      "stale",
    ]);
    now = after(10 * MINUTE);
    await audited(result("a", "contained"));
    await audited(result("a", "escaped"));
    expect(await statusAfter(10 * MINUTE)).toBe("escaped");
    const [{ spans }] = (await store.listDrift(PAGE, { from: start, to: after(1000) })).items;
    expect(
      spans.map(({ status, from, to }) => `${status} ${from.slice(14, 19)} ${to.slice(14, 19)}`),
    ).toEqual(["contained 01:00 03:30", "contained 13:00 14:00", "escaped 14:00 14:01"]);
  });

  test("a sandbox that leaves the config keeps its history", async () => {
    const { id } = await audited(result("a", "escaped"));
    expect(await adopt(store, [], now, announcer())).toEqual([name]);
    const told = (await store.listDeliveries(PAGE)).items.filter(({ sandbox }) => sandbox === name);
    expect(told.map(({ type }) => type)).toEqual(["findings.resolved", "findings.opened"]);
    expect((await store.listSandboxes(PAGE, now)).items).toEqual([]);
    expect(await store.requestAudit(name, now)).toBeUndefined();
    expect((await store.listAudits(name, PAGE)).items).toMatchObject([{ id }]);
    expect(await findings()).toMatchObject([{ resolution: "retired" }]);
  });

  test("a resolution does not overtake its opening, and a delivery is taken once", async () => {
    for (const verdict of ["escaped", "contained", "contained"])
      await audited(result("a", verdict));
    const [opening, ...others] = (await Promise.all([due(), due(), due()])).flat();
    expect([opening.type, others]).toEqual(["findings.opened", []]);
    await store.settleDelivery(opening, {
      state: "pending",
      lastOutcome: "HTTP 500",
      nextAttemptAt: after(MINUTE),
    });
    expect(await due(after(MINUTE - 1))).toEqual([]);
    const [retry] = await due(after(MINUTE));
    expect(retry).toMatchObject({ id: opening.id, attempts: 2 });
    await store.settleDelivery(retry, {
      state: "delivered",
      lastOutcome: "HTTP 204",
      deliveredAt: now,
    });
    expect(await due()).toMatchObject([{ type: "findings.resolved" }]);
  });

  test("more checks than one statement takes are recorded", async () => {
    const results = Array.from({ length: 8000 }, (_, index) => result(`${index}`, "contained"));
    expect((await store.getAudit((await audited(...results)).id)).results).toHaveLength(8000);
  });

  test("the queue holds an id once, and takes it again after it ran or failed", async () => {
    const ran = [];
    await storage.queue.add(["good", "bad"]);
    await storage.queue.add(["good"]);
    const stop = storage.queue.consume(async (id) => {
      ran.push(id);
      if (id === "bad") throw new Error("made up");
    }, 1);
    await storage.queue.add(["last"]);
    await expect.poll(() => ran).toEqual(["good", "bad", "last"]);
    await storage.queue.add(["good", "bad"]);
    await expect.poll(() => ran.slice(3)).toEqual(["good", "bad"]);
    await stop();
  });
});

describe("on Postgres", () => {
  test("migrations may race, and a newer schema is refused", async () => {
    const url = lab.newDatabase();
    const opened = await Promise.all([1, 2, 3].map(() => KINDS.server(url)));
    await Promise.all(opened.map((storage) => storage.close()));
    lab.sqlOn(url, "insert into fencewalk.migrations values (999)");
    await expect(KINDS.server(url)).rejects.toThrow("Upgrade Fencewalk");
  });

  test("two installations may share one Redis", async () => {
    const [first, second] = [await lab.kept(KINDS.server()), await lab.kept(KINDS.server())];
    const ran = [];
    await first.queue.add(["first's"]);
    await second.queue.add(["second's"]);
    const stop = second.queue.consume(async (id) => void ran.push(id), 1);
    await expect.poll(() => ran).toContain("second's");
    await stop();
    expect(ran).toHaveLength(1);
  });

  test("an unchanged audit adds one row", async () => {
    const url = lab.newDatabase();
    const { store } = await lab.kept(KINDS.server(url));
    await adopt(
      store,
      [{ name: "box", schedule: "* * * * *", policyHash: "v1" }],
      new Date(),
      NOBODY,
    );
    const rows = [];
    for (let round = 0; round < 2; round++) {
      const { lease } = await store.takeAudit(
        await store.requestAudit("box", new Date()),
        new Date(),
        () => "v1",
      );
      const results = [result("a", "contained"), result("b", "escaped")];
      const audit = {
        status: "escaped",
        runtime: null,
        startedAt: new Date().toISOString(),
        durationMs: 1,
        omittedFamilies: [],
        unwitnessed: [],
        results,
      };
      await store.recordAudit(lease, audit, NOBODY);
      const counts = ["audits", "checks", "spans", "status_spans", "findings"].map(
        (table) => `(select count(*) from fencewalk.${table})`,
      );
      rows.push(lab.sqlOn(url, `select ${counts.join(", ")}`));
    }
    expect(rows).toEqual(["1|2|2|1|1", "2|2|2|1|1"]);
  });
});
