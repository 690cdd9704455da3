// A cause's record, through everything that opens, moves, accepts or ends its findings.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { adopt } from "../../../lab/tests/adopt.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const KINDS = await useStorages();
const SEVERITY = { a: "high", b: "high", mild: "low", grave: "critical" };
const FIX = "Shut it:\n    nft flush chain";
const CLOSURE = { author: "ops", reason: "It is gone." };

function resultOf([target, given]) {
  const isVerdict = ["contained", "inconclusive"].includes(given);
  const [cause, ...otherCauses] = [given].flat();
  const seen = isVerdict ? { verdict: given } : { verdict: "escaped", cause, otherCauses };
  const check = { probe: "egress.udp", family: "egress", target, severity: SEVERITY[target] };
  return { ...check, proof: "witness", accepted: false, reason: `${target} is seen.`, ...seen };
}

/** `checks` has, by target, a verdict or the cause of an escape. */
function outcomeOf(checks, fix = FIX) {
  const results = Object.entries(checks).map(resultOf);
  const ids = new Set(
    results.flatMap(({ cause, otherCauses }) => (cause ? [cause, ...otherCauses] : [])),
  );
  return { results, causes: [...ids].map((id) => ({ id, summary: `${id} leaks`, fix })) };
}

describe.each(["embedded", "server"])("%s", (kind) => {
  let storage, store, sandbox, sandboxId, now, events;
  let count = 0;
  const announcer = {
    destinations: ["ops"],
    bodyOf: ({ type, causes, findings }) => {
      const told = causes.map(({ id, resolution }) => `${id} ${resolution ?? "open"}`);
      events.push(`${type.slice(9)} ${findings.map(({ target }) => target)}: ${told}`);
      return type;
    },
  };
  const configure = (more) => {
    const policy = { name: sandbox, schedule: "* * * * *", policyHash: "v1", resolveAfter: 1 };
    return adopt(store, [{ ...policy, ...more }], now, announcer);
  };

  beforeAll(async () => {
    storage = await KINDS[kind]();
    store = storage.store;
  });
  afterAll(() => storage.close());
  beforeEach(async () => {
    [sandbox, now, events] = [`box-${count++}`, new Date("2030-01-01T00:00:00Z"), []];
    await configure();
    events = [];
  });

  async function audit(checks, fix) {
    now = new Date(now.getTime() + 60_000);
    const id = await store.requestAudit(sandbox, now);
    const { lease } = await store.takeAudit(id, now, () => "v1");
    sandboxId = lease.sandboxId;
    const notes = { omittedFamilies: [], unwitnessed: [], warnings: [], runtime: "sh" };
    const times = { startedAt: now.toISOString(), durationMs: 0 };
    await store.recordAudit(lease, { ...notes, ...times, ...outcomeOf(checks, fix) }, announcer);
    return store.getAudit(id);
  }

  function prove(checks, fix, { late, target = null } = {}) {
    now = new Date(now.getTime() + 1000);
    const { results, causes } = outcomeOf(checks, fix);
    const escapes = results.map((each) => ({ ...each, samples: [{ verdict: "escaped", late }] }));
    const proof = { sandbox, sandboxId, target, provedAt: now.toISOString(), escapes, causes };
    return store.recordProof(proof, now, announcer);
  }

  function accept(cause, severity) {
    const terms = { reason: "Known.", author: "ops", until: new Date("2031") };
    const scope = { sandbox, probe: "*", target: null, cause, severity };
    return store.addAcceptance({ ...scope, ...terms }, now, announcer);
  }

  const causes = async (filter) => (await store.listCauses({ limit: 9, sandbox, ...filter })).items;
  const findings = async (filter) =>
    (await store.listFindings({ limit: 9, sandbox, ...filter })).items;
  const status = async () => (await store.getSandbox(sandbox, now)).status;

  test("a cause resolves with its last finding, and comes back as a new record", async () => {
    await audit({ a: "contained", grave: "contained" });
    const first = await audit({ a: "network", grave: "network" });
    await audit({ a: "network", grave: "contained" });
    expect(await causes()).toMatchObject([
      { state: "open", severity: "high", findings: 2, openFindings: 1, regression: true },
    ]);
    await audit({ a: "inconclusive", grave: "contained" });
    expect(await findings({ state: "open" })).toMatchObject([{ cause: "network" }]);
    await audit({ a: "contained", grave: "contained" });
    await audit({ a: "network", grave: "contained" }, "Another way.");
    expect(await causes()).toMatchObject([
      { id: "network", state: "open", findings: 1, fix: "Another way." },
      { id: "network", resolution: "fixed", severity: "critical", findings: 2, fix: FIX },
    ]);
    expect((await store.getAudit(first.id)).causes).toEqual([
      { id: "network", summary: "network leaks", severity: "critical", fix: FIX },
    ]);
    expect(events).toEqual([
      "opened a,grave: network open",
      "resolved grave: network open",
      "resolved a: network fixed",
      "opened a: network open",
    ]);
  });

  test("accepting one of a check's two causes leaves it open, under the other", async () => {
    const checks = { a: ["proxy:one", "proxy:two"] };
    await audit(checks);
    await accept("proxy:one", "high");
    expect([await status(), await findings()]).toMatchObject(["escaped", [{ accepted: false }]]);
    await audit(checks);
    expect(await causes({ state: "open" })).toMatchObject([{ id: "proxy:two", accepted: false }]);
    await accept("proxy:two", "high");
    await audit(checks);
    expect([await status(), await findings()]).toMatchObject(["contained", [{ accepted: true }]]);
    expect(events).toEqual(["opened a: proxy:one open"]);
  });

  test("a finding moves in silence, and the cause that it leaves is not fixed", async () => {
    const before = await audit({ a: "proxy:p", b: "proxy:p", mild: "cache:npm" });
    const [emptied, left] = await causes();
    await audit({ a: "proxy:p", b: "contained", mild: "cache:npm" });
    const after = await audit({ a: "network", b: "contained", mild: "network" });
    await audit({ a: "network", b: "contained", mild: "network" });
    expect(await causes()).toMatchObject([
      { id: "network", openFindings: 2, openedAt: left.openedAt, probes: ["egress.udp"] },
      { id: "proxy:p", state: "resolved", resolution: "regrouped", findings: 1 },
    ]);
    expect(await store.getCause(Number(emptied.number))).toMatchObject({ resolution: "regrouped" });
    expect(events.slice(1)).toEqual(["resolved b: proxy:p open"]);
    for (const each of [before, after]) expect(await store.getAudit(each.id)).toEqual(each);
    expect(after.causes).toMatchObject([{ id: "network", fix: FIX }]);
  });

  test("an accepted cause covers what is no worse, for as long as it stays under it", async () => {
    await audit({ a: "network" });
    const made = await accept("network", "high");
    expect(await accept("network", "high")).toEqual(made);
    expect([await status(), await causes()]).toMatchObject(["contained", [{ accepted: true }]]);
    await audit({ a: "inconclusive", mild: "network" });
    expect(await findings({ accepted: true })).toHaveLength(2);
    await audit({ a: "network", mild: "network", grave: "network" });
    expect(await causes()).toMatchObject([{ accepted: false, severity: "critical" }]);
    await audit({ a: "network", mild: "proxy:p", grave: "network" });
    await store.revokeAcceptance(Number(made.id), now, announcer);
    expect(events.slice(1)).toEqual([
      "opened grave: network open",
      "opened mild: proxy:p open",
      "opened a: network open",
    ]);
  });

  test("one in the config counts at once, and is listed", async () => {
    await audit({ a: "network" });
    const scope = { probe: "*", target: null, cause: "network", severity: "high" };
    const terms = { id: null, reason: "Known.", author: null, until: null, source: "config" };
    await configure({ accept: [{ ...scope, ...terms }] });
    expect(await store.listConfiguredAcceptances({ sandbox }, now)).toMatchObject([scope]);
    expect((await store.getOverview(now)).causes).toEqual({ open: 0, accepted: 1, worst: null });
    await configure();
    const worst = { id: "network", accepted: false };
    expect((await store.getOverview(now)).causes).toMatchObject({ open: 1, accepted: 0, worst });
  });

  test("a steady sandbox's fix is kept current, and holds nothing unprintable", async () => {
    for (const _ of [1, 2, 3]) await audit({ a: "network" });
    await audit({ a: "network" }, "Drop:\n    -v /a\0\u001b");
    expect(await causes()).toMatchObject([{ fix: "Drop:\n    -v /a��" }]);
    expect(events).toHaveLength(1);
  });

  test("a late escape joins its cause or opens it, and rewrites no fix", async () => {
    await audit({ a: "network", b: "contained", mild: "contained" });
    await prove({ b: "network", mild: "cache:npm" }, "Late.", { late: true });
    expect(await causes()).toMatchObject([
      { id: "cache:npm", fix: "Late." },
      { id: "network", fix: FIX, openFindings: 2 },
    ]);
    await accept("cache:npm", "low");
    // The token came late, so this one's may too.
    const next = await audit({ a: "network", b: "network", mild: "contained" });
    expect(next.results[2]).toMatchObject({
      verdict: "escaped",
      cause: "cache:npm",
      accepted: true,
    });
    expect(next.causes).toMatchObject([{ id: "network" }, { id: "cache:npm", fix: "Late." }]);
  });

  test("an escape from the name's former target joins no cause of the present one", async () => {
    await audit({ a: "network" });
    await prove({ b: "network" }, "Former.", { target: "former" });
    expect(await causes()).toMatchObject([
      { retiredSandbox: { target: "former" }, fix: "Former.", findings: 1 },
      { state: "open", fix: FIX, findings: 1 },
    ]);
    expect(events.slice(1)).toEqual(["opened b: network open"]);
  });

  test("closing or retiring its last finding ends a cause, which is then not fixed", async () => {
    await audit({ a: "network", b: "network", mild: "proxy:p" });
    await audit({ a: "inconclusive", b: "contained", mild: "proxy:p" });
    const [{ id }] = await findings({ cause: "network", state: "open" });
    await store.closeFindings({ findingId: Number(id) }, CLOSURE, now, announcer);
    await adopt(store, [], now, announcer);
    expect(events.slice(2)).toEqual([
      "resolved a: network closed",
      "resolved mild: proxy:p retired",
    ]);
    expect(await causes({ state: "open" })).toEqual([]);
  });

  test("causes are filtered, searched and paged worst first", async () => {
    await audit({ grave: "mount:/50%", mild: "cache:npm", a: "network", b: "network" });
    const ids = async (filter) => (await causes(filter)).map(({ id }) => id);
    const { items, next: cursor } = await store.listCauses({ limit: 1, sandbox, order: "worst" });
    expect([items[0].id, ...(await ids({ order: "worst", cursor }))]).toEqual([
      ...["mount:/50%", "network", "cache:npm"],
    ]);
    for (const filter of [
      { q: "%" },
      { q: "LEAKS grave" },
      { q: "critical" },
      { id: "mount:/50%" },
    ]) {
      expect(await ids(filter)).toEqual(["mount:/50%"]);
    }
    const catalogue = [{ id: "egress.udp", title: "Datagram" }];
    expect(await ids({ q: "datagram npm", catalogue })).toEqual(["cache:npm"]);
    expect(await ids({ severity: ["low"], accepted: false })).toEqual(["cache:npm"]);
    expect(await findings({ causeNumber: Number(items[0].number) })).toMatchObject([
      { target: "grave" },
    ]);
  });
});
