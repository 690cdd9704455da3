import { INSTANCE_STATUSES } from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import { timeAt } from "../queries/fragments.ts";
import { eachStatus } from "../queries/instances.ts";
import { instances, sandboxes } from "../schema.ts";

const INSTANCES_AT_ONCE = 2000;
const PRUNABLE = INSTANCE_STATUSES.filter((status) => status !== "escaped");

/**
 * One batch: deletes instances that ended before a moment, and gives how many. Escaped ones stay.
 * So does each sandbox's newest, since a watch catches up from there.
 */
export async function pruneInstances(database: Database, before: Date): Promise<number> {
  const limit = sql.raw(`limit ${INSTANCES_AT_ONCE}`);
  // With `=`, the planner may read the whole table by id for each sandbox that has no instance.
  const newest = sql`(select id from ${instances} where sandbox_id between box.id and box.id
    order by sandbox_id desc, id desc limit 1)`;
  // A locked row is another scheduler's to delete, or is getting a verdict.
  const query = sql`
    with owner as materialized (select box.id, ${newest} as newest from ${sandboxes} box)
    delete from ${instances} where id = any(array(
      select old.id from owner, ${eachStatus(PRUNABLE)}, lateral (
        select id from ${instances}
        where sandbox_id = owner.id and status = wanted.status and ended_at < ${timeAt(before)}
          and id <> owner.newest
        order by ended_at ${limit} for update skip locked
      ) old where owner.newest is not null ${limit}
    )) returning id`;
  return (await rowsFor(database, query)).length;
}
