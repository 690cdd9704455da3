// What the migrations make of rows that the frozen releases happen not to hold.
import * as lab from "@fencewalk/lab/testing";
import { drizzle } from "drizzle-orm/postgres-js";
import { expect, test } from "vitest";
import { useStorages } from "../../../lab/tests/storages.ts";
import { migrate } from "./migrate.ts";

const KINDS = await useStorages();
const SCHEMA_OF_0_1_0 = 4;
const NOW = new Date("2030-01-01T00:00:00Z");

/** `fill` gets a connection to a database with the schema of 0.1.0. */
async function upgraded(fill) {
  const url = lab.newDatabase();
  const database = drizzle(url);
  await migrate(database, "migrations", SCHEMA_OF_0_1_0);
  await fill(database.$client).finally(() => database.$client.end());
  return (await lab.kept(KINDS.server(url))).store;
}

test("the gaps that 0.1.0 kept as phrases read the same, and add up", async () => {
  const phrases = {
    all: [
      "12 skipped checks (all of cache, host)",
      "left out: metadata, isolation",
      "no witness at lan, internet",
    ],
    none: [],
    one: ["1 skipped check"],
    some: ["left out: metadata", "no witness at internet"],
  };
  const store = await upgraded(async (sql) => {
    for (const [name, own] of Object.entries(phrases)) {
      await sql`insert into fencewalk.sandboxes (name, schedule, policy_hash, next_audit_at, not_covered)
        values (${name}, '* * * * *', 'v1', now(), ${JSON.stringify(own)}::text::jsonb)`;
    }
  });
  const { items } = await store.listSandboxes({ limit: 9 }, NOW);
  expect(Object.fromEntries(items.map((each) => [each.name, each.notCovered]))).toEqual(phrases);
  const { gaps } = await store.getOverview(NOW);
  expect(gaps.map(({ gap, examples }) => `${gap} in ${examples}`)).toEqual([
    "left out: metadata in all,some",
    "no witness at internet in all,some",
    "skipped checks in all,one",
    "all of cache skipped in all",
    "all of host skipped in all",
    "left out: isolation in all",
    "no witness at lan in all",
  ]);
});

test("a finding without a cause, a family or a search text gets them", async () => {
  const store = await upgraded((sql) =>
    sql.unsafe(`set search_path = fencewalk;
      insert into sandboxes (name, schedule, policy_hash, next_audit_at) values ('Old', '* * * * *', 'v1', now());
      insert into checks (sandbox_id, probe, target, family) values (1, 'host.devices', 'disk', 'host');
      insert into findings (check_id, audit_id, opened_at, severity, reason, accepted, announced)
        values (1, gen_random_uuid(), '2029-01-01', 'high', 'It Opened.', false, true);
      insert into fact_spans (sandbox_id, from_sequence, started_at, instances, unrest)
        values (1, 1, '2029-01-01', '[]', '{}')`),
  );
  const { items } = await store.listFindings({ limit: 9, q: "old devices disk opened" });
  expect(items).toHaveLength(1);
  const catalogue = [{ id: "host.devices", title: "Gadgets", fix: "Drop them." }];
  expect(
    (await store.listCauses({ limit: 9, catalogue, q: "old disk gadgets" })).items,
  ).toMatchObject([
    {
      ...{ id: "host.devices", summary: "Gadgets", fix: "Drop them.", severity: "high" },
      ...{ number: items[0].causeNumber, state: "open", openFindings: 1 },
    },
  ]);
  const trend = await store.getTrend({ from: new Date(0), to: NOW, buckets: 1, by: "family" });
  expect(trend.buckets).toMatchObject([{ open: { host: 1 } }]);
  expect((await store.listChanges({ limit: 9 })).items).toEqual([]);
});

test("a period under 0.1.0 has the gaps that its audits had, and is told as that version's", async () => {
  const store = await upgraded((sql) =>
    sql.unsafe(`set search_path = fencewalk; set timezone = 'UTC';
      insert into sandboxes (name, schedule, policy_hash, next_audit_at, fresh_until)
        values ('old', '0 0 * * *', 'v1', now(), '2020-01-05');
      insert into status_spans (sandbox_id, status, started_at, ends_at)
        values (1, 'contained', '2020-01-01', '2020-01-05');
      insert into audits (sandbox_id, slot, trigger, state, sequence, started_at, duration_ms, notes)
        select 1, at, 'schedule', 'done', day, at, 0, jsonb_build_object('omittedFamilies', '[]'::jsonb,
          'unwitnessed', case when day < 3 then '["lan"]' else '[]' end::jsonb)
        from generate_series(1, 4) day, make_date(2020, 1, day) at;
      insert into checks (sandbox_id, probe, target, family) values (1, 'host.devices', 'disk', 'host');
      insert into spans (check_id, from_sequence, to_sequence, started_at, verdict, accepted, severity, reason)
        values (1, 1, 2, '2020-01-01', 'skipped', false, 'high', ''),
          (1, 2, null, '2020-01-02', 'contained', false, 'high', '')`),
  );
  const gapsOn = async (day) => {
    const [from, to] = [day, day + 1].map((each) => new Date(Date.UTC(2020, 0, each)));
    const { items } = await store.listExposure({ limit: 9 }, { from, to });
    return items[0].gaps.map(({ summary }) => summary);
  };
  const version = expect.stringContaining("0.1.0 did not look for");
  expect(await Promise.all([1, 2, 3, 4].map(gapsOn))).toEqual([
    ["skipped checks", "all of host skipped", "no witness at lan", version],
    ["no witness at lan", version],
    [version],
    [version],
  ]);
});
