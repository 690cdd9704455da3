// What a worker records of a selector that it watches. Only a worker with the stored policy may.
import type { Audit, InstanceNews } from "@fencewalk/core";
import { and, desc, eq, isNull, type SQL } from "drizzle-orm";
import type { Database } from "../database.ts";
import type { Announcer } from "../outbox/post.ts";
import { instances, type SandboxRow, sandboxes } from "../schema.ts";
import { type Recorded, recordUnleased } from "./audit.ts";
import { claimInstance, recordInstanceNews } from "./instances.ts";
import { type Known, readKnown } from "./known.ts";

/** A sandbox of the config, as a worker has it. */
export interface Watched {
  name: string;
  policyHash: string;
}

export interface Claim extends Known {
  sandboxId: number;
}

function isCurrentRow({ name, policyHash }: Watched): SQL | undefined {
  const isCurrent = and(eq(sandboxes.policyHash, policyHash), isNull(sandboxes.retiredAt));
  return and(eq(sandboxes.name, name), isCurrent);
}

function holding<Answer>(
  database: Database,
  watched: Watched,
  work: (transaction: Database, sandbox: SandboxRow) => Promise<Answer>,
): Promise<Answer | undefined> {
  return database.transaction(async (transaction) => {
    const [sandbox] = await transaction
      .select()
      .from(sandboxes)
      .where(isCurrentRow(watched))
      .for("no key update");
    return sandbox && work(transaction, sandbox);
  });
}

/** What a watch begins with: where the last one left off, and what is known should the database go away. */
export async function readWatch(
  database: Database,
  name: string,
): Promise<{ since?: Date; claim: Claim } | undefined> {
  const [row] = await database
    .select({ sandbox: sandboxes, seenAt: instances.seenAt })
    .from(sandboxes)
    .leftJoin(instances, eq(instances.sandboxId, sandboxes.id))
    .where(eq(sandboxes.name, name))
    .orderBy(desc(instances.id))
    .limit(1);
  if (!row) return undefined;
  const { id: sandboxId, isWatched, idleSince } = row.sandbox;
  const since = (isWatched && (row.seenAt ?? idleSince)) || undefined;
  return { since, claim: { sandboxId, ...(await readKnown(database, sandboxId)).known } };
}

/** Gives what the audit of an instance that has started must know, unless the caller is not to make one. */
export async function claimStart(
  database: Database,
  watched: Watched,
  start: Parameters<typeof claimInstance>[2],
): Promise<Claim | undefined> {
  const [sandbox] = await database.select().from(sandboxes).where(isCurrentRow(watched));
  if (!sandbox || sandbox.pausedAt) return undefined;
  if (!(await claimInstance(database, sandbox.id, start))) return undefined;
  return { sandboxId: sandbox.id, ...(await readKnown(database, sandbox.id)).known };
}

export function recordStartAudit(
  database: Database,
  watched: Watched,
  auditId: string,
  audit: Audit,
  announcer: Announcer,
): Promise<Recorded | undefined> {
  const unleased = { auditId, trigger: "start", policyHash: watched.policyHash } as const;
  return holding(database, watched, (transaction, sandbox) =>
    recordUnleased(transaction, sandbox, unleased, audit, announcer),
  );
}

export function recordWatchNews(
  database: Database,
  watched: Watched,
  news: InstanceNews,
): Promise<void> {
  return holding(database, watched, (transaction, sandbox) =>
    recordInstanceNews(transaction, sandbox, news),
  );
}
