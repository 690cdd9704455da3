// What an audit is told of those before it.
import { sql } from "drizzle-orm";
import QuickLRU from "quick-lru";
import type { Database } from "../database.ts";
import { prepared } from "../prepared.ts";
import { digestOf } from "./digest.ts";

export interface Known {
  /** The keys of the sandbox's checks that were ever conclusive. */
  measuredBefore: ReadonlySet<string>;
  /** By the key of each check that has an open finding, the instances in which it leaked. */
  leakedIn: Readonly<Record<string, readonly string[]>>;
}

/** Sandboxes of one profile have the same checks, so a fleet needs few. */
const MAX_REMEMBERED = 500;
/** By the digest of its content, so an entry is never out of date. */
const remembered = new QuickLRU<string, Known>({ maxSize: MAX_REMEMBERED });

const read = prepared<{ sandboxId: number }, { measured: string[]; leakedIn: Known["leakedIn"] }>(
  "known_checks",
  sql`select coalesce(json_agg(probe || ' ' || target), '[]') as measured,
    coalesce(
      jsonb_object_agg(probe || ' ' || target, jsonb_path_query_array(leaks, '$[*].instance.name'))
        filter (where leaks is not null),
      '{}'
    ) as "leakedIn"
  from fencewalk.checks
  left join fencewalk.findings on check_id = checks.id and resolved_at is null
    and retired_sandbox is null
  where sandbox_id = ${sql.placeholder("sandboxId")} and ever_conclusive`,
);

export async function readKnown(
  database: Database,
  sandboxId: number,
): Promise<{ known: Known; digest: string }> {
  const [{ measured = [], leakedIn = {} } = {}] = await read(database, { sandboxId });
  const digest = digestOf([measured.sort(), leakedIn]);
  const known = remembered.get(digest) ?? { measuredBefore: new Set(measured), leakedIn };
  remembered.set(digest, known);
  return { known, digest };
}

/** `digest` is the one on a steady sandbox's row. */
export async function knownOf(
  database: Database,
  sandboxId: number,
  digest: string | undefined,
): Promise<Known> {
  return remembered.get(digest ?? "") ?? (await readKnown(database, sandboxId)).known;
}
