// The build runs this, so that no first start has to: making a database takes seconds, and 700 MB of memory.
// Every installation starts from the result, so it has tables but no id, token or other record.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { runMigrations } from "bullmq";
import { migrate } from "../migrate.ts";
import { pack } from "./folder-archive.ts";
import { LEAN_PARAMETERS } from "./pglite.ts";
import { PglitePool } from "./pool.ts";
import { EmbeddedPostgres } from "./postgres.ts";

/** A first start writes and syncs every file, so what no installation uses is left out. */
const SLIMMING = [
  // Two thirds of the files are these, which serve only to make further databases.
  "update pg_database set datistemplate = false",
  "drop database template0",
  "drop database template1",
  // The log of all this would be most of the archive.
  "set wal_recycle = off",
  "select pg_switch_wal()",
  "checkpoint",
];

export async function makeBlank(migrationsFolder: string): Promise<Buffer> {
  const dataFolder = mkdtempSync(join(tmpdir(), "fencewalk-blank-"));
  const files = join(dataFolder, "postgres");
  try {
    await (await PGlite.create(files, { startParams: LEAN_PARAMETERS })).close();
    const postgres = await EmbeddedPostgres.openExisting(dataFolder);
    await migrate(postgres.database, migrationsFolder);
    await runMigrations(new PglitePool(postgres));
    for (const statement of SLIMMING) await postgres.exec(statement);
    await postgres.close();
    return pack(files);
  } finally {
    rmSync(dataFolder, { recursive: true, force: true });
  }
}
