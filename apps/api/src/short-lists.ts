import { type Page, UsageError } from "@fencewalk/core";
import type { z } from "zod";
import { pageQuery } from "./parameters.ts";

export const shortListQuery = pageQuery.extend({
  limit: pageQuery.shape.limit.unwrap().optional().describe("Without it, the whole list is given."),
});

/** Pages a list that comes from the config. */
export function pageOfList<Item>(
  all: Item[],
  { limit = all.length, cursor }: z.output<typeof shortListQuery>,
  keyOf: (item: Item, place: number) => string,
): Page<Item> {
  const cursors = all.map((item, place) => Buffer.from(keyOf(item, place)).toString("base64url"));
  const start = cursor === undefined ? 0 : cursors.indexOf(cursor);
  if (start < 0) throw new UsageError('cursor: give the "next" of the previous page of this list');
  return { items: all.slice(start, start + limit), next: cursors[start + limit] ?? null };
}
