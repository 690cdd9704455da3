import type { ChangeSet, Page } from "@fencewalk/core";
import { and, desc, eq, gte, lt, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { factSpans, sandboxes } from "../schema.ts";
import { afterNumber, type PageRequest, toPage } from "./page.ts";
import { hasEachWord, inColumn } from "./search.ts";

function inSummary(word: string): SQL | undefined {
  const summaries = sql`jsonb_path_query_array(${factSpans.changes}, '$[*].summary')`;
  return and(
    // A look at the whole JSON is faster, and rules out most rows. It also matches the punctuation.
    inColumn(sql`${summaries}::text`, JSON.stringify(word).slice(1, -1)),
    sql`exists (select from jsonb_array_elements_text(${summaries}) summary
      where ${inColumn(sql`summary`, word)})`,
  );
}

/** Newest first. */
export async function listChanges(
  database: Database,
  request: PageRequest & { q?: string; sandbox?: string; from?: Date; to?: Date },
): Promise<Page<ChangeSet>> {
  const { id, sandboxId, startedAt, changes } = factSpans;
  const ownId = sql`(select id from ${sandboxes} where name = ${request.sandbox})`;
  const before = afterNumber(request);
  const wanted = and(
    sql`${changes} <> '[]'::jsonb`,
    request.sandbox ? eq(sandboxId, ownId) : undefined,
    request.from && gte(startedAt, request.from),
    request.to && lt(startedAt, request.to),
    hasEachWord(request.q, (word) => [inColumn(sandboxes.name, word), inSummary(word)]),
    before === undefined ? undefined : lt(id, before),
  );
  const rows = await database
    .select({ id, startedAt, changes, sandbox: sandboxes.name })
    .from(factSpans)
    .innerJoin(sandboxes, eq(sandboxes.id, sandboxId))
    .where(wanted)
    .orderBy(desc(id))
    .limit(request.limit + 1);
  return toPage(
    rows,
    request,
    (row) => row.id,
    (row) => ({ sandbox: row.sandbox, at: row.startedAt.toISOString(), changes: row.changes }),
  );
}
