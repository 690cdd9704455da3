import { expect, test } from "vitest";
import { pageOfTiers, TIERS } from "./ranking.ts";

test.each([[[3, 4, 5]], [[4, 0, 4]], [[0, 0, 9]], [[4, 0, 0]], [[0, 0, 0]]])(
  "tiers of %j come out once each, in order, in full pages",
  async (sizes) => {
    const lists = sizes.map((size, tier) =>
      Array.from({ length: size }, (_, index) => `${tier}-${index}`),
    );
    const load = async ({ state, cursor = "0", limit }) => {
      const [list, end] = [lists[TIERS.indexOf(state)], Number(cursor) + limit];
      return {
        items: list.slice(Number(cursor), end),
        next: end < list.length ? String(end) : null,
      };
    };
    const pages = [await pageOfTiers(TIERS, { limit: 4 }, load)];
    while (pages.at(-1).next)
      pages.push(await pageOfTiers(TIERS, { limit: 4, cursor: pages.at(-1).next }, load));
    expect(pages.flatMap(({ items }) => items)).toEqual(lists.flat());
    expect(pages.length).toBe(Math.max(1, Math.ceil(lists.flat().length / 4)));
  },
);
