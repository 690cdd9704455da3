import { plainText, type Role, UsageError } from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Database } from "../database.ts";
import { lockSchema, migrate, refuseNewerSchema } from "../migrate.ts";
import { isUnrevoked } from "../records/tokens.ts";
import { installation, processes, sessions, tokens } from "../schema.ts";
import * as catalogue from "./catalogue.ts";
import type { Header } from "./format.ts";
import { load } from "./load.ts";
import { type Copied, nameOf, type Place, withDatabase } from "./place.ts";
import { readBackup } from "./read-file.ts";

export interface Restored extends Copied {
  createdAt: string;
  /** Those that work. Any of them may have been revoked after the backup was made. */
  tokens: { name: string; role: Role }[];
}

/** Reads the whole file, so that a damaged one is refused before a database is even opened. */
async function verify(file: string, known: number, signal?: AbortSignal): Promise<Header> {
  let header: Header | undefined;
  for await (const entry of readBackup(file)) {
    signal?.throwIfAborted();
    if ("header" in entry) header = entry.header;
  }
  if (header && header.schemaVersion <= known) return header;
  throw new UsageError(
    `${plainText(file)} has schema version ${header?.schemaVersion}, and this Fencewalk knows only ${known}.\n  Upgrade Fencewalk.`,
  );
}

/**
 * A store that was migrated and never used counts as empty. It may be ahead of the backup. Gives its
 * id, if it has one: a worker that is waiting there listens to the queue of that name.
 */
async function makeRoom(
  transaction: Database,
  place: Place,
  version: number,
): Promise<string | undefined> {
  const tables = await catalogue.findTables(transaction);
  if (tables.length === 0) return undefined;
  const applied = await catalogue.schemaVersion(transaction);
  refuseNewerSchema(applied, readMigrationFiles(place).length);
  const requireEmpty = async (): Promise<void> => {
    if (!(await catalogue.holdsData(transaction, tables))) return;
    const remedy = "Nothing was changed. Restore into a new folder or database.";
    throw new UsageError(`There is Fencewalk data in ${nameOf(place)} already.\n  ${remedy}`);
  };
  // At first without the locks, which would hold up a service that is running there.
  await requireEmpty();
  const all = catalogue.listOf(tables);
  await transaction.execute(sql`lock table ${all}`);
  await requireEmpty();
  const [own] = await transaction.select({ id: installation.id }).from(installation);
  await transaction.execute(
    applied > version ? sql`drop table ${all}, fencewalk.migrations` : sql`truncate ${all}`,
  );
  return own?.id;
}

async function continueSequences(transaction: Database, { sequences }: Header): Promise<void> {
  for (const [name, value] of Object.entries(sequences)) {
    const sequence = sql`format('fencewalk.%I', ${name}::text)::regclass`;
    await transaction.execute(sql`select setval(${sequence}, ${value}::text::bigint)`);
  }
  // To a role that may read only the tables, Postgres shows every sequence as unused.
  for (const { owner, name } of await catalogue.findIdentities(transaction)) {
    const table = sql`format('fencewalk.%I', ${owner}::text)`;
    const sequence = sql`pg_get_serial_sequence(${table}, ${name}::text)::regclass`;
    const highest = sql`max(${sql.identifier(name)})`;
    await transaction.execute(sql`select setval(${sequence}, ${highest})
      from ${catalogue.inSchema(owner)}
      having ${highest} > coalesce(pg_sequence_last_value(${sequence}), 0)`);
  }
}

/** Fills an empty store from a backup, in one transaction, and brings its schema up to date. */
export async function restore(
  place: Place,
  { file, signal }: { file: string; signal?: AbortSignal },
): Promise<Restored> {
  const header = await verify(file, readMigrationFiles(place).length, signal);
  const restored = await withDatabase(place, (database) =>
    database.transaction(async (transaction) => {
      await catalogue.settleSession(transaction);
      await lockSchema(transaction);
      const ownId = await makeRoom(transaction, place, header.schemaVersion);
      await migrate(transaction, place.migrationsFolder, header.schemaVersion);
      const rows = await load(transaction, readBackup(file), signal);
      await continueSequences(transaction, header);
      await migrate(transaction, place.migrationsFolder);
      // The original may go on running, with the same Redis. Its queue and processes are not ours.
      await transaction.update(installation).set({ id: ownId ?? sql`default` });
      await transaction.delete(processes);
      // Any of them may have been ended since, and nobody can tell which.
      await transaction.delete(sessions);
      const live = await transaction
        .select({ name: tokens.name, role: tokens.role })
        .from(tokens)
        .where(isUnrevoked)
        .orderBy(tokens.id);
      const tables = await catalogue.findTables(transaction);
      await transaction.execute(sql`analyze ${catalogue.listOf(tables)}`);
      signal?.throwIfAborted();
      return { rows, tokens: live };
    }),
  );
  return { place: nameOf(place), ...restored, createdAt: header.createdAt };
}
