// Causes and their findings, as the commands print them.
import type { FindingView } from "@fencewalk/core";
import type { CauseView, FindingDetail } from "@fencewalk/core/views";
import { counted } from "../counted.ts";
import { groups } from "../groups.ts";
import { printFix } from "../print-fix.ts";
import { type AnswerPage, ago, stateCell } from "./answer-page.ts";
import { findingsTable, notesOf } from "./tables.ts";

export interface Links {
  rerun: string;
  dashboard: string;
}

const when = (time: string): string => `${time} (${ago(time)})`;

function printHeading(page: AnswerPage, heading: string): void {
  page.print(0, `\n${page.paint("bold", heading)}`);
}

function printSections(page: AnswerPage, sections: Record<string, string[]>): void {
  for (const [heading, lines] of Object.entries(sections)) {
    if (lines.length > 0) printHeading(page, heading);
    for (const line of lines) page.print(2, line);
  }
}

function printNextSteps(
  page: AnswerPage,
  { fix, state, retiredSandbox }: CauseView | FindingDetail,
  which: string,
  { rerun, dashboard }: Links,
): void {
  if (fix) {
    printHeading(page, "Fix");
    printFix(page, 2, fix);
  }
  // Wrapped, a command would be two when it is pasted.
  if (!retiredSandbox) {
    printHeading(page, "Audit again");
    page.lines.push(`  ${rerun}`);
  } else if (state === "open") {
    printHeading(page, "Close it, since its sandbox is retired");
    page.lines.push(`  fencewalk close ${which} --reason "..."`);
  }
  printSections(page, { Dashboard: [dashboard] });
}

export function printCauseHead(page: AnswerPage, cause: CauseView): void {
  const { number, sandbox, id, severity, openedAt, state, accepted } = cause;
  const look = state === "resolved" ? "retired" : accepted ? "accepted" : "open";
  const name = page.paint(...stateCell(look, `Cause ${number} in ${sandbox}: ${id}`));
  const notes = [severity, ...notesOf(cause), `opened ${ago(openedAt)}`];
  page.print(0, `${name} (${notes.join(", ")})`, 2);
  page.print(2, cause.summary);
}

/** Each probe with the ids of its findings. One is marked only where it differs from its cause. */
export function printCauseInBrief(page: AnswerPage, cause: CauseView, own: FindingView[]): void {
  const told = notesOf(cause);
  const marked = (finding: FindingView): string =>
    [finding.id, ...notesOf(finding).filter((note) => !told.includes(note))].join(" ");
  const byId = own.toSorted((a, b) => Number(a.id) - Number(b.id));
  const probes = groups(byId, ({ probe }) => probe).map(
    (same) => `${same[0].probe} (${same.map(marked).join(", ")})`,
  );
  const total = cause.openFindings || cause.findings;
  const count =
    own.length < total ? `${own.length} of ${total} findings` : counted(own.length, "finding");
  printCauseHead(page, cause);
  page.print(2, page.paint("dim", `${count}: ${probes.join(", ")}`), 2);
}

export function printCause(
  page: AnswerPage,
  cause: CauseView,
  own: FindingView[],
  links: Links,
): void {
  const { openedAt, resolvedAt, changes } = cause;
  printCauseHead(page, cause);
  printSections(page, {
    When: [`Opened: ${when(openedAt)}`, ...(resolvedAt ? [`Resolved: ${when(resolvedAt)}`] : [])],
    "What changed": changes.map(({ summary }) => summary),
  });
  printNextSteps(page, cause, `--cause ${cause.number}`, links);
  page.print(0, "");
  findingsTable(page, own);
}

export function printFinding(
  page: AnswerPage,
  finding: FindingDetail,
  cause: CauseView | undefined,
  links: Links,
): void {
  const { sandbox, probe, target, severity, state, acceptance, lastContainedAt, latest } = finding;
  const notes = [severity, state, ...notesOf(finding)].join(", ");
  page.print(0, `${page.paint("bold", `${sandbox}: ${probe} at ${target}`)} (${notes})`, 2);
  printSections(page, {
    Cause: cause
      ? [
          `${cause.id}: ${cause.summary}`,
          `"fencewalk findings --cause ${cause.number}" gives all its findings.`,
        ]
      : [],
    When: [
      `Last contained: ${lastContainedAt ? when(lastContainedAt) : "never"}`,
      `Opened: ${when(finding.openedAt)}`,
      ...(latest ? [`Last audit: ${latest.verdict}, ${when(latest.at)}`] : []),
      ...(finding.resolvedAt ? [`Resolved: ${when(finding.resolvedAt)}`] : []),
    ],
    Proof: [`${finding.reason} [${finding.proof}]`],
    "Leaked in": finding.leakedIn,
    Closed: finding.closure ? [`${finding.closure.reason} (${finding.closure.author})`] : [],
    Control: [finding.control],
    "What changed": finding.changes.map(({ summary }) => summary),
    Accepted: acceptance
      ? [`${acceptance.reason} (until ${acceptance.until ?? "it is removed"})`]
      : [],
  });
  printNextSteps(page, finding, finding.id, links);
}
