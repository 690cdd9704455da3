import { isDeepStrictEqual } from "node:util";
import type { Coverage } from "@fencewalk/core";
import type { Database } from "../database.ts";
import { pastCoverage, type SandboxRow } from "../schema.ts";

/** Call it before a sandbox's gaps are replaced, so that a past period keeps the gaps that it had. */
export async function keepCoverage(
  database: Database,
  { id: sandboxId, gaps, status }: SandboxRow,
  next: Coverage,
  endedAt: Date,
): Promise<void> {
  if (status === null || isDeepStrictEqual(gaps, next)) return;
  await database.insert(pastCoverage).values({ sandboxId, gaps, endedAt });
}
