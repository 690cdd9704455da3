import * as lab from "@fencewalk/lab/testing";
import { openEmbeddedStorage, openServerStorage } from "@fencewalk/store";
import { afterAll } from "vitest";

const quiet = () => {};
const common = { migrationsFolder: "migrations", log: { info: quiet, warn: quiet, error: quiet } };

const openEmbedded = (dataFolder) => openEmbeddedStorage({ ...common, dataFolder });

/** Migrating is two thirds of an embedded start, so the files that share a lab do it once. */
let migrated: string | undefined;

async function migratedFolder() {
  if (!migrated) {
    const first = lab.dataFolder();
    await (await openEmbedded(first)).close();
    migrated = first;
  }
  const copy = lab.scratchFolder();
  lab.run("cp", ["-a", `${migrated}/.`, copy]);
  return copy;
}

/** Starts Postgres and Redis for a test file, and gives a way to open each kind of storage. */
export async function useStorages() {
  await lab.usePostgres();
  const redis = await lab.startRedis();
  afterAll(() => redis.stop());
  return {
    embedded: async (dataFolder) => openEmbedded(dataFolder ?? (await migratedFolder())),
    server: (databaseUrl = lab.newDatabase()) =>
      openServerStorage({ ...common, databaseUrl, redisUrl: redis.url }),
  };
}
