import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "@fencewalk/core";
import { drizzle } from "drizzle-orm/postgres-js";
import { openPostgres } from "../connections.ts";
import { type Database, DRIZZLE_OPTIONS } from "../database.ts";
import { explained } from "../embedded/disk.ts";
import { claimFolder } from "../embedded/lock.ts";
import { EmbeddedPostgres } from "../embedded/postgres.ts";
import { withoutQuery } from "../store.ts";

/** Where the record is: in Postgres if there is a URL, or else in the folder. */
export interface Place {
  databaseUrl?: string;
  dataFolder: string;
  migrationsFolder: string;
  blankDatabase: string;
}

/** How many rows were copied, by table. */
export interface Copied {
  place: string;
  rows: Record<string, number>;
}

export function nameOf({ databaseUrl, dataFolder }: Place): string {
  return databaseUrl ? "the database in DATABASE_URL" : `the data folder ${dataFolder}`;
}

export function nothingThere(place: Place): UsageError {
  const remedy = "Name the service's folder with --data, or its database in DATABASE_URL.";
  return new UsageError(`There is no Fencewalk data in ${nameOf(place)}.\n  ${remedy}`);
}

export function mayHoldData({ databaseUrl, dataFolder }: Place): boolean {
  return Boolean(databaseUrl) || existsSync(join(dataFolder, "postgres", "PG_VERSION"));
}

/** Opens the database as it is: nothing is migrated, and there is no queue. */
export async function withDatabase<Answer>(
  place: Place,
  work: (database: Database) => Promise<Answer>,
): Promise<Answer> {
  if (place.databaseUrl) {
    const [client] = await openPostgres(place.databaseUrl, async (opened) => opened`select 1`);
    return work(drizzle(client, DRIZZLE_OPTIONS))
      .catch(withoutQuery)
      .finally(() => client.end({ timeout: 5 }));
  }
  const remedy = "Stop that one first: an embedded database is open in one process at a time.";
  const unlock = claimFolder(place.dataFolder, remedy);
  try {
    const postgres = await EmbeddedPostgres.open(place.dataFolder, place.blankDatabase);
    return await work(postgres.database)
      .catch(withoutQuery)
      .finally(() => postgres.close());
  } catch (error) {
    throw explained(place.dataFolder, error);
  } finally {
    unlock();
  }
}
