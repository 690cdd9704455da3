import {
  and,
  desc,
  eq,
  exists,
  gt,
  inArray,
  isNotNull,
  isNull,
  lt,
  ne,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { audits, deliveries, sandboxes } from "../schema.ts";
import { chooseGroup, GROUP_WINDOW_MS, type Group, type Situation, type Told } from "./grouping.ts";
import { stillOpen } from "./incidents.ts";
import { hasNeighbour } from "./line.ts";

/** The most sandboxes that one message tells of. */
const MAX_MEMBERS = 1000;
/** More than a message takes, so that those which wait do not hide one that may go. */
const MAX_CANDIDATES = 20_000;

const { id, type, sandboxId, topics, createdAt, incident, attempts, replays } = deliveries;
const TOLD = { id, type, sandboxId, topics, createdAt, incident };

async function toldLately(database: Database, destination: string, since: Date): Promise<Told[]> {
  const wasSent = and(gt(attempts, 0), inArray(deliveries.state, ["pending", "delivered"]));
  const rows = await database
    .selectDistinctOn([type, topics], TOLD)
    .from(deliveries)
    .where(and(eq(deliveries.destination, destination), gt(createdAt, since), wasSent))
    .orderBy(type, topics, desc(id));
  const incidents = rows.flatMap((row) => row.incident ?? []);
  const open = await stillOpen(database, incidents);
  return rows
    .filter((row) => row.incident === null || open.includes(row.incident))
    .sort((a, b) => b.id - a.id);
}

async function fleetAuditedAt(database: Database, now: Date): Promise<Date> {
  const unfinished = database
    .select({ id: audits.id })
    .from(audits)
    .where(and(eq(audits.sandboxId, sandboxes.id), ne(audits.state, "done")));
  const isDueSoon = or(lt(sandboxes.nextAuditAt, later(now, GROUP_WINDOW_MS)), exists(unfinished));
  const { upload, silentAt, blindSince } = sandboxes;
  const willReport = or(isNull(upload), and(isNotNull(silentAt), isNull(blindSince)));
  const [slowest] = await database
    .select({ at: sandboxes.lastAuditAt })
    .from(sandboxes)
    .where(and(isNull(sandboxes.retiredAt), isNull(sandboxes.pausedAt), isDueSoon, willReport))
    .orderBy(sql`${sandboxes.lastAuditAt} nulls first`)
    .limit(1);
  return slowest ? (slowest.at ?? new Date(0)) : now;
}

/** The deliveries of the next message, from those that are ready. */
export async function nextGroup(
  database: Database,
  wanted: { destination: string; now: Date } & Partial<Pick<Situation, "groups" | "hasIncidents">>,
  isReady: SQL | undefined,
): Promise<Group | undefined> {
  const { destination, now, groups = false, hasIncidents = false } = wanted;
  // First: an audit that ended in between would release the group without its own alert.
  const auditedAt = await fleetAuditedAt(database, now);
  const candidates = await database
    .select({
      ...TOLD,
      webhookId: deliveries.webhookId,
      isUrgent: sql<boolean>`${attempts} + ${replays} > 0 or ${hasNeighbour(database, "behind")}`,
      isLapped: sql<boolean>`coalesce(${sandboxes.lastAuditAt} > ${createdAt}, false)`,
    })
    .from(deliveries)
    .innerJoin(sandboxes, eq(sandboxes.id, sandboxId))
    .where(isReady)
    .orderBy(deliveries.nextAttemptAt, id)
    .limit(MAX_CANDIDATES);
  const oldest = new Date(Math.min(+now, ...candidates.map((each) => +each.createdAt)));
  const group = chooseGroup(candidates, {
    now,
    groups,
    hasIncidents,
    told: await toldLately(database, destination, later(oldest, -GROUP_WINDOW_MS)),
    fleetAuditedAt: auditedAt,
  });
  return group && { ...group, ids: group.ids.slice(0, MAX_MEMBERS) };
}
