// What a new config means for the sandboxes that the API registered.
import { allowsTarget, type DriverType } from "@fencewalk/core";
import { and, inArray, isNotNull, isNull, ne, sql } from "drizzle-orm";
import { batches, type Database } from "../database.ts";
import type { Announcer } from "../outbox/post.ts";
import { audits, profiles, type SandboxRow, sandboxes } from "../schema.ts";
import { markBlind } from "./blindness.ts";
import type { FindingRules } from "./finding-rules.ts";
import { cutFreshness } from "./freshness.ts";
import type { Scheduled } from "./timetable.ts";

export interface SandboxPolicy extends Scheduled, FindingRules {}

export interface ProfilePolicy {
  name: string;
  targets: string[];
  driver: DriverType;
  policy: Omit<SandboxPolicy, "name">;
}

/** The policy hash of a registered sandbox that no profile allows. It is not audited. */
export const NO_POLICY = "";

const REGISTRY_LOCK = 0x72656769;

/**
 * Many may register at once, but none while a config is adopted: it would be stored with a policy
 * that no worker has any more.
 */
export async function lockRegistry(database: Database, use: "adopt" | "register"): Promise<void> {
  const lock = use === "adopt" ? "pg_advisory_xact_lock" : "pg_advisory_xact_lock_shared";
  await database.execute(sql.raw(`select ${lock}(${REGISTRY_LOCK})`));
}

/** Stores the profiles, and gives the policies of the registered sandboxes that they allow. */
export async function adoptProfiles(
  database: Database,
  given: readonly ProfilePolicy[],
  configured: ReadonlySet<string>,
): Promise<SandboxPolicy[]> {
  await lockRegistry(database, "adopt");
  await database.delete(profiles);
  for (const batch of batches(given)) await database.insert(profiles).values(batch);
  const { name, profile, target } = sandboxes;
  const registered = await database
    .select({ name, profile, target })
    .from(sandboxes)
    .where(and(isNotNull(profile), isNull(sandboxes.retiredAt)));
  const byName = new Map(given.map((each) => [each.name, each]));
  return registered.flatMap((row) => {
    const own = byName.get(row.profile ?? "");
    // The config wins a name.
    if (configured.has(row.name) || !own || !allowsTarget(own, row.target ?? "")) return [];
    return { ...own.policy, ...row };
  });
}

/**
 * These are not retired: their orchestrator still counts on them, and a profile may be missing by
 * mistake. They are audited again once it is back.
 */
export async function suspendOrphans(
  database: Database,
  orphans: readonly SandboxRow[],
  now: Date,
  announcer: Announcer,
): Promise<void> {
  await cutFreshness(database, orphans, now, now);
  for (const ids of batches(orphans.map(({ id }) => id))) {
    await database
      .update(sandboxes)
      .set({ policyHash: NO_POLICY })
      .where(inArray(sandboxes.id, ids));
    await database
      .delete(audits)
      .where(and(inArray(audits.sandboxId, ids), ne(audits.state, "done")));
  }
  for (const row of orphans) {
    const reason = `The config has no profile ${row.profile} whose targets allow ${row.target}. Put that back, or retire the sandbox.`;
    await markBlind(database, row, reason, { at: now, announcer });
  }
}
