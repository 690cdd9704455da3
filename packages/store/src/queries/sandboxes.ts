import {
  currentState,
  FAMILIES,
  type FindingState,
  gapFields,
  NO_SCHEDULE,
  type Page,
  type SandboxStatus,
  type SandboxView,
  worstState,
} from "@fencewalk/core";
import { eq } from "drizzle-orm";
import type { Database } from "../database.ts";
import { NO_POLICY } from "../records/profiles.ts";
import { discoveries, type SandboxRow, sandboxes } from "../schema.ts";
import { type FamilyFindings, readFamilyFindings } from "./current-states.ts";
import { byOwner } from "./fragments.ts";
import { countInstances } from "./instances.ts";
import { iso, type PageRequest, toPage } from "./page.ts";
import { matchingRows, type SandboxFilter } from "./sandbox-filter.ts";

function worstFinding(some: readonly FamilyFindings[]): FindingState {
  return worstState(some.map(({ finding }) => finding)) ?? null;
}

/** A door that was seen open stays open until it is seen shut, though what leaked has ended. */
function statusOf(row: SandboxRow, isStale: boolean, finding: FindingState): SandboxStatus {
  if (finding === "open" && (row.idleSince || row.retiredAt)) return "escaped";
  const known = row.idleSince ? "idle" : row.status;
  return isStale && known !== "escaped" ? "stale" : (known ?? "unaudited");
}

function sandboxView(
  row: SandboxRow,
  now: Date,
  open: readonly FamilyFindings[] = [],
): SandboxView {
  const idle = row.idleSince !== null;
  const stale = (row.status !== null || idle) && (row.freshUntil ?? now) <= now;
  const isScheduled =
    !row.pausedAt && !row.retiredAt && row.policyHash !== NO_POLICY && row.schedule !== NO_SCHEDULE;
  const [paused, blind] = [row.pausedAt !== null, row.blindSince !== null];
  const doubts = { retired: row.retiredAt !== null, paused, stale, blind, idle };
  const familyStates = FAMILIES.map((family) => {
    const verdict = row.status && (row.families[family] ?? "skipped");
    const finding = worstFinding(open.filter((each) => each.family === family));
    return [family, currentState(verdict, finding, doubts)];
  });
  const accepted = open.filter(({ finding }) => finding === "accepted");
  return {
    name: row.name,
    status: statusOf(row, stale, worstFinding(open)),
    state: currentState(row.status, worstFinding(open), doubts),
    familyStates: Object.fromEntries(familyStates),
    stale,
    blind,
    blindSince: iso(row.blindSince),
    blindReason: row.blindReason,
    paused,
    watched: row.isWatched,
    idleSince: iso(row.idleSince),
    schedule: row.schedule,
    timezone: row.timezone,
    // A name that was registered again keeps the time only for its history's sake.
    lastAuditAt: row.status && iso(row.lastAuditAt),
    lastAuditId: row.lastAuditId,
    nextAuditAt: isScheduled ? row.nextAuditAt.toISOString() : null,
    families: row.families,
    acceptedFamilies: FAMILIES.filter((each) => accepted.some(({ family }) => family === each)),
    ...gapFields(row.gaps),
    source: (row.upload && "upload") ?? (row.profile === null ? "config" : "api"),
    profile: row.profile,
    target: row.target,
    retiredAt: iso(row.retiredAt),
  };
}

/** Gives the view of any of these rows. */
export async function viewsOf(
  database: Database,
  rows: readonly SandboxRow[],
  now: Date,
): Promise<(row: SandboxRow) => SandboxView> {
  const ids = rows.map(({ id }) => id);
  const open = byOwner(await readFamilyFindings(database, ids, now));
  return (row) => sandboxView(row, now, open.get(row.id));
}

export async function listSandboxes(
  database: Database,
  request: PageRequest & SandboxFilter,
  now: Date,
): Promise<Page<SandboxView>> {
  const rows = await matchingRows(database, request, now);
  return toPage(rows, request, (row) => row.name, await viewsOf(database, rows, now));
}

export async function sandboxRow(
  database: Database,
  name: string,
): Promise<SandboxRow | undefined> {
  return (await database.select().from(sandboxes).where(eq(sandboxes.name, name)))[0];
}

/** A retired one too. */
export async function getSandbox(
  database: Database,
  name: string,
  now: Date,
): Promise<SandboxView | undefined> {
  const [found] = await database
    .select({ row: sandboxes, kept: discoveries })
    .from(sandboxes)
    .leftJoin(discoveries, eq(discoveries.sandboxId, sandboxes.id))
    .where(eq(sandboxes.name, name));
  if (!found) return undefined;
  const { row, kept } = found;
  const view = (await viewsOf(database, [row], now))(row);
  if (row.isWatched) view.instances = await countInstances(database, now, row.id);
  if (!kept) return view;
  const discoveredAt = (kept.lastSeenAt ?? row.lastAuditAt)?.toISOString();
  return { ...view, discovered: kept.discovered, discoveredAt };
}
