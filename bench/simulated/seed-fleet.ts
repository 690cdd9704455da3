// Fills a migrated database with a simulated fleet. No audit is run, and no probe.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { ProbeView } from "@fencewalk/core";
import postgres from "postgres";

const FILLED = [
  ...["sandboxes", "audits", "checks", "spans", "status_spans", "fact_spans"],
  ...["causes", "findings", "deliveries"],
];
/** The columns that history.sql fills itself, which a sequence otherwise does. */
const SERIALS = { sandboxes: "id", checks: "id", causes: "number" };

const script = (name: string): string => readFileSync(new URL(name, import.meta.url), "utf8");

/** A running service's query that was planned without the indexes can keep a core for half a minute. */
async function awaitEarlierQueries(sql: postgres.Sql): Promise<void> {
  const [{ seededAt = "" } = {}] = await sql`select now()::text as "seededAt"`;
  const earlier = (): postgres.PendingQuery<postgres.Row[]> => sql`
    select pid from pg_stat_activity where datname = current_database() and state = 'active'
      and backend_type = 'client backend' and query_start < ${seededAt}::text::timestamptz`;
  while ((await earlier()).length > 0) await sleep(250);
}

/** The names are such as `ci-00001`, which is the one with a check that flaps. */
export async function seedFleet(
  databaseUrl: string,
  sandboxes: number,
  probes: readonly Pick<ProbeView, "id" | "family" | "severity">[],
): Promise<void> {
  // As a replica, a session checks no foreign keys, so the parts may run in any order.
  const connection = {
    session_replication_role: "replica",
    synchronous_commit: "off",
    work_mem: "128MB",
    maintenance_work_mem: "256MB",
    jit: "off",
  };
  const sql = postgres(databaseUrl, { max: 3, connection, onnotice: () => {} });
  const runAll = (statements: string[]): Promise<unknown> =>
    Promise.all(statements.map((statement) => sql.unsafe(statement)));
  try {
    await sql`create schema story`;
    await sql`create table story.size (sandboxes int)`;
    await sql`insert into story.size values (${sandboxes})`;
    await sql`create table story.probes (place int, probe text, family text, severity text)`;
    const rows = probes.map(({ id, family, severity }, place) => [place, id, family, severity]);
    await sql`insert into story.probes values ${sql(rows)}`;
    await sql.unsafe(script("story.sql"));

    // An index is made several times faster than it is filled.
    const indexes = await sql`
      select indexname as name, indexdef as definition from pg_indexes
      where schemaname = 'fencewalk' and tablename in ${sql(FILLED)}
        and indexname not in (select conname from pg_constraint)`;
    for (const { name } of indexes) await sql`drop index fencewalk.${sql(name)}`;
    await runAll(
      script("history.sql")
        .split(/^-- part: .*$/m)
        .slice(1),
    );
    await runAll(indexes.map(({ definition }) => definition));

    for (const [table, column] of Object.entries(SERIALS)) {
      const name = `fencewalk.${table}`;
      await sql`select setval(pg_get_serial_sequence(${name}, ${column}), max(${sql(column)})) from ${sql(name)}`;
    }
    await sql`drop schema story cascade`;
    await runAll(FILLED.map((table) => `vacuum (analyze) fencewalk.${table}`));
    await awaitEarlierQueries(sql);
  } finally {
    await sql.end();
  }
}
