import { and, eq, ne } from "drizzle-orm";
import type { Database } from "../database.ts";
import type { Announcer } from "../outbox/post.ts";
import { audits, type SandboxRow, sandboxes } from "../schema.ts";
import { endBlindness } from "./blindness.ts";
import { adoptFindingRules } from "./finding-rules.ts";
import { retireFindings } from "./findings.ts";
import { cutFreshness } from "./freshness.ts";
import { setFindingsAside } from "./outliving.ts";
import {
  adoptProfiles,
  type ProfilePolicy,
  type SandboxPolicy,
  suspendOrphans,
} from "./profiles.ts";
import { recordTimetable } from "./timetable.ts";

/** The caller holds the row, and has seen to the findings. Gives the row as it is afterwards. */
export async function retire(
  database: Database,
  sandbox: SandboxRow,
  cause: string,
  now: Date,
  announcer: Announcer,
): Promise<SandboxRow> {
  const { id } = sandbox;
  await database.delete(audits).where(and(eq(audits.sandboxId, id), ne(audits.state, "done")));
  await cutFreshness(database, [sandbox], now, now);
  const reason = `${cause}, and is no longer audited.`;
  await endBlindness(database, sandbox, reason, { at: now, announcer });
  const [retired = sandbox] = await database
    .update(sandboxes)
    .set({ retiredAt: now, pausedAt: null, steady: null })
    .where(eq(sandboxes.id, id))
    .returning();
  return retired;
}

/**
 * Makes the stored sandboxes those of the config and those that its profiles allow, and names those
 * that it retired.
 */
export async function syncSandboxes(
  database: Database,
  configured: readonly SandboxPolicy[],
  now: Date,
  announcer: Announcer,
  profiles: readonly ProfilePolicy[] = [],
): Promise<string[]> {
  const namesOf = (some: readonly SandboxPolicy[]): Set<string> =>
    new Set(some.map(({ name }) => name));
  return database.transaction(async (transaction) => {
    const registered = await adoptProfiles(transaction, profiles, namesOf(configured));
    const policies = [...configured, ...registered];
    const active = await recordTimetable(transaction, policies, now);
    const names = namesOf(policies);
    // An uploaded finding may be of another machine, and its severity must not stand for the service's own.
    for (const taken of active.filter(({ name, upload }) => upload && names.has(name))) {
      await retireFindings(transaction, taken.id, "accepted", now, announcer);
      await setFindingsAside(transaction, taken, now);
    }
    await adoptFindingRules(transaction, policies, now, announcer);
    const left = active.filter(({ name, upload }) => !upload && !names.has(name));
    const gone = left.filter(({ profile }) => profile === null);
    for (const sandbox of gone) {
      await retireFindings(transaction, sandbox.id, "all", now, announcer);
      await retire(transaction, sandbox, "It was removed from the config", now, announcer);
    }
    const orphans = left.filter(({ profile }) => profile !== null);
    await suspendOrphans(transaction, orphans, now, announcer);
    return gone.map(({ name }) => name);
  });
}
