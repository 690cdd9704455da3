import { gt, inArray, lt, type SQL, sql } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { processes } from "../schema.ts";
import { findPredecessors } from "./replaced-processes.ts";

/** Three reports. */
const SILENCE_MS = 15_000;
/** How long one that fell silent is still listed. */
export const REMEMBER_PROCESS_MS = 15 * 60_000;

export type ProcessRow = typeof processes.$inferSelect;
type Listed = ProcessRow & { alive: boolean };

export function isAlive(now: Date): SQL {
  return gt(processes.seenAt, later(now, -SILENCE_MS));
}

export async function noteProcess(database: Database, row: ProcessRow): Promise<void> {
  await database
    .insert(processes)
    .values(row)
    .onConflictDoUpdate({ target: processes.id, set: row });
}

/** Those that have not reported since `before`. */
export async function forgetProcesses(database: Database, before: Date): Promise<void> {
  await database.delete(processes).where(lt(processes.seenAt, before));
}

async function allProcesses(database: Database, now: Date): Promise<Listed[]> {
  const rows = await database
    .select({ row: processes, alive: sql<boolean>`${isAlive(now)}` })
    .from(processes)
    .where(gt(processes.seenAt, later(now, -REMEMBER_PROCESS_MS)))
    .orderBy(processes.role, processes.host, processes.startedAt);
  return rows.map(({ row, alive }) => ({ ...row, alive }));
}

/** Without the silent ones whose place another has taken. */
export async function listProcesses(database: Database, now: Date): Promise<Listed[]> {
  const rows = await allProcesses(database, now);
  const replaced = new Set(findPredecessors(rows).values());
  return rows.filter(({ id }) => !replaced.has(id));
}

/** Those that it replaced go with it, or they would be listed again. */
export async function removeProcess(database: Database, id: string, now: Date): Promise<void> {
  const predecessors = findPredecessors(await allProcesses(database, now));
  const ids = [id];
  for (let each = predecessors.get(id); each; each = predecessors.get(each)) ids.push(each);
  await database.delete(processes).where(inArray(processes.id, ids));
}
