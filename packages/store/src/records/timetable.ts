// What a new config means for when each sandbox is audited.
import {
  DEFAULT_BLIND_AFTER,
  DEFAULT_POOL,
  firstDelayMs,
  MIN_GRACE_MS,
  nextDue,
  type Timing,
  timingOf,
} from "@fencewalk/core";
import { eq, sql } from "drizzle-orm";
import { batches, type Database, later } from "../database.ts";
import { audits, type SandboxRow, sandboxes } from "../schema.ts";
import { cutFreshness, setFreshUntil } from "./freshness.ts";

export interface Scheduled {
  name: string;
  /** For one that the API registered, like the target. */
  profile?: string | null;
  target?: string | null;
  schedule: string;
  timezone?: string;
  spreadMs?: number;
  blindAfter?: number;
  pool?: string;
  policyHash: string;
}

type Entry = Timing &
  Pick<
    SandboxRow,
    "name" | "profile" | "target" | "policyHash" | "blindAfter" | "pool" | "nextAuditAt"
  >;

export function entryOf(policy: Scheduled, now: Date): Entry {
  const {
    name,
    profile = null,
    target = null,
    policyHash,
    blindAfter = DEFAULT_BLIND_AFTER,
    pool = DEFAULT_POOL,
  } = policy;
  const timing = timingOf({ timezone: "UTC", spreadMs: 0, ...policy });
  return { name, profile, target, policyHash, blindAfter, pool, ...timing, nextAuditAt: now };
}

function isSameTiming(a: Timing, b: Timing): boolean {
  return a.schedule === b.schedule && a.timezone === b.timezone && a.offsetMs === b.offsetMs;
}

async function save(database: Database, entries: readonly Entry[]): Promise<void> {
  for (const batch of batches(entries)) {
    await database
      .insert(sandboxes)
      .values(batch)
      .onConflictDoUpdate({
        target: sandboxes.name,
        set: {
          profile: sql`excluded.profile`,
          target: sql`excluded.target`,
          schedule: sql`excluded.schedule`,
          timezone: sql`excluded.timezone`,
          offsetMs: sql`excluded.offset_ms`,
          blindAfter: sql`excluded.blind_after`,
          pool: sql`excluded.pool`,
          policyHash: sql`excluded.policy_hash`,
          nextAuditAt: sql`excluded.next_audit_at`,
          retiredAt: null,
          upload: null,
          silentAt: null,
        },
      });
  }
}

/**
 * A sandbox that is new or changed is due soon. One that only has a new schedule goes by that.
 * Gives the sandboxes that were not retired before, whose rows it holds.
 */
export async function recordTimetable(
  database: Database,
  policies: readonly Scheduled[],
  now: Date,
): Promise<SandboxRow[]> {
  const lastHash = database
    .select({ hash: audits.policyHash })
    .from(audits)
    .where(eq(audits.id, sandboxes.lastAuditId));
  // In one order, so that two processes that start together do not deadlock.
  const stored = await database
    .select({ row: sandboxes, auditedHash: sql<string | null>`${lastHash}` })
    .from(sandboxes)
    .orderBy(sandboxes.name)
    .for("no key update");
  const byName = new Map(stored.map((each) => [each.row.name, each]));
  const renewed: Entry[] = [];
  const retimed: Entry[] = [];
  const byDueTime = new Map<number, SandboxRow[]>();
  for (const policy of policies) {
    const entry = entryOf(policy, now);
    const { row, auditedHash } = byName.get(policy.name) ?? {};
    if (!row || row.retiredAt || row.upload || row.policyHash !== entry.policyHash) {
      renewed.push(entry);
    } else if (!isSameTiming(row, entry) && row.lastAuditAt && auditedHash === row.policyHash) {
      const due = Math.max(now.getTime(), nextDue(entry, row.lastAuditAt).getTime());
      retimed.push({ ...entry, nextAuditAt: new Date(due) });
      if (row.pausedAt) continue;
      if (!byDueTime.get(due)?.push(row)) byDueTime.set(due, [row]);
    } else if (
      !isSameTiming(row, entry) ||
      row.blindAfter !== entry.blindAfter ||
      row.pool !== entry.pool
    ) {
      const due = Math.min(row.nextAuditAt.getTime(), nextDue(entry, now).getTime());
      retimed.push({ ...entry, nextAuditAt: new Date(due) });
    }
  }
  for (const entry of renewed) entry.nextAuditAt = later(now, firstDelayMs(entry, renewed.length));
  await save(
    database,
    [...renewed, ...retimed].sort((a, b) => (a.name < b.name ? -1 : 1)),
  );
  // A verdict under the old policy stands only while the first audit under the new one runs.
  const outdated = renewed.flatMap(({ name }) => byName.get(name)?.row ?? []);
  await cutFreshness(database, outdated, now, later(now, MIN_GRACE_MS));
  for (const [due, rows] of byDueTime) {
    await setFreshUntil(database, rows, now, new Date(due + MIN_GRACE_MS));
  }
  return stored.flatMap(({ row }) => (row.retiredAt ? [] : row));
}
