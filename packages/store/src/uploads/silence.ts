// A sandbox whose uploads name a schedule is blind once its runner falls silent.
import { MAX_BACKLOG_MS, MAX_WAIT_MS } from "@fencewalk/core";
import { and, eq, isNotNull, isNull, lt, min } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import type { Announcer } from "../outbox/post.ts";
import { markBlind } from "../records/blindness.ts";
import { cutFreshness } from "../records/freshness.ts";
import type { Blinded, Watch } from "../records/overdue.ts";
import { isAlive } from "../records/processes.ts";
import { processes, sandboxes } from "../schema.ts";

/** The rest wait for the next round, so that one transaction holds up little else. */
const BLINDED_AT_ONCE = 200;

const SILENT =
  "An upload is overdue. Check that its runner is running, reaches this service and has a valid token.";
const NO_API = "An upload is overdue, and no API is running to take it. Start fencewalk api.";

/** Gives nothing while runners have not had time to deliver since the service was away. */
async function reasonFor(database: Database, watch: Watch): Promise<string | undefined> {
  const { now, watchedSince } = watch;
  if (watchedSince > later(now, -MAX_WAIT_MS)) return undefined;
  const [api] = await database
    .select({ since: min(processes.startedAt) })
    .from(processes)
    .where(and(eq(processes.role, "api"), isAlive(now)));
  if (!api?.since) return NO_API;
  return api.since > later(now, -MAX_WAIT_MS) ? undefined : SILENT;
}

/** Makes the sandboxes blind whose uploads are overdue, and names them. */
export async function blindSilent(
  database: Database,
  watch: Watch,
  announcer: Announcer,
): Promise<Blinded> {
  const { now } = watch;
  const reason = await reasonFor(database, watch);
  if (!reason) return [];
  // The API's downtime is excused, but not for ever: nothing else would tell of it.
  const deadline = reason === NO_API ? later(now, -MAX_BACKLOG_MS) : now;
  const { upload, silentAt, retiredAt, pausedAt, blindSince } = sandboxes;
  const isOwing = and(isNotNull(upload), isNull(retiredAt), isNull(pausedAt), isNull(blindSince));
  return database.transaction(async (transaction) => {
    const silent = await transaction
      .select()
      .from(sandboxes)
      .where(and(isOwing, lt(silentAt, deadline)))
      .limit(BLINDED_AT_ONCE)
      .for("no key update", { skipLocked: true });
    await cutFreshness(transaction, silent, now, now);
    for (const row of silent) await markBlind(transaction, row, reason, { at: now, announcer });
    return silent.map(({ name }) => ({ sandbox: name, reason }));
  });
}
