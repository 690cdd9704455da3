import * as lab from "@fencewalk/lab/testing";
import { openEmbeddedStorage, openServerStorage } from "@fencewalk/store";
import { afterAll } from "vitest";

const quiet = () => {};
const common = { migrationsFolder: "migrations", log: { info: quiet, warn: quiet, error: quiet } };

/** Starts Postgres and Redis for a test file, and gives a way to open each kind of storage. */
export async function useStorages() {
  await lab.usePostgres();
  const redis = await lab.startRedis();
  afterAll(() => redis.stop());
  return {
    embedded: (dataFolder = lab.scratchFolder()) =>
      openEmbeddedStorage({ ...common, dataFolder, blankDatabase: lab.BLANK_DATABASE }),
    server: (databaseUrl = lab.newDatabase()) =>
      openServerStorage({ ...common, databaseUrl, redisUrl: redis.url }),
  };
}
