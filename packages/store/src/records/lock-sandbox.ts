import { eq, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { preparedSelect } from "../prepared.ts";
import { type SandboxRow, sandboxes } from "../schema.ts";

const lockRow = preparedSelect("lock_sandbox", (database) =>
  database
    .select()
    .from(sandboxes)
    .where(eq(sandboxes.id, sql.placeholder("id")))
    .for("no key update"),
);

/** Whoever changes a sandbox's findings or acceptances holds its row. */
export async function lockSandbox(database: Database, id: number): Promise<SandboxRow | undefined> {
  const [sandbox] = await lockRow(database, { id });
  return sandbox;
}
