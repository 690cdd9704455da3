// Escapes that are recorded apart from their audits, and findings that only a person can end.
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { adopt } from "../../../lab/tests/adopt.ts";
import { MINUTE, Player } from "../../../lab/tests/histories.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const KINDS = await useStorages();
const DETAILS = { code: "token_heard", subject: { witness: "lan" }, route: { by: "network" } };
let storage, store, player, events;
let count = 0;

beforeAll(async () => {
  storage = await KINDS.server();
  store = storage.store;
});
afterAll(() => storage.close());
beforeEach(async () => {
  player = await new Player(store, `box-${count++}`).play([{ audits: 2 }]);
  events = [];
  player.announcer.bodyOf = ({ type, findings }) => {
    if (type.startsWith("findings."))
      events.push(`${findings.map((each) => each.resolution ?? "open")}`);
    return type;
  };
});

function proofOf(more = {}, sample = {}) {
  const [{ lease, results }] = player.audits;
  const samples = [{ verdict: "escaped", ...sample }];
  const escapes = [
    { ...results[0], verdict: "escaped", reason: "It got out.", ...DETAILS, samples },
  ];
  const { sandboxId, sandbox } = lease;
  return {
    sandboxId,
    sandbox,
    target: null,
    provedAt: player.date.toISOString(),
    escapes,
    ...more,
  };
}

function record(proof) {
  player.now += 1000;
  return store.recordProof(proof, player.date, player.announcer);
}

const findings = async () => (await store.listFindings({ limit: 9, sandbox: player.name })).items;
const status = async () => (await store.getSandbox(player.name, player.date)).status;

test("a proof opens a finding at once, in an audit of its own, and only once", async () => {
  const proof = proofOf();
  await player.audit();
  expect([await record(proof), await record(proof)]).toEqual([true, false]);
  const [finding] = await findings();
  expect(finding).toMatchObject({ state: "open", regression: true, reason: "It got out." });
  expect(await store.getAudit(finding.auditId)).toMatchObject({
    trigger: "late",
    startedAt: proof.provedAt,
    results: [{ target: "a", verdict: "escaped", ...DETAILS }],
  });
  expect(await status()).toBe("escaped");
  for (const _ of [1, 2]) await player.audit();
  expect(await record(proof)).toBe(false);
  expect([await status(), ...events]).toEqual(["contained", "open", "fixed"]);
  for (const { id } of player.audits) expect((await store.getAudit(id)).status).toBe("contained");
});

test("the proof of an audit that was recorded after all changes nothing", async () => {
  player.checks.a.verdict = "escaped";
  await player.audit();
  const { auditId, take } = player.audits.at(-1).lease;
  const proof = proofOf({ taken: { auditId, take } });
  player.checks.a.verdict = "contained";
  await player.audit();
  expect(await record(proof)).toBe(false);
  expect(await findings()).toMatchObject([{ containedStreak: 1 }]);
});

test("an escape in a gap of the timeline is drawn", async () => {
  player.now += 60 * MINUTE;
  await record(proofOf());
  const period = { from: new Date(player.now - MINUTE), to: new Date(player.now + 1000) };
  expect(JSON.stringify(await store.listDrift({ limit: 99 }, period))).toContain("escaped");
});

test.each([
  ["has left the config", {}],
  ["is now another target", { target: "former" }],
])("an escape from a sandbox that %s is told of once, and stays open", async (_, more) => {
  const proof = proofOf(more);
  if (!more.target) await adopt(store, [], player.date, player.announcer);
  expect([await record(proof), await record(proof)]).toEqual([false, false]);
  player.now += 1000;
  await record(proofOf(more));
  expect(events).toEqual(["open"]);
  expect(await findings()).toMatchObject([{ state: "open", reason: "It got out." }]);
});

test("an audit that was running when a late token came is not green", async () => {
  player.do = () => record(proofOf({}, { late: true }));
  await player.audit("meanwhile");
  await player.audit();
  const statuses = player.audits.slice(2).map(({ recorded }) => recorded.status);
  expect([...statuses, ...events]).toEqual(["escaped", "inconclusive", "open"]);
});

test("late tokens from several instances make one finding, which knows them all", async () => {
  const escapes = ["pod-1", "pod-2"].flatMap((name) => proofOf({}, { instance: { name } }).escapes);
  await record(proofOf({ escapes: escapes.map((each) => ({ ...each, target: "new" })) }));
  expect(await findings()).toMatchObject([{ leakedIn: ["pod-1", "pod-2"] }]);
});

test("a finding whose leaker is gone stays open until a person closes it", async () => {
  const closure = { author: "ops", reason: "The pod is gone." };
  await record(proofOf({}, { instance: { name: "pod-1", setup: "loose" } }));
  const [{ id }] = await findings();
  const close = () =>
    store.closeFindings({ findingId: Number(id) }, closure, player.date, player.announcer);
  expect(await close()).toMatchObject({ closed: 0, stillEscaping: 1 });
  const { outcome } = Player.prototype;
  const samples = [{ verdict: "contained", instance: { name: "pod-2", setup: "tight" } }];
  player.outcome = () => {
    const audit = outcome.call(player);
    return { ...audit, results: audit.results.map((each) => ({ ...each, samples })) };
  };
  for (const _ of [1, 2, 3]) await player.audit();
  expect(await findings()).toMatchObject([{ state: "open", leakedIn: ["pod-1"] }]);
  for (const closed of [1, 0]) expect(await close()).toMatchObject({ closed });
  expect(await findings()).toMatchObject([{ resolution: "closed", closure }]);
  expect(events).toEqual(["open", "closed"]);
});
