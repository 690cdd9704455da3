// Counts and filters by `currentState`. SQL only gathers the rule's inputs, so there is no second rule.
import {
  CURRENT_STATES,
  type CurrentState,
  currentState,
  type Family,
  FINDING_STATES,
  type FindingState,
  VERDICTS,
} from "@fencewalk/core";
import { inArray, type SQL, sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import { checks, findings, sandboxes } from "../schema.ts";
import { idList, timeAt } from "./fragments.ts";

/** Every set of inputs, by the key that `inputsAt` gives it. */
const STATE_BY_INPUTS = new Map<string, CurrentState>(
  [...VERDICTS, null].flatMap((verdict) =>
    FINDING_STATES.flatMap((finding) =>
      Array.from({ length: 32 }, (_, bits) => {
        const has = (bit: number): boolean => (bits & bit) > 0;
        const doubts = {
          retired: has(1),
          paused: has(2),
          stale: has(4),
          blind: has(8),
          idle: has(16),
        };
        return [`${verdict} ${finding} ${bits}`, currentState(verdict, finding, doubts)] as const;
      }),
    ),
  ),
);

export function isStaleAt(now: Date): SQL {
  const { status, idleSince, freshUntil } = sandboxes;
  return sql`((${status} is not null or ${idleSince} is not null)
    and coalesce(${freshUntil} <= ${timeAt(now)}, true))`;
}

/** An acceptance that has run out counts no longer, though the scheduler has yet to see it. */
function isAcceptedAt(now: Date): SQL {
  return sql`(accepted and coalesce(acceptance->>'until' >= ${now.toISOString()}, true))`;
}

const openFindings = sql`${findings} join ${checks} own on own.id = check_id and resolved_at is null`;

/** Whether a sandbox, or one of its families, has an open finding that is not accepted. */
export function hasOpenFindingAt(now: Date, family?: Family): SQL {
  return sql`(${sandboxes.id} in (select sandbox_id from ${openFindings}
    where not ${isAcceptedAt(now)} and ${family ? sql`own.family = ${family}` : sql`true`}))`;
}

/** The rule's inputs for a sandbox, or for one of its families, as a key. */
function inputsAt(now: Date, family?: Family): SQL<string> {
  const { id, status, families, retiredAt, pausedAt, blindSince, idleSince } = sandboxes;
  const verdict = family ? sql`coalesce(${families} ->> ${family}::text, 'skipped')` : status;
  // One object for all sandboxes, which is made once. A subquery for each would read all its checks.
  const findingById = sql`(
    select jsonb_object_agg(sandbox_id, finding) from (
      select sandbox_id, case when bool_and(${isAcceptedAt(now)}) then 'accepted' else 'open' end as finding
      from ${openFindings} where ${family ? sql`own.family = ${family}` : sql`true`} group by 1
    ) worst)`;
  return sql`concat_ws(' ', case when ${status} is null then 'null' else ${verdict} end,
    coalesce(${findingById} ->> ${id}::text, 'null'),
    (${retiredAt} is not null)::int + 2 * (${pausedAt} is not null)::int
      + 4 * ${isStaleAt(now)}::int + 8 * (${blindSince} is not null)::int
      + 16 * (${idleSince} is not null)::int)`;
}

export function isInState(states: readonly CurrentState[], now: Date, family?: Family): SQL {
  const keys = [...STATE_BY_INPUTS].flatMap(([key, state]) => (states.includes(state) ? key : []));
  return inArray(inputsAt(now, family), keys);
}

export async function countByState(
  database: Database,
  now: Date,
): Promise<Record<CurrentState, number>> {
  const query = sql`select ${inputsAt(now)} as key, count(*)::int as count from ${sandboxes} group by 1`;
  const rows = await rowsFor<{ key: string; count: number }>(database, query);
  const counts = CURRENT_STATES.map((state) => {
    const own = rows.filter(({ key }) => STATE_BY_INPUTS.get(key) === state);
    return [state, own.reduce((sum, { count }) => sum + count, 0)];
  });
  return Object.fromEntries(counts);
}

/** What the open findings of one family of a sandbox come to. */
export interface FamilyFindings {
  owner: number;
  family: Family;
  finding: NonNullable<FindingState>;
}

/** A family that has findings of both kinds has two rows. */
export function readFamilyFindings(
  database: Database,
  sandboxIds: readonly number[],
  now: Date,
): Promise<FamilyFindings[]> {
  const query = sql`
    select distinct sandbox_id::float8 as owner, own.family,
      case when ${isAcceptedAt(now)} then 'accepted' else 'open' end as finding
    from ${openFindings} where sandbox_id = any(${idList(sandboxIds)})`;
  return rowsFor(database, query);
}
