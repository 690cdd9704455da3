import type { InstanceCounts } from "@fencewalk/core";
import { count, min, sql, sum } from "drizzle-orm";
import type { Database } from "../database.ts";
import { deliveries, installation, sandboxes } from "../schema.ts";
import { countInstances } from "./instances.ts";
import {
  countOpenFindings,
  countSandboxes,
  type FindingCount,
  type SandboxCounts,
} from "./overview.ts";

export interface Totals {
  sandboxes: SandboxCounts;
  findings: FindingCount[];
  instances: InstanceCounts;
  auditsRecorded: number;
  undelivered: { destination: string; state: string; count: number; oldest: Date | null }[];
}

/** In one statement, so that it does not fall while retention deletes audits or sandboxes. */
const auditsEver = sql`coalesce(${sum(sandboxes.auditCount)}, 0)
  + coalesce((select deleted_audits from ${installation}), 0)`;

export async function getTotals(database: Database, now: Date): Promise<Totals> {
  const { destination, state, createdAt } = deliveries;
  const [counted, findings, instances, [recorded], undelivered] = await Promise.all([
    countSandboxes(database, now),
    countOpenFindings(database),
    countInstances(database, now),
    database.select({ audits: auditsEver }).from(sandboxes),
    database
      .select({ destination, state, count: count(), oldest: min(createdAt) })
      .from(deliveries)
      .where(sql`state = 'pending' or state = 'parked'`)
      .groupBy(destination, state),
  ]);
  const auditsRecorded = Number(recorded?.audits);
  return { sandboxes: counted, findings, instances, auditsRecorded, undelivered };
}
