// Every open finding stands under an open cause. Call these with the sandbox's row held.
import { isDeepStrictEqual } from "node:util";
import {
  type Cause,
  checkKey,
  plainLines,
  plainText,
  type RetiredSandbox,
  standingOfCause,
} from "@fencewalk/core";
import { and, count, eq, isNull, max, min, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { byOwner } from "../queries/fragments.ts";
import { causes, checks, findings, sandboxes } from "../schema.ts";
import type { Tracked } from "./history.ts";
import { belongsTo } from "./outliving.ts";

const MAX_SUMMARY_LENGTH = 1000;
const MAX_FIX_LENGTH = 20_000;

/** The numbers of causes' records, by their ids. */
export type CauseNumbers = ReadonlyMap<string, number>;

/** An escape that comes with no cause stays under its finding's, or else goes under its probe. */
export function withCause(tracked: Tracked): Tracked {
  const { result, finding } = tracked;
  if (result?.verdict !== "escaped" || result.cause) return tracked;
  return { ...tracked, result: { ...result, cause: finding?.cause ?? result.probe } };
}

/** Both may quote the sandbox, and Postgres would refuse the whole audit for one NUL. */
function storedText({ summary, fix }: Cause): Pick<Cause, "summary" | "fix"> {
  return { summary: plainText(summary, MAX_SUMMARY_LENGTH), fix: plainLines(fix, MAX_FIX_LENGTH) };
}

/**
 * Finds or makes the record of each escape's cause. Only a whole audit rewrites the text of one that
 * is open. A `retired` sandbox has records of its own, since its name may stand for another by now.
 */
export async function openCauses(
  database: Database,
  tracked: readonly Tracked[],
  described: readonly Cause[] | undefined,
  {
    at,
    source,
    retired = null,
  }: { at: Date; source: "audit" | "proof"; retired?: RetiredSandbox | null },
): Promise<CauseNumbers> {
  const numbers = new Map<string, number>();
  for (const { check, result } of tracked) {
    if (result?.verdict !== "escaped" || !result.cause || numbers.has(result.cause)) continue;
    const { sandboxId } = check;
    const { cause: id, severity } = result;
    const given = described?.find((each) => each.id === id);
    const text = given && storedText(given);
    const isOpen = and(
      eq(causes.sandboxId, sandboxId),
      eq(causes.id, id),
      isNull(causes.resolvedAt),
      belongsTo(causes, retired),
    );
    const [open] = await database.select().from(causes).where(isOpen);
    const values = { sandboxId, id, severity, ...text, openedAt: at, retiredSandbox: retired };
    const [row] = open ? [open] : await database.insert(causes).values(values).returning();
    if (!row) throw new Error("a cause was not stored");
    numbers.set(id, row.number);
    if (text && source === "audit" && (text.summary !== row.summary || text.fix !== row.fix)) {
      await database.update(causes).set(text).where(eq(causes.number, row.number));
    }
  }
  return numbers;
}

/** Brings a sandbox's causes into line with their findings. Call it after any change to those, before alerting. */
export async function settleCauses(database: Database, sandboxId: number, at: Date): Promise<void> {
  const isUnsettled = and(eq(causes.sandboxId, sandboxId), isNull(causes.resolution));
  const rows = await database
    .select({ row: causes, sandbox: sandboxes.name })
    .from(causes)
    .innerJoin(sandboxes, eq(sandboxes.id, causes.sandboxId))
    .where(isUnsettled);
  if (rows.length === 0) return;
  const { severity, accepted, resolution } = findings;
  const regression = sql<boolean>`${findings.lastContainedAt} is not null`;
  const { probe, target } = checks;
  const likeness = { probe, target, severity, accepted, resolution, regression };
  const tallies = await database
    .select({
      owner: causes.number,
      ...likeness,
      count: count(),
      firstOpenedAt: sql`${min(findings.openedAt)}`.mapWith(findings.openedAt),
      lastResolvedAt: max(findings.resolvedAt),
    })
    .from(causes)
    .innerJoin(findings, eq(findings.causeNumber, causes.number))
    .innerJoin(checks, eq(checks.id, findings.checkId))
    .where(isUnsettled)
    .groupBy(causes.number, ...Object.values(likeness));
  const byCause = byOwner(tallies);
  for (const { row, sandbox } of rows) {
    const own = byCause.get(row.number) ?? [];
    const texts = [sandbox, row.id, row.summary, ...new Set(own.map(checkKey).sort())];
    const searchText = texts.join("\n").toLowerCase();
    const standing = { ...standingOfCause(row, own, at), searchText };
    if (isDeepStrictEqual({ ...row, ...standing }, row)) continue;
    await database.update(causes).set(standing).where(eq(causes.number, row.number));
  }
}
