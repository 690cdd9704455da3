// Whether the service could start. Nothing is created or migrated.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { type Diagnosis, diagnosisOf, errorCode } from "@fencewalk/core";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type postgres from "postgres";
import { openPostgres, openRedis } from "./connections.ts";
import { fullDisk, hasRoom, refusalOf } from "./embedded/disk.ts";
import { unusableFolder } from "./embedded/unusable-folder.ts";
import { refuseNewerSchema } from "./migrate.ts";

/** The oldest that BullMQ takes. */
const MIN_REDIS_MAJOR = 5;

type Outcome = Omit<Diagnosis, "subject">;

function diagnose(subject: string, check: () => Promise<Outcome>): Promise<Diagnosis> {
  return check().then(
    (outcome) => ({ subject, ...outcome }),
    (error) => diagnosisOf(subject, error),
  );
}

async function examinePostgres(
  sql: postgres.Sql,
  known: number,
  isPooled: boolean,
): Promise<Outcome> {
  const [server] = await sql`select
    split_part(current_setting('server_version'), ' ', 1) as version,
    has_database_privilege(current_database(), 'create')
      and current_setting('transaction_read_only') = 'off' as "mayCreate",
    to_regclass('fencewalk.migrations') is not null as "isInUse"`;
  if (!server?.mayCreate) {
    const fix = "Use the primary server, and grant the user CREATE on the database.";
    return { ok: false, detail: "This login may not create Fencewalk's schema.", fix };
  }
  const applied = server.isInUse ? (await sql`select from fencewalk.migrations`).count : 0;
  refuseNewerSchema(applied, known);
  const state = applied === known ? "is current" : 'will be brought up to date by "serve"';
  const how = isPooled ? " through a pooler" : "";
  return { ok: true, detail: `Postgres ${server.version} answers${how}. The schema ${state}.` };
}

export function checkPostgres(url: string, migrationsFolder: string): Promise<Diagnosis> {
  return diagnose("database", async () => {
    const known = readMigrationFiles({ migrationsFolder }).length;
    const [client, outcome] = await openPostgres(url, (sql, isPooled) =>
      examinePostgres(sql, known, isPooled),
    );
    await client.end({ timeout: 1 });
    return outcome;
  });
}

function examineRedis(info: string): Outcome {
  const field = (name: string): string => new RegExp(`^${name}:(\\S*)`, "m").exec(info)?.[1] ?? "";
  const [version, policy] = [field("redis_version"), field("maxmemory_policy")];
  if (Number.parseInt(version, 10) < MIN_REDIS_MAJOR) {
    return { ok: false, detail: `Redis ${version} is too old.`, fix: "Use 6.2 or later." };
  }
  if (field("role") === "slave") {
    return { ok: false, detail: "It is a replica.", fix: "Give REDIS_URL the primary's address." };
  }
  if (policy && policy !== "noeviction") {
    const detail = `Its eviction policy is ${policy}, so it may drop queued audits.`;
    return { ok: false, detail, fix: 'Set "maxmemory-policy noeviction".' };
  }
  return { ok: true, detail: `Redis ${version} answers.` };
}

export function checkRedis(url: string): Promise<Diagnosis> {
  return diagnose("Redis", async () => {
    const client = await openRedis(url);
    return examineRedis(await client.info().finally(() => client.disconnect()));
  });
}

export function checkDataFolder(folder: string): Promise<Diagnosis> {
  return diagnose("database", async () => {
    let nearest = folder;
    while (!existsSync(nearest)) nearest = dirname(nearest);
    if (!statSync(nearest).isDirectory()) throw unusableFolder(folder, "ENOTDIR");
    try {
      accessSync(nearest, constants.W_OK | constants.X_OK);
    } catch (error) {
      throw unusableFolder(folder, errorCode(error));
    }
    if (!hasRoom(nearest)) throw refusalOf(fullDisk(folder));
    return { ok: true, detail: `"serve" runs embedded, and can keep its data in ${folder}.` };
  });
}
