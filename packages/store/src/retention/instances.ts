import { INSTANCE_STATUSES } from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import { timeAt } from "../queries/fragments.ts";
import { eachStatus } from "../queries/instances.ts";
import { instances, sandboxes } from "../schema.ts";

const INSTANCES_AT_ONCE = 2000;
const PRUNABLE = INSTANCE_STATUSES.filter((status) => status !== "escaped");

/** One batch: deletes instances that ended before a moment, and gives how many. Escaped ones stay. */
export async function pruneInstances(database: Database, before: Date): Promise<number> {
  const limit = sql.raw(`limit ${INSTANCES_AT_ONCE}`);
  // For `exists`, the planner would read the whole table for each sandbox that has none.
  const hasAny = sql`(select min(status) from ${instances} where sandbox_id = box.id) is not null`;
  // A locked row is another scheduler's to delete, or is getting a verdict.
  const query = sql`
    delete from ${instances} where id = any(array(
      select old.id from ${sandboxes} box, ${eachStatus(PRUNABLE)}, lateral (
        select id from ${instances}
        where sandbox_id = box.id and status = wanted.status and ended_at < ${timeAt(before)}
        order by ended_at ${limit} for update skip locked
      ) old where ${hasAny} ${limit}
    )) returning id`;
  return (await rowsFor(database, query)).length;
}
