import { join, resolve } from "node:path";
import type { StorageOptions } from "@fencewalk/service";

export function storageOptions(root: string, dataFolder = ""): StorageOptions {
  return {
    databaseUrl: process.env.DATABASE_URL,
    redisUrl: process.env.REDIS_URL,
    dataFolder: resolve(dataFolder),
    migrationsFolder: join(root, "migrations"),
    blankDatabase: join(root, "packages", "store", "dist", "blank-database.gz"),
  };
}
