// Pieces of SQL that mean the same on Postgres and PGlite.
import { not, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";

/** The planner takes each time for a group of its own, and would sort, on disk, what fits a small hash. */
export function rowsByBucket<Row>(database: Database, query: SQL): Promise<Row[]> {
  return database.transaction(async (transaction) => {
    await transaction.execute(sql`set local enable_sort = off`);
    return rowsFor<Row>(transaction, query);
  });
}

/** postgres.js refuses a Date in raw SQL. A cast from text would be made anew for each row. */
export function timeAt(moment: Date | number): SQL {
  return sql`${new Date(moment).toISOString()}::timestamptz`;
}

/** As a float, which both drivers give as a number. */
export function inMs(time: SQLWrapper): SQL<number> {
  return sql`round(date_part('epoch', ${time}) * 1000)`;
}

export function idList(ids: readonly number[]): SQL {
  return sql`${`{${ids.join()}}`}::text::bigint[]`;
}

/** As one parameter, however long it is. */
export function textList(texts: readonly string[]): SQL {
  return sql`(select json_array_elements_text(${JSON.stringify(texts)}::text::json))`;
}

export function byOwner<Row extends { owner: number }>(rows: Row[]): Map<number, Row[]> {
  const groups = new Map<number, Row[]>();
  for (const row of rows) if (!groups.get(row.owner)?.push(row)) groups.set(row.owner, [row]);
  return groups;
}

export function holds(condition: SQL, wanted: boolean | undefined): SQL | undefined {
  if (wanted === undefined) return undefined;
  return wanted ? condition : not(condition);
}
