// What a registered sandbox leaves behind: its findings, its place in the drift, and its rows.
import * as lab from "@fencewalk/lab/testing";
import { afterAll, beforeEach, expect, test } from "vitest";
import { adopt } from "../../../lab/tests/adopt.ts";
import { MINUTE, Player } from "../../../lab/tests/histories.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const KINDS = await useStorages();
const url = lab.newDatabase();
const storage = await KINDS.server(url);
afterAll(() => storage.close());
const { store } = storage;
const POLICY = { schedule: "* * * * *", policyHash: "v1" };
const PROFILES = ["p", "q"].map((name) => ({
  name,
  targets: ["*"],
  driver: "docker",
  policy: POLICY,
}));
const CLOSURE = { author: "ops", reason: "The job is over." };
const PAGE = { limit: 99 };
let player;
let events = [];
let count = 0;

beforeEach(async () => {
  player = new Player(store, `job-${count++}`);
  // Each test has a day of its own.
  player.now += count * 24 * 60 * MINUTE;
  player.announcer.bodyOf = ({ type, findings }) => {
    events.push(`${findings.map((each) => `${each.target} ${each.resolution ?? "open"}`)}`);
    return type;
  };
  await configure();
  await register();
  events = [];
});

const configure = (sandboxes = []) =>
  adopt(store, sandboxes, player.date, player.announcer, PROFILES);
const register = (target = "one", profile = "p") =>
  store.registerSandbox({ name: player.name, profile, target }, player.date);
const close = (which = { sandbox: player.name }) =>
  store.closeFindings(which, CLOSURE, player.date, player.announcer);
const view = () => store.getSandbox(player.name, player.date);
const findings = async () => (await store.listFindings({ ...PAGE, sandbox: player.name })).items;

async function audit(verdicts = {}, times = 1) {
  for (const [target, check] of Object.entries(player.checks))
    check.verdict = verdicts[target] ?? "contained";
  for (let done = 0; done < times; done++) await player.audit();
}

function retire() {
  player.now += 1000;
  return store.retireSandbox(player.name, player.date, player.announcer);
}

function prove() {
  player.now += 1000;
  const [{ lease, results }] = player.audits;
  const escapes = [{ ...results[0], verdict: "escaped", reason: "It got out." }];
  const { sandboxId, sandbox, origin } = lease;
  const proof = { sandboxId, sandbox, ...origin, provedAt: player.date.toISOString(), escapes };
  return store.recordProof(proof, player.date, player.announcer);
}

test("escaped and unconfirmed findings stay open, and an accepted one ends", async () => {
  await audit({ a: "escaped", b: "escaped", c: "escaped" });
  await player.do({ kind: "accept", value: ["c", 8] });
  await audit({ a: "escaped", c: "escaped" });
  expect((await retire()).sandbox).toMatchObject({ state: "escaped" });
  expect(events).toEqual(["a open,b open,c open", "c retired"]);
  expect(await store.getOverview(player.date)).toMatchObject({
    sandboxes: { total: 1, overdue: 0, oldestAuditAt: null, byStatus: { escaped: 1 } },
    causes: { open: 1 },
    findings: { open: 2 },
  });
  expect(await store.getProbeCoverage("egress.udp")).toMatchObject({ openFindings: 2 });
  const causeNumber = Number((await findings())[0].causeNumber);
  expect(await close({ causeNumber })).toMatchObject({ closed: 2, stillEscaping: 0 });
  expect(events.slice(2)).toEqual(["a closed,b closed"]);
  expect(await view()).toMatchObject({ state: "retired" });
  expect((await store.listSandboxes(PAGE, player.date)).items).toEqual([]);
});

test("an acceptance that has just run out ends no finding", async () => {
  await player.do({ kind: "accept", value: ["a", 2] });
  await audit({ a: "escaped" });
  player.now += 2 * MINUTE;
  await retire();
  expect(events).toEqual(["a open"]);
});

test.each([
  ["another target", () => register("two")],
  ["another profile", () => register("one", "q")],
  ["the config", () => configure([{ name: player.name, ...POLICY }])],
])(
  "audits of %s end no finding of a retired name, and their own escapes alert",
  async (_, comeBack) => {
    await audit({ a: "escaped", b: "escaped" });
    await retire();
    await comeBack();
    await audit({ b: "absent" }, 3);
    expect(await view()).toMatchObject({ status: "contained", state: "open" });
    await audit({ a: "escaped" });
    expect(events).toEqual(["a open,b open", "a open"]);
    const oldest = Number((await findings()).at(-1).id);
    expect(await store.getFindingEvidence(oldest)).toMatchObject({
      finding: { retiredSandbox: { profile: "p", target: "one" } },
      latest: null,
    });
    expect(await close()).toMatchObject({ closed: 2, stillEscaping: 1 });
  },
);

test("the same target takes its findings back, and must confirm a fix anew", async () => {
  await audit({ a: "escaped" });
  await audit();
  await retire();
  await register("two");
  await audit({ b: "escaped" });
  await retire();
  expect((await register()).sandbox).toMatchObject({ status: "unaudited", state: "open" });
  await audit();
  expect(events).toEqual(["a open", "b open"]);
  await audit({}, 2);
  expect(events).toEqual(["a open", "b open", "a fixed"]);
});

test("an escape that is proved after the retirement stays open, and its echoes reopen nothing", async () => {
  await audit();
  await retire();
  for (const _ of [1, 2]) await prove();
  expect(await view()).toMatchObject({ status: "escaped", state: "escaped" });
  await close();
  await prove();
  expect(events).toEqual(["a open", "a closed"]);
  // The next job of that name is no echo.
  await register();
  await retire();
  await prove();
  expect(events.slice(2)).toEqual(["a open"]);
});

test("what the name's next target has accepted hides no late escape of the former", async () => {
  await audit();
  await retire();
  await register("two");
  await audit();
  await player.do({ kind: "accept", value: ["a", 8] });
  await prove();
  expect(await findings()).toMatchObject([{ state: "open", accepted: false, regression: false }]);
});

test("the drift has a retired sandbox for its life, and then its open findings", async () => {
  const start = player.now;
  await audit({ a: "escaped" });
  await retire();
  player.now = start + 10 * MINUTE;
  await close();
  const period = (from, to, buckets) => ({
    from: new Date(start + from * MINUTE),
    to: new Date(start + to * MINUTE),
    buckets,
  });
  const minutes = (time) => Math.round((Date.parse(time) - start) / MINUTE);
  const told = ({ states }) =>
    states.map(({ state, from, to }) => `${state} ${minutes(from)}-${minutes(to)}`);
  const drift = async (...given) =>
    (await store.listDrift({ ...PAGE, q: player.name }, period(...given))).items.map(told);
  expect(await drift(0, 20)).toEqual([["escaped 1-1", "open 1-10"]]);
  expect(await drift(0, 20, 5)).toEqual([["escaped 1-1", "open 1-12"]]);
  expect(await drift(5, 7)).toEqual([["open 5-7"]]);
  expect([await drift(-9, 0), await drift(11, 20)]).toEqual([[], []]);
  const timeline = await store.getTimeline(player.name, period(5, 20));
  expect([timeline, ...timeline.checks].map(told)).toEqual([["open 5-10"], ["open 5-10"], [], []]);
});

test("a brief clean job shows from afar, since the time after it is no gap", async () => {
  const from = player.date;
  await audit();
  await retire();
  const period = { from, to: new Date(player.now + 600 * MINUTE), buckets: 2 };
  const { items } = await store.listDrift({ ...PAGE, q: player.name }, period);
  expect(items).toMatchObject([
    { states: [{ state: "contained", to: player.date.toISOString() }] },
  ]);
});

test("a watched selector's escape can be closed once the instance that leaked has ended", async () => {
  await retire();
  await configure([{ name: player.name, ...POLICY }]);
  player.checks.a.instance = "pod-1";
  await audit({ a: "escaped" });
  const { sandboxId } = player.audits[0].lease;
  lab.sqlOn(
    url,
    `update fencewalk.sandboxes set is_watched = true, next_audit_at = '2999-01-01' where id = ${sandboxId};
     insert into fencewalk.instances (sandbox_id, engine_id, name, seen_at, status)
     select ${sandboxId}, n, 'pod-' || n, now(), 'pending' from generate_series(1, 2) n`,
  );
  expect(await close()).toMatchObject({ closed: 0, stillEscaping: 1 });
  lab.sqlOn(url, "update fencewalk.instances set ended_at = now() where name = 'pod-1'");
  player.now += 1000;
  expect(await close()).toMatchObject({ closed: 1 });
  expect(await view()).toMatchObject({
    state: "inconclusive",
    nextAuditAt: player.date.toISOString(),
  });
});

async function prune() {
  player.now += MINUTE;
  for (let afterId = 0; afterId !== null; )
    afterId = (await store.pruneRetired(player.date, afterId)).next;
}

const keptFrom = (time) =>
  lab.sqlOn(url, `update fencewalk.installation set retention_from = '${time}'`);

test("retention deletes a retired sandbox whole, once its alerts are out and the upgrade is old enough", async () => {
  await player.do({ kind: "accept", value: ["b", 1] });
  await audit({ a: "inconclusive", b: "inconclusive", c: "inconclusive" }, 5);
  await retire();
  await store.pruneAudits(player.date, 0);
  const { auditsRecorded } = await store.getTotals(player.date);
  keptFrom("2000-01-01");
  await prune();
  expect(await view(), "with alerts pending").toBeDefined();
  lab.sqlOn(url, "update fencewalk.deliveries set state = 'delivered'");
  keptFrom("2999-01-01");
  await prune();
  expect(await view(), "just after the upgrade").toBeDefined();
  keptFrom("2000-01-01");
  await prune();
  expect(await view()).toBeUndefined();
  expect(await store.getTotals(player.date)).toMatchObject({ auditsRecorded });
  expect(await store.getSandbox("job-0", player.date), "which had findings").toBeDefined();

  await prove();
  expect(await view()).toMatchObject({
    state: "escaped",
    target: "one",
    retiredAt: expect.any(String),
  });
});

test("retention spares one that left the config", async () => {
  await retire();
  await configure([{ name: player.name, ...POLICY }]);
  await audit();
  await configure();
  await prune();
  expect(await view()).toMatchObject({ state: "retired" });
});

test("a registration or a proof that meets retention is never lost", async () => {
  keptFrom("2000-01-01");
  for (let round = 0; round < 8; round++) {
    Object.assign(player, { name: `racer-${round}`, audits: [] });
    await register();
    await audit();
    await retire();
    const pruning = prune();
    for (let lag = 0; lag < round * 2; lag++) await store.ping();
    await Promise.all([pruning, round % 2 ? prove() : register()]);
    expect(await view()).toMatchObject({ state: round % 2 ? "escaped" : "unaudited" });
  }
});
