// A person ends the findings that no audit can show fixed.
import type { Closed, FindingView, Leak } from "@fencewalk/core";
import { and, eq, inArray, isNull, type SQL, sql } from "drizzle-orm";
import { batches, type Database } from "../database.ts";
import { bringIntoStep } from "../outbox/in-step.ts";
import type { Announcer } from "../outbox/post.ts";
import { timeAt } from "../queries/fragments.ts";
import {
  causes,
  checks,
  findings,
  instances,
  type SandboxRow,
  sandboxes,
  spans,
} from "../schema.ts";
import { settleCauses } from "./causes.ts";
import { lockSandbox } from "./lock-sandbox.ts";
import { isOpenUnder } from "./outliving.ts";
import { reviewSandbox } from "./review.ts";

export type ToClose = { findingId: number } | { causeNumber: number } | { sandbox: string };

async function ownerOf(database: Database, which: ToClose): Promise<number | undefined> {
  const owners =
    "sandbox" in which
      ? database
          .select({ id: sandboxes.id })
          .from(sandboxes)
          .where(eq(sandboxes.name, which.sandbox))
      : "causeNumber" in which
        ? database
            .select({ id: causes.sandboxId })
            .from(causes)
            .where(eq(causes.number, which.causeNumber))
        : database
            .select({ id: checks.sandboxId })
            .from(findings)
            .innerJoin(checks, eq(checks.id, findings.checkId))
            .where(eq(findings.id, which.findingId));
  return (await owners)[0]?.id;
}

function isAmong(which: ToClose): SQL | undefined {
  if ("findingId" in which) return eq(findings.id, which.findingId);
  return "causeNumber" in which ? eq(findings.causeNumber, which.causeNumber) : undefined;
}

/** Gives a test of whether what leaked may still run. Only of a watched selector is that known. */
async function runningIn(
  database: Database,
  sandbox: SandboxRow,
): Promise<(leaks: readonly Leak[]) => boolean> {
  if (!sandbox.isWatched) return () => true;
  if (sandbox.idleSince) return () => false;
  const running = await database
    .select({ id: instances.engineId, name: instances.name })
    .from(instances)
    .where(and(eq(instances.sandboxId, sandbox.id), isNull(instances.endedAt)));
  const mayRun = ({ instance }: Leak): boolean =>
    !instance ||
    running.some(({ id, name }) => (instance.id ? id === instance.id : name === instance.name));
  return (leaks) => leaks.length === 0 || leaks.some(mayRun);
}

/**
 * Closes a finding, or those of a cause or a sandbox, with one alert. One that the last audit saw
 * escape stays open while what leaked may still run, since the next would open it again. Gives
 * undefined if there is no such thing.
 */
export function closeFindings(
  database: Database,
  which: ToClose,
  closure: NonNullable<FindingView["closure"]>,
  now: Date,
  announcer: Announcer,
): Promise<Closed | undefined> {
  return database.transaction(async (transaction) => {
    const sandboxId = await ownerOf(transaction, which);
    const sandbox = sandboxId && (await lockSandbox(transaction, sandboxId));
    if (!sandbox) return undefined;
    const { id, leaks, retiredSandbox } = findings;
    const isEscaping = and(
      eq(spans.verdict, "escaped"),
      isNull(spans.toSequence),
      isNull(retiredSandbox),
    );
    const open = await transaction
      .select({ id, leaks, escape: spans.id })
      .from(findings)
      .leftJoin(spans, and(eq(spans.checkId, findings.checkId), isEscaping))
      .where(and(isOpenUnder(transaction, sandbox.id), isAmong(which)));
    const mayRun = await runningIn(transaction, sandbox);
    const closing = open.filter((each) => !each.escape || !mayRun(each.leaks));
    const answer = {
      sandbox: sandbox.name,
      closed: closing.length,
      stillEscaping: open.length - closing.length,
    };
    if (closing.length === 0) return answer;

    for (const ids of batches(closing.map((each) => each.id))) {
      const end = { resolvedAt: now, resolution: "closed", closure } as const;
      await transaction.update(findings).set(end).where(inArray(id, ids));
    }
    await settleCauses(transaction, sandbox.id, now);
    await bringIntoStep(transaction, sandbox.id, { at: now, announcer });
    const isOwn = eq(sandboxes.id, sandbox.id);
    await transaction.update(sandboxes).set({ steady: null }).where(isOwn);
    if (closing.some((each) => each.escape)) {
      // Its status rested on an instance that is gone, so those that run are to give a new one.
      await reviewSandbox(transaction, sandbox.id, now, announcer);
      const nextAuditAt = sql`least(${sandboxes.nextAuditAt}, ${timeAt(now)})`;
      await transaction.update(sandboxes).set({ nextAuditAt }).where(isOwn);
    }
    return answer;
  });
}
