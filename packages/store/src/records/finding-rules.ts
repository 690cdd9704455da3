import { isDeepStrictEqual } from "node:util";
import { type AcceptedRisk, DEFAULT_RESOLVE_AFTER } from "@fencewalk/core";
import { inArray, isNull } from "drizzle-orm";
import { batches, type Database } from "../database.ts";
import type { Announcer } from "../outbox/post.ts";
import { sandboxes } from "../schema.ts";
import { reviewSandbox } from "./review.ts";

/** What the config says of a sandbox's findings. */
export interface FindingRules {
  resolveAfter?: number;
  accept?: AcceptedRisk[];
}

export function rulesOf({ resolveAfter, accept }: FindingRules): Required<FindingRules> {
  return { resolveAfter: resolveAfter ?? DEFAULT_RESOLVE_AFTER, accept: accept ?? [] };
}

/** Stores the rules that have changed. An `accept` entry counts from the moment it comes or goes. */
export async function adoptFindingRules(
  database: Database,
  policies: readonly (FindingRules & { name: string })[],
  now: Date,
  announcer: Announcer,
): Promise<void> {
  const { id, name, auditCount, resolveAfter, accept } = sandboxes;
  const rows = await database
    .select({ id, name, auditCount, rules: { resolveAfter, accept } })
    .from(sandboxes)
    .where(isNull(sandboxes.retiredAt));
  const stored = new Map(rows.map((row) => [row.name, row]));
  // A profile gives thousands of sandboxes the same rules.
  const changed = new Map<string, { rules: Required<FindingRules>; ids: number[] }>();
  const toReview: number[] = [];
  for (const policy of policies) {
    const row = stored.get(policy.name);
    const rules = rulesOf(policy);
    if (!row || isDeepStrictEqual(row.rules, rules)) continue;
    const key = JSON.stringify(rules);
    const group = changed.get(key) ?? { rules, ids: [] };
    group.ids.push(row.id);
    changed.set(key, group);
    if (row.auditCount > 0) toReview.push(row.id);
  }
  for (const { rules, ids } of changed.values()) {
    for (const batch of batches(ids)) {
      await database.update(sandboxes).set(rules).where(inArray(id, batch));
    }
  }
  for (const each of toReview) await reviewSandbox(database, each, now, announcer);
}
