import {
  type Change,
  changesBetween,
  changesSince,
  checkKey,
  factsStep,
  type InstanceFacts,
} from "@fencewalk/core";
import { and, desc, eq, inArray, lt, lte, max, sql } from "drizzle-orm";
import { batches, type Database } from "../database.ts";
import { preparedSelect } from "../prepared.ts";
import { factSpans, spans } from "../schema.ts";
import type { Tracked } from "./history.ts";

/** How far back to look for a fact that the last audits could not read. */
const ROWS_REMEMBERED = 4;

type Row = typeof factSpans.$inferSelect;

interface Occasion {
  sandboxId: number;
  sequence: number;
  at: Date;
}

const factSpanAt = preparedSelect("fact_span_at", (database) =>
  database
    .select()
    .from(factSpans)
    .where(
      and(
        eq(factSpans.sandboxId, sql.placeholder("sandboxId")),
        lte(factSpans.fromSequence, sql.placeholder("sequence")),
      ),
    )
    .orderBy(desc(factSpans.fromSequence))
    .limit(1),
);

async function factsAt(
  database: Database,
  sandboxId: number,
  sequence: number,
): Promise<Row | undefined> {
  const [row] = await factSpanAt(database, { sandboxId, sequence });
  return row;
}

/** By check, the sequence number of the last audit in which it was contained. */
async function lastContained(
  database: Database,
  tracked: Tracked[],
  sequence: number,
): Promise<Map<number, number>> {
  const found = new Map<number, number>();
  for (const { check, span } of tracked) {
    if (span?.verdict === "contained") found.set(check.id, sequence - 1);
  }
  const earlier = tracked.filter(({ check }) => check.lastContainedAt && !found.has(check.id));
  for (const ids of batches(earlier.map(({ check }) => check.id))) {
    const ended = await database
      .select({ checkId: spans.checkId, end: max(spans.toSequence) })
      .from(spans)
      .where(and(inArray(spans.checkId, ids), eq(spans.verdict, "contained")))
      .groupBy(spans.checkId);
    for (const { checkId, end } of ended) if (end !== null) found.set(checkId, end - 1);
  }
  return found;
}

/** A late token comes without facts, and the sandbox's latest stand in for them. */
export async function explainEscapes(
  database: Database,
  { sandboxId, sequence }: Omit<Occasion, "at">,
  tracked: Tracked[],
  given: readonly InstanceFacts[] | undefined,
): Promise<Map<number, Change[]>> {
  const escapes = tracked.filter(
    ({ finding, result }) => result?.verdict === "escaped" && !finding,
  );
  const contained = await lastContained(database, escapes, sequence);
  const [known = {}] = given
    ? []
    : ((await factsAt(database, sandboxId, sequence))?.instances ?? []);
  const audited = given ?? [{ known, escaped: escapes.map(({ check }) => checkKey(check)) }];
  // One opening lets many checks out, and they share their answer.
  const answers = new Map<string, Change[]>();
  const changes = new Map<number, Change[]>();
  for (const { check } of escapes) {
    const then = contained.get(check.id);
    const index = audited.findIndex(({ escaped }) => escaped.includes(checkKey(check)));
    const instance = audited[index];
    if (then === undefined || !instance) continue;
    const question = `${then} ${index}`;
    if (!answers.has(question)) {
      const before = await factsAt(database, sandboxId, then);
      answers.set(
        question,
        changesBetween(before?.instances ?? [], instance.known, before?.unrest),
      );
    }
    changes.set(check.id, answers.get(question) ?? []);
  }
  return changes;
}

async function changesAt(
  database: Database,
  { sandboxId, sequence }: Occasion,
  instances: Row["instances"],
): Promise<Change[]> {
  const earlier = await database
    .select({ instances: factSpans.instances, unrest: factSpans.unrest })
    .from(factSpans)
    .where(and(eq(factSpans.sandboxId, sandboxId), lt(factSpans.fromSequence, sequence)))
    .orderBy(desc(factSpans.fromSequence))
    .limit(ROWS_REMEMBERED);
  return changesSince(earlier, instances);
}

export interface RecordedFacts {
  /** By the id of each check that opens a finding, what changed since it was last contained. */
  changes: Map<number, Change[]>;
  /** No recent change is remembered, which the next audit would have to age. */
  isCalm: boolean;
}

/** Stores an audit's facts if they are news. `tracked` is the state before the audit. */
export async function recordFacts(
  database: Database,
  occasion: Occasion,
  tracked: Tracked[],
  audited: readonly InstanceFacts[] = [],
): Promise<RecordedFacts> {
  const { sandboxId, sequence, at } = occasion;
  const changes = await explainEscapes(database, occasion, tracked, audited);
  const last = await factsAt(database, sandboxId, sequence);
  if (!last && audited.length === 0) return { changes, isCalm: true };
  const isIdle = tracked.every(({ span, result }) => span?.verdict === result?.verdict);
  const known = audited.map((each) => each.known);
  const { action, instances, unrest } = factsStep(last, known, isIdle);
  if (!last || action === "add") {
    const start = { sandboxId, fromSequence: sequence, startedAt: at };
    const news = last ? await changesAt(database, occasion, instances) : [];
    await database.insert(factSpans).values({ ...start, instances, unrest, changes: news });
  } else if (action === "replace" || Object.keys(last.unrest).length > 0) {
    const values = action === "replace" ? { instances, unrest } : { unrest };
    await database.update(factSpans).set(values).where(eq(factSpans.id, last.id));
  }
  return { changes, isCalm: Object.keys(unrest).length === 0 };
}
