import { fleetState } from "@fencewalk/core/states";
import type { OverviewView } from "@fencewalk/core/views";
import type { State } from "./states.ts";
import { ago, calmDuration, counted, figure, sandboxCount } from "./words.ts";

export interface Headline {
  state: State;
  sentence: string;
  /** How fresh that knowledge is, and what it leaves out. */
  detail: string;
}

/** Nothing needs action. */
const QUIET: State[] = ["contained", "accepted", "paused", "idle"];

function place({ findings }: OverviewView, leaking: readonly string[]): string {
  const names = [...new Set(leaking)].sort();
  // The names come from another request, which may be a moment behind.
  if (names.length === findings.sandboxes && names.length <= 2) return names.join(" and ");
  return findings.sandboxes === 1 && findings.worst
    ? findings.worst.sandbox
    : sandboxCount(findings.sandboxes);
}

function freshness({ sandboxes }: OverviewView, nowMs: number): string {
  const { oldestAuditAt, newestAuditAt } = sandboxes;
  if (!newestAuditAt) {
    return sandboxes.byStatus.idle > 0
      ? "No instance has been audited yet."
      : "No audit has finished yet.";
  }
  const [newest, oldest] = [ago(newestAuditAt, nowMs), ago(oldestAuditAt ?? newestAuditAt, nowMs)];
  if (newest === oldest) return `Last audited ${newest}.`;
  return `The newest result came ${newest}, the oldest ${oldest}.`;
}

/** An escaped sandbox may be stale or blind too, so the count is the least that there are. */
function unanswered({
  total,
  byState,
  overdue,
  blind,
  paused,
}: OverviewView["sandboxes"]): string[] {
  const unmeasured = byState.inconclusive + byState.blind + byState.stale + byState.unaudited;
  const unknown = Math.max(unmeasured, overdue, blind);
  const some = (count: number): string =>
    `${count < total ? `${figure(count)} of ` : ""}${sandboxCount(total)}`;
  return [
    ...(unknown > 0 ? [`There is no current answer for ${some(unknown)}.`] : []),
    ...(paused > 0 ? [`${some(paused)} ${paused === 1 ? "is" : "are"} paused.`] : []),
  ];
}

/** What is open, where, and since when. `leaking` has the sandboxes of the open causes. */
export function headlineOf(
  overview: OverviewView,
  nowMs: number,
  leaking: readonly string[] = [],
): Headline {
  const { sandboxes, causes, findings } = overview;
  if (sandboxes.total === 0) {
    const detail =
      "Add one to the config and reload it, register one from a profile, or upload an audit.";
    return { state: "unaudited", sentence: "There is no sandbox to audit.", detail };
  }
  const state = fleetState(sandboxes.byState);
  const doubts = unanswered(sandboxes);
  const told = (...sentences: string[]): Headline => {
    const [sentence = "", ...rest] = sentences;
    return { state, sentence, detail: [...rest, freshness(overview, nowMs)].join(" ") };
  };

  if (state === "escaped" || state === "open") {
    if (findings.open === 0) {
      const { escaped, open } = sandboxes.byState;
      return told(`A check escaped in ${sandboxCount(escaped + open)}.`, ...doubts);
    }
    const age = calmDuration(nowMs - Date.parse(findings.oldestOpenedAt ?? overview.asOf));
    const since = causes.open > 1 ? `the oldest for ${age}` : `for ${age}`;
    const what = counted(causes.open, "cause is", "causes are");
    const unconfirmed =
      state === "open" ? ["The last audits saw no escape, but no fix is confirmed."] : [];
    return told(
      `${what} open in ${place(overview, leaking)}, ${since}.`,
      ...unconfirmed,
      ...doubts,
    );
  }
  const apart =
    causes.accepted > 0 ? `, apart from ${counted(causes.accepted, "accepted cause")}` : "";
  // Of an idle one, neither good nor bad is known.
  const { idle } = sandboxes.byStatus;
  const idlers = idle > 0 ? [`${counted(idle, "sandbox is", "sandboxes are")} idle.`] : [];
  const measured = sandboxes.total - sandboxes.paused - idle;
  if (state === "paused") {
    const rest = measured > 0 ? [`No probe gets out of the rest${apart}.`] : [];
    return told(...doubts.toReversed(), ...idlers, ...rest);
  }
  if (!QUIET.includes(state)) return told(...doubts);
  if (measured === 0)
    return told("No instance is running, so there is nothing to measure.", ...idlers);
  const where = measured === 1 ? "the sandbox" : `any of ${sandboxCount(measured)}`;
  const running = idle === 0 ? "" : measured === 1 ? " that runs" : " that run";
  return told(`No probe gets out of ${where}${running}${apart}.`, ...idlers);
}

/**
 * Results can stay fresh for a day after the last worker has gone. Bad news stands as it is.
 * `problems` are the service's, and undefined until they are known.
 */
export function givenHealth(headline: Headline, problems: readonly string[] | undefined): Headline {
  const { state, sentence, detail } = headline;
  if (!QUIET.includes(state) || problems?.length === 0) return headline;
  if (!problems) return state === "paused" ? headline : { ...headline, state: "unknown" };
  return {
    state: "ailing",
    sentence: "No finding needs action, but the service has a problem.",
    detail: `${sentence} ${detail}`,
  };
}

/** For when the service has stopped answering. An open door is still worth telling. */
export function outdated({ state, sentence }: Headline): Headline {
  const detail = `When Fencewalk last answered: ${sentence}`;
  return {
    state: state === "escaped" || state === "open" ? state : "stale",
    sentence: "The state is not known.",
    detail,
  };
}
