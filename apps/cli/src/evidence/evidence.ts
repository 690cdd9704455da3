// The report as data: `--format json` prints it, and the page is made from it.
import {
  EXPOSURE_KINDS,
  type ExposureKind,
  type ExposurePage,
  type ExposureView,
  SEVERITIES,
} from "@fencewalk/core";
import { counted } from "../counted.ts";

/** Worst first. `part` was contained from its first audit to its retirement, but not all the period. */
export const STANDINGS = ["open", "unmeasured", "accepted", "part", "contained"] as const;
export type Standing = (typeof STANDINGS)[number];

export type Times = Pick<ExposureView, `${ExposureKind}Ms`>;
export type SandboxEvidence = ExposureView & { standing: Standing };

export interface Scope extends Omit<ExposurePage, "items" | "next"> {
  generatedAt: string;
  /** What narrowed it to some of the sandboxes. */
  filter: { sandbox?: string; search?: string };
}

export interface Evidence extends Scope {
  periodMs: number;
  /** Of all sandboxes together. */
  standing: Standing;
  answer: string;
  /** The times of all sandboxes together, and how many have each standing. */
  totals: Times & { byStanding: Record<Standing, number> };
  /** Worst first. */
  sandboxes: SandboxEvidence[];
}

function standingOf(view: ExposureView): Standing {
  const { containedMs, openMs, acceptedMs, unmeasuredMs, unmeasured } = view;
  if (openMs + unmeasured.findingOpenMs > 0) return "open";
  if (unmeasuredMs > unmeasured.absentMs || containedMs + acceptedMs === 0) return "unmeasured";
  if (acceptedMs > 0) return "accepted";
  return unmeasuredMs > 0 ? "part" : "contained";
}

/** Those of its causes that need someone to act. */
export function stillOpen({ causes }: ExposureView): ExposureView["causes"] {
  return causes.filter(({ resolvedAt, accepted }) => resolvedAt === null && !accepted);
}

/** Lower is worse, and an earlier number counts for more. */
function rankOf(sandbox: SandboxEvidence): number[] {
  const { standing, causes, openMs, acceptedMs, unmeasuredMs, unmeasured } = sandbox;
  const open = stillOpen(sandbox);
  const severity = (open.length > 0 ? open : causes)
    .filter(({ accepted }) => standing === "open" && !accepted)
    .reduce<number>((worst, each) => Math.min(worst, SEVERITIES.indexOf(each.severity)), 99);
  return [
    ...[STANDINGS.indexOf(standing), open.length > 0 ? 0 : 1, severity],
    ...[-openMs - unmeasured.findingOpenMs, unmeasured.absentMs - unmeasuredMs],
    ...[-acceptedMs, -unmeasuredMs],
  ];
}

/** Those that rank alike stay in their order. */
function worstFirst(sandboxes: SandboxEvidence[]): SandboxEvidence[] {
  return sandboxes
    .map((sandbox) => ({ sandbox, rank: rankOf(sandbox) }))
    .sort((a, b) => a.rank.reduce((order, each, at) => order || each - (b.rank[at] ?? 0), 0))
    .map(({ sandbox }) => sandbox);
}

/** A yes is for the whole period and every sandbox, so accepted risks must not hide a short record. */
function overallStanding(sandboxes: SandboxEvidence[], deleted: number): Standing {
  const worst = sandboxes[0]?.standing ?? "unmeasured";
  const isWhole = deleted === 0 && sandboxes.every(({ unmeasuredMs }) => unmeasuredMs === 0);
  return isWhole || worst === "open" || worst === "unmeasured" ? worst : "part";
}

/** Such as "2 of 3 sandboxes were". */
function subject(count: number, total: number): string {
  if (total === 1) return "The sandbox was";
  const all = counted(total, "sandbox", "sandboxes");
  return count === total ? `All ${all} were` : counted(count, `of ${all} was`, `of ${all} were`);
}

function answerOf(standing: Standing, byStanding: Record<Standing, number>, total: number): string {
  if (total === 0) return "Not known. No sandbox is on record for this period.";
  const [worst, all] = [subject(byStanding[standing], total), subject(total, total)];
  const but = byStanding.accepted > 0 ? ", but for accepted risks" : "";
  if (standing === "open") return `No. ${worst} open at some time.`;
  if (standing === "unmeasured") {
    return `Not known. ${worst} not always measured. No escape was found${but}.`;
  }
  if (standing === "part") {
    return `Partly known. ${all} contained while audited${but}. Some of the period has no record.`;
  }
  return `Yes${but}. ${all} ${but ? "measured" : "contained"} throughout.`;
}

export function evidenceOf(scope: Scope, views: readonly ExposureView[]): Evidence {
  const sandboxes = worstFirst(views.map((view) => ({ standing: standingOf(view), ...view })));
  const totals = {
    ...{ containedMs: 0, openMs: 0, acceptedMs: 0, unmeasuredMs: 0 },
    byStanding: { open: 0, unmeasured: 0, accepted: 0, part: 0, contained: 0 },
  };
  for (const sandbox of sandboxes) {
    totals.byStanding[sandbox.standing]++;
    for (const kind of EXPOSURE_KINDS) totals[`${kind}Ms`] += sandbox[`${kind}Ms`];
  }
  // Retention keeps no names, but a sandbox that is asked for by its name is there.
  const deletedSandboxes = scope.filter.sandbox ? 0 : scope.deletedSandboxes;
  const standing = overallStanding(sandboxes, deletedSandboxes);
  return {
    ...{ ...scope, deletedSandboxes, periodMs: Date.parse(scope.to) - Date.parse(scope.from) },
    ...{
      standing,
      answer: answerOf(standing, totals.byStanding, sandboxes.length),
      totals,
      sandboxes,
    },
  };
}
