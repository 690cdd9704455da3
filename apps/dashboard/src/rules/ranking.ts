import type { Page } from "@fencewalk/core/views";

/** Lists of states, the most urgent first. The API sorts by name, so each is asked for in turn. */
export const TIERS = [
  "escaped,open",
  "inconclusive,blind,stale,unaudited,paused",
  "accepted,contained,idle",
];

export type LoadTier<Item> = (query: {
  state: string | undefined;
  cursor: string | undefined;
  limit: number;
}) => Promise<Page<Item>>;

/** One page of the tiers laid end to end. Its cursor is a tier's number, and that tier's cursor. */
export async function pageOfTiers<Item>(
  tiers: readonly (string | undefined)[],
  { cursor = "0.", limit }: { cursor?: string | undefined; limit: number },
  load: LoadTier<Item>,
): Promise<Page<Item>> {
  const [, first = "0", inner] = /^(\d)\.(.*)$/.exec(cursor) ?? [];
  const items: Item[] = [];
  for (let tier = Number(first); tier < tiers.length; tier++) {
    const query = { state: tiers[tier], cursor: (tier === Number(first) && inner) || undefined };
    const room = limit - items.length;
    const page = await load({ ...query, limit: Math.max(1, room) });
    // A full page has a next one only if a later tier holds something.
    if (room === 0 && page.items.length > 0) return { items, next: `${tier}.` };
    items.push(...page.items);
    if (page.next) return { items, next: `${tier}.${page.next}` };
  }
  return { items, next: null };
}
