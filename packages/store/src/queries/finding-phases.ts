import { type FindingLife, type FindingPhase, findingPhases, type Stretch } from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { type Database, rowsFor } from "../database.ts";
import { checks, findings } from "../schema.ts";
import { byOwner, idList, inMs, timeAt } from "./fragments.ts";

export type PhasesByOwner = Map<number, FindingPhase[]>;

/** What the findings of some sandboxes, or of some checks, add to their lanes. */
export interface Findings {
  phases: PhasesByOwner;
  /** When one was open that had outlived its sandbox. */
  outlived: Map<number, Stretch[]>;
}

type Row = FindingLife & { sandboxId: number; checkId: number; outlivedAt: number | null };

/** When some sandboxes' findings were open or accepted, by the id of the sandbox and of the check. */
export async function readPhases(
  database: Database,
  sandboxIds: readonly number[],
  { from, to }: Stretch,
): Promise<{ bySandbox: Findings; byCheck: Findings }> {
  const query = sql`
    select sandbox_id::float8 as "sandboxId", check_id::float8 as "checkId",
      ${inMs(sql`opened_at`)} as "from", ${inMs(sql`least(resolved_at, ${timeAt(to)})`)} as "to",
      accepted_spans as "acceptedSpans", ${inMs(sql`outlived_at`)} as "outlivedAt"
    from ${checks} own, lateral (
      select * from ${findings}
      where check_id = own.id and opened_at < ${timeAt(to)}
        and (resolved_at is null or resolved_at > ${timeAt(from)})
      offset 0
    ) finding where sandbox_id = any(${idList(sandboxIds)})`;
  const rows = await rowsFor<Row>(database, query);
  const by = (key: "sandboxId" | "checkId"): Findings => {
    const groups = byOwner(rows.map((row) => ({ ...row, owner: row[key] })));
    const outlived = rows.flatMap((row) => {
      const after = { owner: row[key], from: Math.max(from, row.outlivedAt ?? to), to: row.to };
      return after.from < after.to ? after : [];
    });
    const phases = new Map([...groups].map(([owner, lives]) => [owner, findingPhases(lives)]));
    return { phases, outlived: byOwner(outlived) };
  };
  return { bySandbox: by("sandboxId"), byCheck: by("checkId") };
}
