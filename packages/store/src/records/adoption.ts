// Which config the record follows, when processes may have different ones.

import { firstDelayMs, MIN_GRACE_MS } from "@fencewalk/core";
import { and, eq, inArray, isNull, or } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import type { Announcer } from "../outbox/post.ts";
import { textList } from "../queries/fragments.ts";
import { configs, installation, processes, sandboxes } from "../schema.ts";
import { cutFreshness } from "./freshness.ts";
import { isAlive } from "./processes.ts";
import type { ProfilePolicy, SandboxPolicy } from "./profiles.ts";
import { syncSandboxes } from "./sandboxes.ts";
import { setDueTimes } from "./scheduling.ts";

export type ConfigRow = typeof configs.$inferSelect;

export interface Candidate {
  hash: string;
  host: string;
  sandboxes: readonly SandboxPolicy[];
  profiles: readonly ProfilePolicy[];
  /** When it may come back, if another config has replaced it. "unopposed": no live process has that one. */
  mayReturn: "always" | "unopposed" | "never";
}

export async function currentConfig(database: Database): Promise<ConfigRow | undefined> {
  const [row] = await database
    .select()
    .from(configs)
    .innerJoin(installation, eq(installation.configHash, configs.hash));
  return row?.configs;
}

async function isOutdated(
  database: Database,
  { hash, mayReturn }: Candidate,
  current: string,
  now: Date,
): Promise<boolean> {
  if (mayReturn === "always" || (await database.$count(configs, eq(configs.hash, hash))) === 0) {
    return false;
  }
  const opposes = and(isAlive(now), eq(processes.configHash, current));
  return mayReturn === "never" || (await database.$count(processes, opposes)) > 0;
}

/** Names the sandboxes that it retired. Gives undefined, and changes nothing, for an outdated config. */
export function adoptConfig(
  database: Database,
  candidate: Candidate,
  now: Date,
  announcer: Announcer,
): Promise<string[] | undefined> {
  const { hash, host, sandboxes, profiles } = candidate;
  return database.transaction(async (transaction) => {
    await transaction.insert(installation).values({}).onConflictDoNothing();
    const [held] = await transaction.select().from(installation).for("no key update");
    const current = held?.configHash ?? null;
    const isRival = current !== null && current !== hash;
    if (isRival && (await isOutdated(transaction, candidate, current, now))) return undefined;
    const retired = await syncSandboxes(transaction, sandboxes, now, announcer, profiles);
    if (current === hash) return retired;
    const adoption = { adoptedAt: now, adoptedBy: host, retired: retired.length };
    await transaction
      .insert(configs)
      .values({ hash, ...adoption })
      .onConflictDoUpdate({ target: configs.hash, set: adoption });
    await transaction.update(installation).set({ configHash: hash });
    return retired;
  });
}

/** For sandboxes whose variables may have new values: their verdicts stand only until a new audit. */
export function renewSandboxes(
  database: Database,
  which: { names: readonly string[]; profiles: readonly string[] },
  now: Date,
): Promise<void> {
  const names = textList(which.names);
  const isMeant = or(inArray(sandboxes.name, names), inArray(sandboxes.profile, which.profiles));
  return database.transaction(async (transaction) => {
    // In the order of an adoption, so that the two do not deadlock.
    const rows = await transaction
      .select()
      .from(sandboxes)
      .where(and(isMeant, isNull(sandboxes.retiredAt)))
      .orderBy(sandboxes.name)
      .for("no key update");
    const audited = rows.filter(({ lastAuditAt }) => lastAuditAt !== null);
    const times = audited.map((row) => {
      const soonMs = now.getTime() + firstDelayMs(row, audited.length);
      return { id: row.id, at: new Date(Math.min(soonMs, row.nextAuditAt.getTime())) };
    });
    await setDueTimes(transaction, times);
    await cutFreshness(transaction, audited, now, later(now, MIN_GRACE_MS));
  });
}
