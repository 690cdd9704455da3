// What is read of watched selectors, and what retention leaves of them.
import { CURRENT_STATES } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, expect, test } from "vitest";
import { recorder } from "../../../../lab/tests/recorder.ts";
import { useStorages } from "../../../../lab/tests/storages.ts";

const KINDS = await useStorages();
const NOBODY = { destinations: [], bodyOf: () => "" };
const PAGE = { limit: 50 };
const at = (hour) => new Date(Date.parse("2030-01-01T00:00:00Z") + hour * 3_600_000);
const time = (hour) => (hour === null ? "null" : `'${at(hour).toISOString()}'::timestamptz`);

const url = lab.newDatabase();
const { store, close } = await KINDS.server(url);
afterAll(close);
const fleet = recorder(store);
const idOf = (name) => `(select id from fencewalk.sandboxes where name = '${name}')`;

const configure = (...names) =>
  fleet.configure(names, at(0), { schedule: "0 0 * * *", accept: ["known"] });

function findIdle(name, hour) {
  const instanceNews = { at: at(hour).toISOString(), running: [], audited: [], ended: [] };
  return fleet.audited(name, at(hour), {}, { isIdle: true, runtime: null, instanceNews });
}

test("views, filters and counts agree on sandboxes that have no instance", async () => {
  await configure("accepted", "closed", "ended", "leaked", "new", "silent", "unsure");
  const verdicts = {
    closed: "escaped",
    ended: "contained",
    leaked: "escaped",
    unsure: "inconclusive",
  };
  for (const [name, a] of Object.entries(verdicts)) await fleet.audited(name, at(1), { a });
  await fleet.audited("accepted", at(1), { known: "escaped" });
  lab.sqlOn(
    url,
    `update fencewalk.findings set resolved_at = ${time(2)}, resolution = 'closed'
     where check_id in (select id from fencewalk.checks where sandbox_id = ${idOf("closed")})`,
  );
  await findIdle("leaked", 5);
  for (const name of [...Object.keys(verdicts), "accepted", "new"]) await findIdle(name, 25);
  await findIdle("silent", 1);

  const now = at(30);
  const list = async (filter) => (await store.listSandboxes({ ...PAGE, ...filter }, now)).items;
  const all = await list({});
  expect(all.map(({ name, status, state }) => `${name}: ${status} ${state}`)).toEqual([
    "accepted: idle accepted",
    "closed: idle idle",
    "ended: idle idle",
    "leaked: escaped escaped",
    "new: idle idle",
    "silent: stale stale",
    "unsure: idle idle",
  ]);
  const { byStatus, byState, overdue, oldestAuditAt } = (await store.getOverview(now)).sandboxes;
  expect([overdue, oldestAuditAt]).toEqual([1, null]);
  for (const [status, count] of Object.entries(byStatus)) {
    const own = all.filter((each) => each.status === status);
    expect([await list({ status: [status] }), count]).toEqual([own, own.length]);
    expect(await list({ status: [status], family: "egress" })).toEqual(own);
  }
  for (const state of CURRENT_STATES) {
    const own = all.filter((each) => each.state === state);
    expect([await list({ state: [state] }), byState[state]]).toEqual([own, own.length]);
    const inCell = all.filter(({ familyStates }) => familyStates.host === state);
    expect(await list({ state: [state], family: "host" })).toEqual(inCell);
  }

  const risk = { sandbox: "leaked", probe: "egress.udp", target: null, reason: "", author: "ops" };
  await store.addAcceptance({ ...risk, until: at(99) }, at(26), NOBODY);
  const { status } = await store.getTimeline("leaked", { from: at(0), to: now });
  expect(status.at(-1).to, "an acceptance fills no gap").toBe(at(5).toISOString());
});

test("idle audits have no results, and neither they nor a selection keep audits from being pruned", async () => {
  await configure("jobs");
  const ids = [];
  for (let job = 1; job <= 6; job++) {
    const selection = { matched: job, audited: job, escaped: job };
    const known = { verdict: "escaped", reason: `Seen in job ${job}.` };
    const a = job <= 3 ? "contained" : "inconclusive";
    ids.push(await fleet.audited("jobs", at(2 * job), { a, known }, { selection }));
    await findIdle("jobs", 2 * job + 1);
  }
  await findIdle("jobs", 20);
  const listed = async () => (await store.listAudits("jobs", PAGE)).items;
  const [idle] = await listed();
  expect(idle).toMatchObject({ isIdle: true, hasAcceptedEscape: false });
  expect(await store.getAudit(idle.id)).toMatchObject({ ...idle, results: [], causes: [] });
  expect((await store.getAudit(ids[5])).results[1].reason).toBe("Seen in job 6.");

  // In stages, so that a batch ends on each kind of audit.
  for (const hour of [4.5, 5.5, 9.5, 30]) await store.pruneAudits(at(hour), 0);
  expect((await listed()).map(({ id }) => id)).toEqual([idle.id, ids[5], ids[3], ids[2], ids[0]]);
});

test("instances are counted, listed and pruned", async () => {
  await configure("evals", "other");
  const kept = await fleet.audited("evals", at(1), { a: "escaped" });
  const pruned = crypto.randomUUID();
  const rows = [
    ["old-leak", "escaped", 1, 2, kept],
    ["old", "contained", 2, 3, pruned],
    ["long", "contained", 3, null, kept],
    ["brief", "unmeasured", 40, 40],
    ["twin", "inconclusive", 40, 41, pruned],
    ["new", "pending", 47, null],
  ].map(([name, status, seen, ended, auditId]) => {
    const audit = auditId ? `'${auditId}'::uuid` : "null";
    return `(${idOf("evals")}, '${name}', '${name}', '${status}', ${time(seen)}, ${time(ended)}, ${audit})`;
  });
  lab.sqlOn(
    url,
    `insert into fencewalk.instances (sandbox_id, engine_id, name, status, seen_at, ended_at, audit_id)
     values ${rows.join()};
     insert into fencewalk.instances (sandbox_id, engine_id, name, status, seen_at, ended_at)
     select ${idOf("other")}, n, n, 'contained', ${time(1)}, ${time(2)} from generate_series(1, 2100) n;
     update fencewalk.sandboxes set is_watched = true`,
  );
  const lastDay = { escaped: 0, inconclusive: 1, unmeasured: 1, pending: 1, contained: 1 };
  expect((await store.getSandbox("evals", at(48))).instances).toEqual({ running: 2, lastDay });
  expect((await store.getTotals(at(24))).instances.lastDay.contained).toBe(2102);
  expect((await store.getOverview(at(48))).missedInstances).toEqual([
    { sandbox: "evals", unmeasured: 1, inconclusive: 1 },
  ]);

  const listed = async (status) => {
    const found = [];
    for (let cursor; cursor !== null; ) {
      const page = await store.listInstances("evals", { limit: 2, cursor, status });
      found.push(...page.items.map(({ name, auditId }) => (auditId ? `${name}*` : name)));
      cursor = page.next;
    }
    return found.join(" ");
  };
  expect(await listed()).toBe("new twin brief long* old old-leak*");
  expect(await listed(["escaped", "unmeasured"])).toBe("brief old-leak*");
  expect(await store.listInstances("nobody", PAGE)).toBeUndefined();

  // All that ended, but for the escaped one and each sandbox's newest.
  expect([await store.pruneInstances(at(24)), await store.pruneInstances(at(24))]).toEqual([
    2000, 100,
  ]);
  expect(await listed()).toBe("new twin brief long* old-leak*");
});
