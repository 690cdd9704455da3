// Deletes the retired sandboxes that never had a finding. It waits for no row, so it cannot deadlock.
import {
  and,
  eq,
  gt,
  inArray,
  isNotNull,
  lt,
  notExists,
  notInArray,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import type { Database } from "../database.ts";
import { idList } from "../queries/fragments.ts";
import {
  acceptances,
  audits,
  checks,
  deletedSandboxes,
  deliveries,
  discoveries,
  factSpans,
  findings,
  installation,
  instances,
  notices,
  pastCoverage,
  prunings,
  sandboxes,
  spans,
  statusSpans,
} from "../schema.ts";
import { type Pruned, takeTurn } from "./prune.ts";

const SANDBOXES_AT_ONCE = 25;

/** All that a sandbox without findings can have, but for spans. Each comes before what it refers to. */
const OWN_TABLES = [
  notices,
  deliveries,
  acceptances,
  checks,
  statusSpans,
  factSpans,
  pastCoverage,
  discoveries,
  instances,
  prunings,
  audits,
];

function hadNoFinding(database: Database): SQL {
  return notExists(
    database
      .select({ id: findings.id })
      .from(findings)
      .innerJoin(checks, eq(checks.id, findings.checkId))
      .where(eq(checks.sandboxId, sandboxes.id)),
  );
}

/** Of sandboxes whose rows are held, those that nothing has claimed since they were chosen. */
async function stillUnwanted(
  database: Database,
  ids: number[],
): Promise<{ id: number; auditCount: number }[]> {
  // Held, so that none is replayed meanwhile. Any other is still to be sent, or is being replayed.
  const settled = await database
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(
      and(inArray(deliveries.sandboxId, ids), notInArray(deliveries.state, ["pending", "parked"])),
    )
    .for("update", { skipLocked: true });
  const isUnsettled = sql`${deliveries.id} <> all(${idList(settled.map(({ id }) => id))})`;
  const unsettled = database
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(and(eq(deliveries.sandboxId, sandboxes.id), isUnsettled));
  return database
    .select({ id: sandboxes.id, auditCount: sandboxes.auditCount })
    .from(sandboxes)
    .where(and(inArray(sandboxes.id, ids), hadNoFinding(database), notExists(unsettled)));
}

async function tally(database: Database, ids: number[]): Promise<void> {
  const first = sql`(select min(started_at) from ${statusSpans} where sandbox_id = box.id)`;
  await database.execute(sql`
    insert into ${deletedSandboxes} as known (retired_on, count, first_audit_at, last_retired_at)
    select (retired_at at time zone 'UTC')::date, count(*), min(least(${first}, retired_at)), max(retired_at)
    from ${sandboxes} box where id = any(${idList(ids)}) group by 1
    on conflict (retired_on) do update set count = known.count + excluded.count,
      first_audit_at = least(known.first_audit_at, excluded.first_audit_at),
      last_retired_at = greatest(known.last_retired_at, excluded.last_retired_at)`);
}

async function deleteWhole(database: Database, ids: number[]): Promise<void> {
  await tally(database, ids);
  const own = database.select({ id: checks.id }).from(checks).where(inArray(checks.sandboxId, ids));
  await database.delete(spans).where(inArray(spans.checkId, own));
  for (const table of OWN_TABLES) await database.delete(table).where(inArray(table.sandboxId, ids));
  await database.delete(sandboxes).where(inArray(sandboxes.id, ids));
}

/** One batch, of those that were retired before a moment. One that left the config may come back, and stays. */
export function pruneRetired(database: Database, before: Date, afterId: number): Promise<Pruned> {
  return database.transaction(async (transaction) => {
    const notNow = { pruned: 0, next: afterId };
    if (!(await takeTurn(transaction))) return notNow;
    const isOldEnough = lt(installation.retentionFrom, before);
    if ((await transaction.$count(installation, isOldEnough)) === 0)
      return { pruned: 0, next: null };
    const [held] = await transaction
      .select()
      .from(installation)
      .for("no key update", { skipLocked: true });
    if (!held) return notNow;

    const { id, profile, upload, retiredAt } = sandboxes;
    const isNotConfigs = or(isNotNull(profile), isNotNull(upload));
    // A registration or a late proof that holds a row keeps it. One that comes later finds none, and makes one.
    const due = await transaction
      .select({ id })
      .from(sandboxes)
      .where(and(gt(id, afterId), lt(retiredAt, before), isNotConfigs, hadNoFinding(transaction)))
      .orderBy(id)
      .limit(SANDBOXES_AT_ONCE)
      .for("update", { skipLocked: true });
    if (due.length === 0) return { pruned: 0, next: null };
    const unwanted = await stillUnwanted(
      transaction,
      due.map((each) => each.id),
    );
    await deleteWhole(
      transaction,
      unwanted.map((each) => each.id),
    );
    const deletedAudits = unwanted.reduce((sum, each) => sum + each.auditCount, held.deletedAudits);
    await transaction.update(installation).set({ deletedAudits });
    return { pruned: unwanted.length, next: due[SANDBOXES_AT_ONCE - 1]?.id ?? null };
  });
}
