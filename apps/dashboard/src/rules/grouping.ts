import { LANE_STATES, type MeasuredState, recordedState } from "@fencewalk/core/states";
import type { FindingView, Result } from "@fencewalk/core/views";
import { SEVERITIES } from "./vocabulary.ts";

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

const distinct = (texts: string[]): string[] => [...new Set(texts)];
const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** The findings of one probe. */
export interface ProbeRow {
  /** The one to open first. */
  lead: FindingView;
  members: FindingView[];
  targets: string[];
}

export interface Opening {
  sandbox: string;
  first: string;
  last: string;
}

export interface FindingGroup {
  key: string;
  rows: ProbeRow[];
  members: FindingView[];
  sandboxes: string[];
  /** What changed before they opened, which is the same for all. */
  changes: string[];
  isRegression: boolean;
  /** For each sandbox, when its first and its last finding opened. The earliest is first. */
  openings: Opening[];
}

const rankOf = ({ severity }: FindingView): number => SEVERITIES.indexOf(severity);

/** The newest regression comes first, since an alert has just told of it. The rest go by severity. */
function byUrgency(a: FindingView, b: FindingView): number {
  const byAge = b.openedAt.localeCompare(a.openedAt);
  return (
    Number(b.regression) - Number(a.regression) ||
    (a.regression ? byAge : 0) ||
    rankOf(a) - rankOf(b) ||
    byAge ||
    naturally(a.id, b.id)
  );
}

function sandboxesOf(findings: readonly FindingView[]): string[] {
  return distinct(findings.map(({ sandbox }) => sandbox)).sort(naturally);
}

function changesOf({ changes }: FindingView): string[] {
  return distinct(changes.map(({ summary }) => summary));
}

/** Findings are told together only if it is the same, so that none is given another's change. */
function causeOf(finding: FindingView): string {
  return JSON.stringify([finding.regression, changesOf(finding).sort()]);
}

function openingsOf(findings: readonly FindingView[]): Opening[] {
  const byAge = findings.toSorted((a, b) => a.openedAt.localeCompare(b.openedAt));
  return groupBy(byAge, ({ sandbox }) => sandbox).map((own) => {
    const [{ sandbox, openedAt: first }] = own as [FindingView];
    return { sandbox, first, last: own.at(-1)?.openedAt ?? first };
  });
}

function rowOf(members: FindingView[]): ProbeRow {
  const targets = distinct(members.map(({ target }) => target)).sort(naturally);
  return { lead: members[0] as FindingView, members, targets };
}

/**
 * One mistake opens several probes, on many ports, in many sandboxes. It is told once: a row has
 * a probe's findings, and a group has the rows with the same sandboxes and the same change.
 */
export function groupFindings(findings: readonly FindingView[]): FindingGroup[] {
  const unique = [...new Map(findings.map((finding) => [finding.id, finding])).values()];
  const byProbe = groupBy(unique.sort(byUrgency), (each) => `${each.probe} ${causeOf(each)}`);
  const groupKey = ({ lead, members }: ProbeRow): string =>
    `${sandboxesOf(members)} ${causeOf(lead)}`;
  return groupBy(byProbe.map(rowOf), groupKey).map((rows) => {
    const members = rows.flatMap((row) => row.members);
    const [lead] = members as [FindingView];
    return {
      key: `${lead.probe} ${causeOf(lead)}`,
      // The probe with the most targets is the most general one.
      rows: rows.toSorted(
        (a, b) => rankOf(a.lead) - rankOf(b.lead) || b.targets.length - a.targets.length,
      ),
      members,
      sandboxes: sandboxesOf(members),
      changes: changesOf(lead),
      isRegression: lead.regression,
      openings: openingsOf(members),
    };
  });
}

export interface ResultGroup {
  state: MeasuredState;
  /** Those with one reason, such as a driver that failed, are told together. */
  byReason: Result[][];
  count: number;
}

export function groupResults(results: readonly Result[]): ResultGroup[] {
  return LANE_STATES.filter((state) => state !== "gap").flatMap((state) => {
    const own = results.filter((result) => recordedState(result) === state);
    const byReason = groupBy(own, ({ proof, reason }) => `${proof} ${reason}`);
    return own.length > 0 ? { state, byReason, count: own.length } : [];
  });
}
