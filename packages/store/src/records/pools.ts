import type { PoolView } from "@fencewalk/core";
import { and, count, eq, isNull, min, ne } from "drizzle-orm";
import type { Database } from "../database.ts";
import { audits, processes, sandboxes } from "../schema.ts";
import { isAlive } from "./processes.ts";

/** Each pool that has a sandbox or a worker. A worker that cannot reach the queue does not count. */
export async function listPools(database: Database, now: Date): Promise<PoolView[]> {
  const { pool } = sandboxes;
  const members = await database
    .select({ pool, count: count() })
    .from(sandboxes)
    .where(and(isNull(sandboxes.retiredAt), isNull(sandboxes.upload)))
    .groupBy(pool);
  const unfinished = await database
    .select({ pool, state: audits.state, count: count(), oldest: min(audits.slot) })
    .from(audits)
    .innerJoin(sandboxes, eq(sandboxes.id, audits.sandboxId))
    .where(ne(audits.state, "done"))
    .groupBy(pool, audits.state);
  const workers = await database
    .select({ pools: processes.pools })
    .from(processes)
    .where(and(isAlive(now), eq(processes.reachesQueue, true)));
  const served = workers.flatMap(({ pools }) => pools);
  const names = new Set([...members.map((each) => each.pool), ...served]);
  return [...names].sort().map((name) => {
    const own = unfinished.filter((each) => each.pool === name);
    const waiting = own.find(({ state }) => state === "queued");
    return {
      name,
      sandboxes: members.find((each) => each.pool === name)?.count ?? 0,
      workers: served.filter((each) => each === name).length,
      waiting: waiting?.count ?? 0,
      running: own.find(({ state }) => state === "running")?.count ?? 0,
      lagMs: Math.max(0, now.getTime() - (waiting?.oldest ?? now).getTime()),
    };
  });
}
