import {
  CURRENT_STATES,
  fleetState,
  type HealthView,
  type MissedInstances,
  type OverviewView,
  type Page,
  type SandboxView,
  type Status,
} from "@fencewalk/core";
import {
  type CauseView,
  causeSchema,
  findingSchema,
  healthSchema,
  overviewSchema,
  sandboxSchema,
} from "@fencewalk/core/views";
import { counted } from "../counted.ts";
import { EXIT } from "../exit-codes.ts";
import { type AnswerPage, ago, type RemoteFlags, show, stateCell } from "../remote/answer-page.ts";
import { printCauseHead } from "../remote/causes-text.ts";
import { Client } from "../remote/client.ts";
import { sandboxesTable } from "../remote/tables.ts";

const SHOWN = 10;

interface State extends OverviewView {
  problems: HealthView["problems"];
}

function doubtOf({ sandboxes: { total, byState }, problems }: State): string | undefined {
  if (total === 0) return "there is no sandbox";
  const state = fleetState(byState);
  if (state === "paused") return `${counted(byState.paused, "sandbox is", "sandboxes are")} paused`;
  if (!["contained", "accepted", "idle"].includes(state)) return "not every sandbox is measured";
  // Results can stay fresh for a day after the last worker has gone.
  return problems.length > 0 ? "the service has a problem" : undefined;
}

/** `idle` only if every sandbox is, since nothing is contained then. */
function verdictOf(given: State): Status | "idle" {
  const state = fleetState(given.sandboxes.byState);
  if (state === "escaped" || state === "open") return "escaped";
  if (doubtOf(given)) return "inconclusive";
  return given.sandboxes.byStatus.idle === given.sandboxes.total ? "idle" : "contained";
}

function missedLines(missed: MissedInstances[]): string[] {
  const lines = missed.slice(0, SHOWN).map(({ sandbox, unmeasured, inconclusive }) => {
    const parts = [
      unmeasured > 0 && `${counted(unmeasured, "instance")} ended unmeasured`,
      inconclusive > 0 && `${counted(inconclusive, "instance was", "instances were")} inconclusive`,
    ];
    const command = `fencewalk sandboxes instances ${sandbox} --status unmeasured,inconclusive`;
    return `In ${sandbox}, ${parts.filter(Boolean).join(" and ")} in the last 24 hours. See "${command}".`;
  });
  const rest = missed.length - SHOWN;
  return rest > 0
    ? [...lines, `Likewise in ${counted(rest, "more sandbox", "more sandboxes")}.`]
    : lines;
}

/** A sandbox has one state, and a worse one hides that it is blind. */
export function blindLines({ blind, byState }: State["sandboxes"]): string[] {
  return blind > byState.blind ? [`${counted(blind, "sandbox is", "sandboxes are")} blind.`] : [];
}

function printState(page: AnswerPage, state: State): void {
  const { sandboxes, causes, findings, gaps, problems, missedInstances, parkedDeliveries } = state;
  const now = Date.parse(state.asOf);
  const counts = CURRENT_STATES.flatMap((each) =>
    each !== "retired" && sandboxes.byState[each] > 0 ? `${sandboxes.byState[each]} ${each}` : [],
  );
  // A sandbox that is back in the config has its last verdict, but its findings were retired.
  const open =
    findings.open > 0
      ? `${counted(causes.open, "cause")} open, with ${counted(findings.open, "finding")}, the oldest found ${ago(findings.oldestOpenedAt, now)}`
      : "A check escaped in a sandbox's last audit";
  const isAccepted = fleetState(sandboxes.byState) === "accepted";
  const calm = isAccepted ? "Every open finding is accepted" : "No open finding";
  const orIdle = sandboxes.byStatus.idle > 0 ? " or idle" : "";
  const headline = {
    escaped: stateCell("escaped", `${open}.`),
    inconclusive: stateCell("inconclusive", `No open finding, but ${doubtOf(state)}.`),
    contained: isAccepted
      ? stateCell("accepted", `${calm}, and all else is contained${orIdle}.`)
      : stateCell("contained", `${calm}, and every sandbox is contained${orIdle}.`),
    idle: stateCell("idle", `${calm}, and nothing to measure: every sandbox is idle.`),
  };
  page.print(0, page.paint(...headline[verdictOf(state)]));
  if (sandboxes.total > 0) {
    const oldest = sandboxes.oldestAuditAt
      ? ` The oldest result is from ${ago(sandboxes.oldestAuditAt, now)}.`
      : "";
    page.print(0, `Sandboxes: ${counts.join(", ")}.${oldest}`, 2);
  }
  if (findings.accepted > 0) {
    const whole = causes.accepted > 0 ? `${counted(causes.accepted, "cause")}, and ` : "";
    page.print(0, `Accepted: ${whole}${counted(findings.accepted, "finding")} in all.`);
  }
  if (gaps.length > 0) {
    const each = gaps.map(({ gap, sandboxes: count }) =>
      count < sandboxes.total ? `${gap} (in ${count} of ${sandboxes.total})` : gap,
    );
    page.print(0, `Not covered: ${each.join("; ")}.`, 2);
  }
  const parked =
    parkedDeliveries > 0 ? [`${counted(parkedDeliveries, "alert")} could not be delivered.`] : [];
  for (const problem of [
    ...problems,
    ...blindLines(sandboxes),
    ...parked,
    ...missedLines(missedInstances),
  ]) {
    page.print(0, `${page.paint("yellow", "Warning:")} ${problem}`, 2);
  }
}

function printSome<Item>(
  page: AnswerPage,
  { items, next }: Page<Item>,
  table: (page: AnswerPage, items: Item[]) => void,
  verb: string,
): void {
  if (items.length === 0) return;
  page.print(0, "");
  table(page, items);
  if (next !== null) page.print(0, `"fencewalk ${verb}" lists the rest.`);
}

function printCauses(page: AnswerPage, causes: CauseView[]): void {
  for (const cause of causes) printCauseHead(page, cause);
}

export async function status(flags: RemoteFlags): Promise<number> {
  const client = new Client(flags.url);
  const unaccepted = { state: "open", accepted: false, order: "worst" };
  const unknown = { state: "inconclusive,blind,stale,unaudited,paused" };
  const [overview, { problems }, worstCauses, worst, unmeasured] = await Promise.all([
    client.call("overview", overviewSchema),
    client.call("health", healthSchema),
    client.list("causes", causeSchema, unaccepted, SHOWN),
    client.list("findings", findingSchema, unaccepted, SHOWN),
    client.list("sandboxes", sandboxSchema, unknown, SHOWN),
  ]);
  const verdict = verdictOf({ ...overview, problems });
  show(
    flags,
    {
      status: verdict,
      state: fleetState(overview.sandboxes.byState),
      ...overview,
      problems,
      worstCauses,
      worst,
      unmeasured,
    },
    (page, view) => {
      printState(page, view);
      printSome(page, view.worstCauses, printCauses, "findings");
      printSome<SandboxView>(page, view.unmeasured, sandboxesTable, "sandboxes");
    },
  );
  return verdict === "idle" ? 0 : EXIT[verdict];
}
