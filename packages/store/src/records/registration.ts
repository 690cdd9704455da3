import { allowsTarget, NO_GAPS, type SandboxView } from "@fencewalk/core";
import { and, eq, gte, inArray, isNotNull, isNull } from "drizzle-orm";
import type { Database } from "../database.ts";
import type { Announcer } from "../outbox/post.ts";
import { viewsOf } from "../queries/sandboxes.ts";
import {
  acceptances,
  checks,
  discoveries,
  profiles,
  type SandboxRow,
  sandboxes,
  spans,
} from "../schema.ts";
import { keepCoverage } from "./coverage.ts";
import { rulesOf } from "./finding-rules.ts";
import { retireFindings } from "./findings.ts";
import { isSameOrigin, resumeFindings, setFindingsAside } from "./outliving.ts";
import { lockRegistry, type ProfilePolicy } from "./profiles.ts";
import { reviewSandbox } from "./review.ts";
import { retire } from "./sandboxes.ts";
import { entryOf } from "./timetable.ts";

export type Registration =
  | { sandbox: SandboxView }
  | { refusal: "name-taken" }
  | { refusal: "no-profile"; profiles: string[] }
  | { refusal: "other-target"; targets: string[] };

async function answerWith(
  database: Database,
  row: SandboxRow,
  now: Date,
): Promise<{ sandbox: SandboxView }> {
  return { sandbox: (await viewsOf(database, [row], now))(row) };
}

/** The next sandbox of this name must not inherit its acceptances. */
async function revokeAll(database: Database, sandboxId: number, now: Date): Promise<void> {
  const holds = and(isNull(acceptances.revokedAt), gte(acceptances.until, now));
  await database
    .update(acceptances)
    .set({ revokedAt: now })
    .where(and(eq(acceptances.sandboxId, sandboxId), holds));
}

/** Its history stays readable, but no new verdict is held against those of what had the name before. */
async function endChecks(database: Database, former: SandboxRow): Promise<void> {
  const isOwn = eq(checks.sandboxId, former.id);
  const own = database.select({ id: checks.id }).from(checks).where(isOwn);
  await database
    .update(spans)
    .set({ toSequence: former.auditCount + 1, endedAt: former.retiredAt })
    .where(and(inArray(spans.checkId, own), isNull(spans.toSequence)));
  await database
    .update(checks)
    .set({ everConclusive: false, lastContainedAt: null, lastFix: null })
    .where(isOwn);
}

/** The sandbox is due at once. A retired one of that name comes back, with its history. */
export function registerSandbox(
  database: Database,
  given: { name: string; profile: string; target: string },
  now: Date,
): Promise<Registration> {
  return database.transaction(async (transaction): Promise<Registration> => {
    await lockRegistry(transaction, "register");
    const known = (await transaction.select().from(profiles)) as ProfilePolicy[];
    const profile = known.find(({ name }) => name === given.profile);
    if (!profile) return { refusal: "no-profile", profiles: known.map(({ name }) => name).sort() };
    if (!allowsTarget(profile, given.target)) {
      return { refusal: "other-target", targets: profile.targets };
    }
    const isNamed = eq(sandboxes.name, given.name);
    const [former] = await transaction.select().from(sandboxes).where(isNamed).for("no key update");
    const values = { ...entryOf({ ...profile.policy, ...given }, now), ...rulesOf(profile.policy) };
    // What was last seen of the name may have been seen of another target.
    const unseen = {
      retiredAt: null,
      isWatched: false,
      idleSince: null,
      lastAuditId: null,
      status: null,
      families: {},
      gaps: NO_GAPS,
      upload: null,
      silentAt: null,
    };
    const [row] = await transaction
      .insert(sandboxes)
      .values(values)
      .onConflictDoUpdate({
        target: sandboxes.name,
        set: { ...values, ...unseen },
        setWhere: isNotNull(sandboxes.retiredAt),
      })
      .returning();
    if (!row) return { refusal: "name-taken" };
    if (former) await keepCoverage(transaction, former, row.gaps, now);
    if (former && !isSameOrigin(former, row)) await endChecks(transaction, former);
    if (former) await resumeFindings(transaction, row, now);
    await transaction.delete(discoveries).where(eq(discoveries.sandboxId, row.id));
    // One that left the config has kept its own, in case it came back there.
    await revokeAll(transaction, row.id, now);
    return answerWith(transaction, row, now);
  });
}

export type Retirement = { sandbox: SandboxView } | { refusal: "unknown" | "from-config" };

/** Retiring one that the API has retired already changes nothing, so a request may be repeated. */
export function retireSandbox(
  database: Database,
  name: string,
  now: Date,
  announcer: Announcer,
): Promise<Retirement> {
  return database.transaction(async (transaction): Promise<Retirement> => {
    await lockRegistry(transaction, "register");
    const isNamed = eq(sandboxes.name, name);
    const [row] = await transaction.select().from(sandboxes).where(isNamed).for("no key update");
    if (!row) return { refusal: "unknown" };
    const isFromConfig = row.profile === null && !row.upload;
    if (isFromConfig) return { refusal: row.retiredAt ? "unknown" : "from-config" };
    if (row.retiredAt) return answerWith(transaction, row, now);
    // A person has judged what is accepted, unless the acceptance has just run out.
    await reviewSandbox(transaction, row.id, now, announcer);
    await retireFindings(transaction, row.id, "accepted", now, announcer);
    await setFindingsAside(transaction, row, now);
    const retired = await retire(transaction, row, "It was retired", now, announcer);
    await revokeAll(transaction, row.id, now);
    return answerWith(transaction, retired, now);
  });
}
