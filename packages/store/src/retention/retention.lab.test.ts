import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { adopt } from "../../../../lab/tests/adopt.ts";
import { historyOf, MINUTE, Player, START } from "../../../../lab/tests/histories.ts";
import { useStorages } from "../../../../lab/tests/storages.ts";

const PAGE = { limit: 500 };
const NOBODY = { destinations: [], bodyOf: () => "" };
const KINDS = await useStorages();

async function pruneAll(store, before) {
  let pruned = 0;
  for (let afterId = 0; afterId !== null; ) {
    const batch = await store.pruneAudits(new Date(before), afterId);
    pruned += batch.pruned;
    afterId = batch.next;
  }
  return pruned;
}

async function readings({ store, date }) {
  const range = { from: new Date(START), to: date };
  return {
    sandboxes: await store.listSandboxes(PAGE, date),
    timeline: await store.getTimeline("agent", range),
    trend: await store.getTrend({ ...range, by: "family", buckets: 20 }),
    changes: await store.listChanges(PAGE),
    drift: await store.listDrift(PAGE, range),
    findings: await store.listFindings(PAGE),
    deliveries: await store.listDeliveries(PAGE),
  };
}

/** Worked out independently, from what was played and what the store then showed. */
function evidenceAmong(audits, views, { drift, findings, deliveries }) {
  const endOf = (audit) => new Date(Date.parse(audit.startedAt) + audit.durationMs).toISOString();
  const looks = views.map(({ status, policyHash, warnings, unwitnessed, results }, index) => {
    const verdicts = results.map((each) => [each.target, each.verdict, each.proof, each.accepted]);
    const { resolvers } = audits[index].facts[0].known;
    return JSON.stringify([status, policyHash, warnings, unwitnessed, verdicts, resolvers]);
  });
  const named = [...findings.items, ...deliveries.items].map(({ auditId }) => auditId);
  const contained = findings.items.map(({ lastContainedAt }) => lastContainedAt);
  const edges = [
    ...drift.items[0].spans.map(({ from }) => from),
    ...findings.items.flatMap(({ resolvedAt }) => resolvedAt ?? []),
  ];
  const isBreakBefore = (index) =>
    looks[index - 1] !== looks[index] ||
    edges.some((edge) => endOf(audits[index - 1]) < edge && edge <= endOf(audits[index]));
  return audits.filter(
    (audit, index) =>
      named.includes(audit.id) ||
      contained.includes(endOf(audit)) ||
      isBreakBefore(index) ||
      isBreakBefore(index + 1),
  );
}

test.each([3, 4])(
  "seed %i: pruning takes every unchanged audit, and nothing else",
  async (seed) => {
    const { store } = await lab.kept(KINDS.server());
    const player = await new Player(store).play(historyOf(seed));
    const { audits } = player;
    const readAudits = () => Promise.all(audits.map(({ id }) => store.getAudit(id)));
    const [views, before] = [await readAudits(), await readings(player)];
    const evidence = evidenceAmong(audits, views, before);
    expect(evidence.length).toBeLessThan(audits.length * 0.8);

    // In stages and by several schedulers, as time passes.
    for (let until = START; until < player.now + 8 * MINUTE; until += 7 * MINUTE) {
      await Promise.all([pruneAll(store, until), pruneAll(store, until)]);
      const kept = audits.filter(
        (audit) => evidence.includes(audit) || Date.parse(audit.startedAt) >= until,
      );
      const { items } = await store.listAudits("agent", PAGE);
      expect(items.map(({ id }) => id).reverse()).toEqual(kept.map(({ id }) => id));
    }
    expect(await readings(player)).toEqual(before);
    expect(await readAudits()).toEqual(
      views.map((view, index) => (evidence.includes(audits[index]) ? view : undefined)),
    );
  },
);

test("a pruned slot is not recorded again, though the clock is set back", async () => {
  const { store } = await lab.kept(KINDS.server());
  const player = await new Player(store).play([{ audits: 5 }]);
  expect(await pruneAll(store, player.now)).toBe(3);
  const { id, lease, ...audit } = player.audits[2];
  const slot = new Date(audit.startedAt);
  expect(await store.takeAudit(id, slot, () => "v1")).toEqual({ refusal: "not-free" });
  expect(await store.recordAudit(lease, audit, NOBODY)).toBeUndefined();
  await adopt(store, [{ name: "agent", schedule: "* * * * *", policyHash: "v2" }], slot, NOBODY);
  expect(await store.claimDueAudits(slot)).toEqual([]);

  const requested = await store.requestAudit("agent", slot);
  const taking = await store.takeAudit(requested, slot, () => "v2");
  expect(taking.lease.slot.getTime()).toBeGreaterThan(Date.parse(player.audits[3].startedAt));
});

test("a backlog of many sandboxes goes in bounded batches", async () => {
  const url = lab.newDatabase();
  const { store } = await lab.kept(KINDS.server(url));
  lab.sqlOn(
    url,
    `insert into fencewalk.sandboxes (name, schedule, policy_hash, next_audit_at, audit_count)
     select n, '* * * * *', 'v1', now(), case when n % 20 = 0 then 450 else 5 end
     from generate_series(1, 60) n;
     insert into fencewalk.audits (sandbox_id, sequence, slot, started_at, trigger, state)
     select id, n, to_timestamp(n), to_timestamp(n), 'schedule', 'done'
     from fencewalk.sandboxes, generate_series(1, audit_count) n`,
  );
  expect(await store.pruneAudits(new Date(), 0)).toEqual({ pruned: 24 * 3 + 199, next: 19 });
  await pruneAll(store, Date.now());
  expect(lab.sqlOn(url, "select count(*) from fencewalk.audits")).toBe("120");
});
