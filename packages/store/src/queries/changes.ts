import { type Change, type ChangeSet, changesSince, type Page } from "@fencewalk/core";
import { and, desc, eq, gte, isNull, lt, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { factSpans, sandboxes } from "../schema.ts";
import { afterNumber, type PageRequest, toPage } from "./page.ts";
import { hasEachWord, inColumn, textsMention } from "./search.ts";

/** How far back to look for a fact that the last audits could not read. */
const ROWS_REMEMBERED = 4;

type Row = typeof factSpans.$inferSelect;

export async function changesAt(
  database: Database,
  { sandboxId, fromSequence, instances }: Pick<Row, "sandboxId" | "fromSequence" | "instances">,
): Promise<Change[]> {
  const earlier = await database
    .select({ instances: factSpans.instances, unrest: factSpans.unrest })
    .from(factSpans)
    .where(and(eq(factSpans.sandboxId, sandboxId), lt(factSpans.fromSequence, fromSequence)))
    .orderBy(desc(factSpans.fromSequence))
    .limit(ROWS_REMEMBERED);
  return changesSince(earlier, instances);
}

/** Newest first. */
export async function listChanges(
  database: Database,
  request: PageRequest & { q?: string; sandbox?: string; from?: Date; to?: Date },
): Promise<Page<ChangeSet>> {
  const { id, sandboxId, fromSequence, startedAt, changes, instances } = factSpans;
  const ownId = sql`(select id from ${sandboxes} where name = ${request.sandbox})`;
  const summaries = sql`jsonb_path_query_array(${changes}, '$[*].summary')::text`;
  const wanted = and(
    sql`${changes} is distinct from '[]'::jsonb and ${fromSequence} > 1`,
    request.sandbox ? eq(sandboxId, ownId) : undefined,
    request.from && gte(startedAt, request.from),
    request.to && lt(startedAt, request.to),
    hasEachWord(request.q, (word) => [
      inColumn(sandboxes.name, word),
      isNull(changes),
      // As JSON, which is faster than each summary apart. What it lets through is checked below.
      inColumn(summaries, JSON.stringify(word).slice(1, -1)),
    ]),
  );
  const needed = sql<
    Row["instances"]
  >`case when ${changes} is null then ${instances} else '[]' end`;
  const found: { key: number; set: ChangeSet }[] = [];
  // A row without stored changes may turn out not to be wanted, so one batch may not fill the page.
  for (let before = afterNumber(request); ; ) {
    const rows = await database
      .select({
        ...{ id, sandboxId, fromSequence, startedAt, changes },
        instances: needed.mapWith(instances),
        sandbox: sandboxes.name,
      })
      .from(factSpans)
      .innerJoin(sandboxes, eq(sandboxes.id, sandboxId))
      .where(and(wanted, before === undefined ? undefined : lt(id, before)))
      .orderBy(desc(id))
      .limit(request.limit + 1);
    for (const row of rows) {
      const told = row.changes ?? (await changesAt(database, row));
      const set = { sandbox: row.sandbox, at: row.startedAt.toISOString(), changes: told };
      const texts = [row.sandbox, ...told.map(({ summary }) => summary)];
      if (told.length > 0 && textsMention(request.q, texts)) found.push({ key: row.id, set });
    }
    if (found.length > request.limit || rows.length <= request.limit) break;
    before = rows.at(-1)?.id;
  }
  return toPage(
    found,
    request,
    ({ key }) => key,
    ({ set }) => set,
  );
}
