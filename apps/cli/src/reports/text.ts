import { type Audit, applies, plainText, SEVERITIES, VERDICTS } from "@fencewalk/core";
import { counted } from "../counted.ts";
import { openCauses } from "./causes.ts";
import { isAtLeast, isFinding } from "./gate.ts";
import { instanceLines, measuredNothing, type Report, whyNothingMeasured } from "./report.ts";
import { printBoundary } from "./text-boundary.ts";
import { printEscapes } from "./text-escapes.ts";
import { isMountGap, printByReason, printGaps, printUnmeasured } from "./text-gaps.ts";
import { LOOKS, Page, type TextStyle } from "./text-page.ts";

const GREEN_LINES = 10;

/** The checks that do not apply are counted only in a report that lists them. */
function tallyOf(audit: Audit, isWhole = false): string {
  const results = audit.results.filter((result) => isWhole || applies(result));
  const counts = VERDICTS.flatMap((verdict) => {
    const matching = results.filter((result) => result.verdict === verdict);
    const accepted = matching.filter((result) => result.accepted).length;
    return matching.length > 0
      ? `${matching.length} ${verdict}${accepted ? ` (${accepted} accepted)` : ""}`
      : [];
  });
  return counts.join(", ") || "no checks";
}

function printHeadline(page: Page, audit: Audit): void {
  const { sandbox, status, durationMs } = audit;
  const verdict = page.paint(LOOKS[status].format, status.toUpperCase());
  const name = page.paint("bold", sandbox);
  const { length } = openCauses(audit);
  const tally = `${tallyOf(audit, page.verbose)}, in ${durationMs} ms.`;
  page.print(
    0,
    `${name}: ${verdict}. ${tally}${length > 0 ? ` ${counted(length, "cause")}.` : ""}`,
  );
}

function printNotes(page: Page, audit: Audit): void {
  printGaps(page, audit);
  for (const line of instanceLines(audit)) page.print(0, line, 2);
  if (measuredNothing(audit)) page.print(0, whyNothingMeasured(audit));
  for (const warning of audit.warnings) {
    page.print(0, `${page.paint("yellow", "Warning:")} ${warning}`, 2);
  }
}

function printAccepted(page: Page, { causes }: Audit): void {
  if (causes.length === 0) return;
  const ids = causes.map(({ id }) => plainText(id)).join(", ");
  page.print(0, `Escaped, and accepted: ${ids}. --verbose has the proof.`, 2);
}

function printAudit(page: Page, audit: Audit, { catalogue }: Report): void {
  if (audit.isIdle) {
    page.print(0, `${page.paint("bold", audit.sandbox)}: ${whyNothingMeasured(audit)}`);
    return;
  }
  const isBrief = audit.status === "contained" && !page.verbose;
  const top = page.lines.length;
  printHeadline(page, audit);
  const picture = page.lines.length;
  if (!isBrief) printEscapes(page, audit, catalogue);
  if (page.lines.length > picture) page.print(0, "");
  printNotes(page, audit);
  if (isBrief) printAccepted(page, audit);
  printUnmeasured(page, audit);
  const contained = audit.results.filter((result) => result.verdict === "contained");
  if (page.verbose) printByReason(page, contained);
  // What could not be entered showed nothing, which is not the same as having nothing.
  if (!audit.discovered || !audit.runtime) return;
  // Only the picture of the boundary gives way, so it is drawn once the rest has its lines.
  const room = isBrief ? GREEN_LINES - (page.lines.length - top) : undefined;
  const below = page.lines.splice(picture);
  const hasGap = audit.results.some(isMountGap);
  printBoundary(page, audit.discovered, { isWhole: page.verbose, hasGap, room });
  page.lines.push(...below);
}

/** Lower is worse: escapes by their severity, then inconclusive, then contained. */
function rankOf({ results, status }: Audit): number {
  const severities = results.filter(isFinding).map(({ severity }) => SEVERITIES.indexOf(severity));
  return Math.min(...severities, SEVERITIES.length + Number(status === "contained"));
}

/** A terminal shows the end of a long report, so the whole is told there in brief. */
function printSummary(page: Page, audits: Audit[]): void {
  const counts = VERDICTS.flatMap((status) => {
    const count = audits.filter((audit) => audit.status === status).length;
    return count > 0 ? `${count} ${status}` : [];
  });
  page.print(0, page.paint("bold", `${audits.length} sandboxes: ${counts.join(", ")}.`));
  const width = audits.reduce((most, { sandbox }) => Math.max(most, sandbox.length), 0);
  for (const audit of audits) {
    const { mark, format } = LOOKS[audit.status];
    const worst = SEVERITIES[rankOf(audit)];
    const detail = `${tallyOf(audit)}${worst ? `; the worst is ${worst}` : ""}`;
    const status = page.paint(format, `${mark} ${audit.status.padEnd("inconclusive".length)}`);
    page.print(2, `${status}  ${audit.sandbox.padEnd(width)}  ${detail}`, 4);
  }
  page.print(0, "");
}

function printLeniency(page: Page, { audits, failOn }: Report): void {
  const findings = audits.flatMap((audit) => audit.results).filter(isFinding);
  const lower = findings.filter(({ severity }) => !isAtLeast(severity, failOn)).length;
  if (lower === 0) return;
  page.print(0, `--fail-on ${failOn} leaves ${counted(lower, "escape")} out of the exit code.`);
}

export function textReport(report: Report, style: TextStyle): string {
  const page = new Page(style);
  const worstFirst = report.audits.toSorted((a, b) => rankOf(a) - rankOf(b));
  for (const audit of worstFirst) {
    printAudit(page, audit, report);
    page.print(0, "");
  }
  if (worstFirst.length > 1) printSummary(page, worstFirst);
  printLeniency(page, report);
  return page.text();
}
