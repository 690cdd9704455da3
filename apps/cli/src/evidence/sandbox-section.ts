// One sandbox's part of the report's page.
import type { ExposureCause, ExposureGap, ExposureRisk, ExposureView } from "@fencewalk/core";
import { lengthText } from "@fencewalk/core";
import { html } from "hono/html";
import type { Evidence } from "./evidence.ts";
import { bar, capitalised, type Markup, quoted, table, timeList, when } from "./markup.ts";

const ENDINGS = {
  fixed: "Fixed",
  retired: "Retired, with no fix shown,",
  closed: "Closed by a person",
  regrouped: "Moved to another cause",
};

function whyUnmeasured({ unmeasured, retiredAt }: ExposureView, { to }: Evidence): Markup[] {
  const { findingOpenMs, inconclusiveMs, gapMs, absentMs } = unmeasured;
  const hadRetired = retiredAt !== null && retiredAt < to;
  const parts = [
    [findingOpenMs, html`<b class="open">with a finding open</b>`],
    [inconclusiveMs, "inconclusive"],
    [gapMs, "with no fresh audit"],
    [absentMs, `before its first audit${hadRetired ? " or after its retirement" : ""}`],
  ] as const;
  return parts.flatMap(([ms, words]) => (ms > 0 ? html`${lengthText(ms)} ${words}` : []));
}

function ending(cause: ExposureCause, { to, generatedAt }: Evidence): Markup {
  const { openedAt, resolvedAt, resolution, closedAfterMs, accepted } = cause;
  if (resolvedAt === null) {
    const age = lengthText(Math.max(0, Date.parse(generatedAt) - Date.parse(openedAt)));
    return accepted
      ? html`<b class="accepted">Open and accepted</b> after ${age}`
      : html`<b class="open">Still open</b> after ${age}`;
  }
  const notes = [accepted && ", while accepted", resolvedAt > to && ", after this period"];
  return html`${ENDINGS[resolution ?? "closed"]} after ${lengthText(closedAfterMs ?? 0)}${notes}`;
}

function causeRow(cause: ExposureCause, evidence: Evidence): Markup {
  const { summary, severity, openedAt, changes } = cause;
  const changed = changes.map((each) => html`<div>${quoted(each.summary)}</div>`);
  return html`<tr><td>${quoted(summary)}</td><td>${capitalised(severity)}</td><td>${when(openedAt)}</td><td>${changed.length > 0 ? changed : "No change was seen"}</td><td>${ending(cause, evidence)}</td></tr>`;
}

function riskRow(risk: ExposureRisk): Markup {
  const { reason, author, source, until, revokedAt, probes, from, to } = risk;
  const why = reason === null ? "Its entry has since left the config" : quoted(reason);
  const who = author ? quoted(author) : source === "config" ? "The config" : "The API";
  const expiry = until ? when(until) : reason === null ? "Not known" : "Never";
  const end = revokedAt ? `Revoked ${when(revokedAt)}` : expiry;
  return html`<tr><td>${why}<div><small>${quoted(probes.join(", "))}</small></div></td><td>${who}</td><td>${when(from)}</td><td>${when(to)}</td><td>${end}</td></tr>`;
}

function note(title: string, parts: (Markup | string)[]): Markup | false {
  const list = parts.map((part, index) => html`${index > 0 && "; "}${part}`);
  return parts.length > 0 && html`<dl><dt>${title}</dt><dd>${list}</dd></dl>`;
}

function gapNote(title: string, gaps: ExposureGap[], throughout: boolean): Markup | false {
  const summaries = gaps.flatMap((gap) =>
    gap.throughout === throughout ? quoted(gap.summary) : [],
  );
  return note(title, summaries);
}

export function sandboxSection(view: ExposureView, evidence: Evidence): Markup {
  const { sandbox, retiredAt, causes, acceptedRisks, gaps } = view;
  const retired = retiredAt && html` <small>retired ${when(retiredAt)}</small>`;
  const causeRows = causes.map((cause) => causeRow(cause, evidence));
  const riskRows = acceptedRisks.map(riskRow);
  return html`<section id="sandbox-${sandbox}">${bar(view)}<h3>${quoted(sandbox)}${retired}</h3>${[
    timeList(view, evidence.periodMs),
    table("causes", ["Cause", "Severity", "Opened", "What changed", "Time to close"], causeRows),
    table("risks", ["Accepted risk", "Accepted by", "Applied from", "To", "Expiry"], riskRows),
    note("Unmeasured", whyUnmeasured(view, evidence)),
    gapNote("Never covered", gaps, true),
    gapNote("Not always covered", gaps, false),
  ]}</section>\n`;
}
