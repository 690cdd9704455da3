import { createHash } from "node:crypto";

export interface Random {
  /** A whole number, of which `high` is the greatest. */
  between(low: number, high: number): number;
  pick<Item>(items: readonly Item[]): Item;
}

/** The same seed gives the same choices. */
export function seeded(seed: string): Random {
  let draws = 0;
  const between = (low: number, high: number): number => {
    const digest = createHash("sha256").update(`${seed} ${draws++}`).digest();
    return low + (digest.readUInt32BE() % (high - low + 1));
  };
  const pick = <Item>(items: readonly Item[]): Item => items[between(0, items.length - 1)] as Item;
  return { between, pick };
}
