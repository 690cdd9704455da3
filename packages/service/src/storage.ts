import { type Diagnosis, diagnosisOf, type Log, UsageError } from "@fencewalk/core";
import * as store from "@fencewalk/store";

export interface StorageOptions {
  databaseUrl: string | undefined;
  redisUrl: string | undefined;
  dataFolder: string;
  migrationsFolder: string;
  blankDatabase: string;
}

/** Gives nothing for embedded mode. */
function serversOf({
  databaseUrl,
  redisUrl,
}: StorageOptions): { databaseUrl: string; redisUrl: string } | undefined {
  if (databaseUrl && redisUrl) return { databaseUrl, redisUrl };
  if (!databaseUrl && !redisUrl) return undefined;
  const [given, missing] = databaseUrl
    ? ["DATABASE_URL", "REDIS_URL"]
    : ["REDIS_URL", "DATABASE_URL"];
  throw new UsageError(
    `${given} is set, but ${missing} is not.\n  Set both for Postgres and Redis, or neither to run embedded.`,
  );
}

/** Embedded mode has room for one process only. */
export function requireServers(options: StorageOptions, verb: string): void {
  const unset = [!options.databaseUrl && "DATABASE_URL", !options.redisUrl && "REDIS_URL"];
  if (!unset.some(Boolean)) return;
  throw new UsageError(
    `fencewalk ${verb} needs Postgres and Redis.\n  Set ${unset.filter(Boolean).join(" and ")}, or run fencewalk serve, which needs neither.`,
  );
}

export function migrateStorage({
  databaseUrl,
  migrationsFolder,
}: StorageOptions): Promise<store.Migration> {
  if (databaseUrl) return store.migrateServer({ databaseUrl, migrationsFolder });
  throw new UsageError(
    "fencewalk migrate needs Postgres.\n  Set DATABASE_URL. In embedded mode, fencewalk serve migrates when it starts.",
  );
}

export function openStorage(options: StorageOptions & { log: Log }): Promise<store.Storage> {
  const servers = serversOf(options);
  return servers
    ? store.openServerStorage({ ...options, ...servers })
    : store.openEmbeddedStorage(options);
}

export async function checkStorage(options: StorageOptions): Promise<Diagnosis[]> {
  try {
    const servers = serversOf(options);
    if (!servers) return [await store.checkDataFolder(options.dataFolder)];
    return await Promise.all([
      store.checkPostgres(servers.databaseUrl, options.migrationsFolder),
      store.checkRedis(servers.redisUrl),
    ]);
  } catch (error) {
    return [diagnosisOf("database", error)];
  }
}
