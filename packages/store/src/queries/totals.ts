import { count, min, sql, sum } from "drizzle-orm";
import type { Database } from "../database.ts";
import { deliveries, sandboxes } from "../schema.ts";
import {
  countOpenFindings,
  countSandboxes,
  type FindingCount,
  type SandboxCounts,
} from "./overview.ts";

export interface Totals {
  sandboxes: SandboxCounts;
  findings: FindingCount[];
  auditsRecorded: number;
  undelivered: { destination: string; state: string; count: number; oldest: Date | null }[];
}

export async function getTotals(database: Database, now: Date): Promise<Totals> {
  const { destination, state, createdAt } = deliveries;
  const [counted, findings, [recorded], undelivered] = await Promise.all([
    countSandboxes(database, now),
    countOpenFindings(database),
    // A sandbox's row outlives its audits' rows and its own retirement, so this never falls.
    database.select({ audits: sum(sandboxes.auditCount) }).from(sandboxes),
    database
      .select({ destination, state, count: count(), oldest: min(createdAt) })
      .from(deliveries)
      .where(sql`state = 'pending' or state = 'parked'`)
      .groupBy(destination, state),
  ]);
  return { sandboxes: counted, findings, auditsRecorded: Number(recorded?.audits), undelivered };
}
