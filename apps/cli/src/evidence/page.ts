// The report as one page that needs nothing else: the answer first, and then each sandbox, worst first.
import { createHash } from "node:crypto";
import { EXPOSURE_KINDS, lengthText, shareText } from "@fencewalk/core";
import { html, raw } from "hono/html";
import { counted } from "../counted.ts";
import {
  type Evidence,
  type SandboxEvidence,
  STANDINGS,
  type Standing,
  stillOpen,
} from "./evidence.ts";
import { bar, capitalised, type Markup, quoted, table, timeList, when } from "./markup.ts";
import { sandboxSection } from "./sandbox-section.ts";
import { STYLE } from "./style.ts";

const WORST_SHOWN = 10;
const GAPS_SHOWN = 10;
const NAMES_SHOWN = 3;
/** A browser does not lay out what is folded, so a page of thousands opens at once. */
const UNFOLDED = 100;

const STYLE_HASH = createHash("sha256").update(STYLE).digest("base64");
const POLICY = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; base-uri 'none'; form-action 'none'`;

const TITLES: Record<Standing, string> = {
  open: "Open at some time",
  unmeasured: "Not always measured",
  accepted: "Contained but for accepted risks",
  part: "Contained, but new or retired in the period",
  contained: "Contained throughout",
};

const METHOD = html`<h2>How the time is counted</h2>
<dl>
<dt>Contained</dt><dd>The last audit was fresh, its attempts were blocked and their controls succeeded, and no finding was open. An audit is fresh until the next is overdue. What is listed as not covered was not tried.</dd>
<dt>Open</dt><dd>A check escaped, or the fix of a finding was not yet confirmed. It counts from the audit that saw it, so the opening may be older.</dd>
<dt>Accepted</dt><dd>Every open finding was an accepted risk, and all else was contained.</dd>
<dt>Unmeasured</dt><dd>All other time: an audit was inconclusive or overdue, as it is when the service is down, or the sandbox was paused, idle, not yet audited or retired. If a finding was open meanwhile, the sandbox is listed as open.</dd>
</dl>
<p>A sandbox's four times add up to the period exactly. A bar shows their shares, and not their order. Lengths are shown rounded down, and a share is 0% or 100% only if it is exactly that. Causes are shown as they stood when this report was made.</p>`;

const sandboxCount = (count: number): string => counted(count, "sandbox", "sandboxes");

function named(some: SandboxEvidence[]): string {
  if (some.length > NAMES_SHOWN) return sandboxCount(some.length);
  return new Intl.ListFormat("en-GB").format(some.map(({ sandbox }) => quoted(sandbox)));
}

/** What a reader must know before trusting the answer. */
function caveats({ sandboxes, deletedSandboxes, filter }: Evidence): Markup[] {
  const open = sandboxes.filter((each) => stillOpen(each).length > 0);
  const uncovered = sandboxes.filter(({ gaps }) => gaps.length > 0);
  return [
    open.length > 0 && `A cause is still open in ${named(open)}.`,
    uncovered.length > 0 && `Some checks were not tried in ${named(uncovered)}, as listed below.`,
    filter.sandbox && `This report is only of ${quoted(filter.sandbox)}.`,
    filter.search && `This report is only of the sandboxes that match “${quoted(filter.search)}”.`,
    deletedSandboxes > 0 &&
      `It lacks up to ${sandboxCount(deletedSandboxes)} of this period, which retention deleted after retirement. None had a finding.`,
  ].flatMap((text) => (text ? html`<p>${text}</p>` : []));
}

function worstRow(sandbox: SandboxEvidence, { periodMs }: Evidence): Markup {
  const [cause] = stillOpen(sandbox);
  const cells = EXPOSURE_KINDS.map((kind) => {
    const ms = sandbox[`${kind}Ms`];
    const length = ms > 0 && html`<div><small>${lengthText(ms)}</small></div>`;
    return html`<td class="${ms > 0 ? kind : "none"}">${shareText(ms, periodMs)}${length}</td>`;
  });
  const note = cause
    ? html`<b class="open">Still open:</b> ${quoted(cause.summary)}`
    : TITLES[sandbox.standing];
  // Or a sandbox that is 0% open would stand among the open ones with no reason given.
  const { findingOpenMs } = sandbox.unmeasured;
  const unwatched =
    findingOpenMs > 0 &&
    html`<div><small>Unmeasured for ${lengthText(findingOpenMs)} with a finding open</small></div>`;
  return html`<tr><td><a href="#sandbox-${sandbox.sandbox}">${quoted(sandbox.sandbox)}</a><div><small>${note}</small></div>${unwatched}</td>${cells}</tr>`;
}

function worstTable(evidence: Evidence): Markup | false {
  const { sandboxes } = evidence;
  const rows = sandboxes.slice(0, WORST_SHOWN).map((each) => worstRow(each, evidence));
  const title = sandboxes.length > WORST_SHOWN ? `The worst ${WORST_SHOWN}` : "Worst first";
  const heads = ["Sandbox", ...EXPOSURE_KINDS.map(capitalised)];
  return sandboxes.length > 1 && html`<h2>${title}</h2>${table("worst", heads, rows)}`;
}

function gapTable({ sandboxes }: Evidence): Markup | false {
  const found = new Map<string, { count: number; fixes: Set<string> }>();
  for (const { summary, fix, throughout } of sandboxes.flatMap(({ gaps }) => gaps)) {
    if (!throughout) continue;
    const { count = 0, fixes = new Set<string>() } = found.get(summary) ?? {};
    found.set(summary, { count: count + 1, fixes: fixes.add(fix) });
  }
  const rows = [...found]
    .sort(([, a], [, b]) => b.count - a.count)
    .slice(0, GAPS_SHOWN)
    .map(([summary, { count, fixes }]) => {
      const fix = fixes.size === 1 ? quoted([...fixes].join()) : "It differs by sandbox.";
      return html`<tr><td>${quoted(summary)}</td><td>${sandboxCount(count)}</td><td>${fix}</td></tr>`;
    });
  const rest = found.size - rows.length;
  const more = rest > 0 && html`<p>${counted(rest, "more is", "more are")} listed by sandbox.</p>`;
  const heads = ["Gap", "In", "To cover it"];
  return rows.length > 0 && html`<h2>Never covered</h2>${table("gaps", heads, rows)}${more}`;
}

function group(standing: Standing, evidence: Evidence): Markup[] {
  const own = evidence.sandboxes.filter((each) => each.standing === standing);
  if (own.length === 0) return [];
  const blocks = Array.from({ length: Math.ceil(own.length / UNFOLDED) }, (_, index) => {
    const start = index * UNFOLDED;
    const some = own.slice(start, start + UNFOLDED);
    // Joined at once, or the collector would go over a large fleet's million pieces again and again.
    const sections = raw(some.map((each) => sandboxSection(each, evidence)).join(""));
    if (index === 0) return html`${sections}`;
    return html`<details><summary>${start + 1} to ${start + some.length}</summary>${sections}</details>`;
  });
  const folded =
    blocks.length > 1 &&
    html`<p class="folded">The other ${sandboxCount(own.length - UNFOLDED)} of this group ${own.length - UNFOLDED === 1 ? "is" : "are"} folded in the HTML file. A block is printed once it is opened.</p>`;
  const title = html`<h2 id="${standing}">${TITLES[standing]} <small>${sandboxCount(own.length)}</small></h2>`;
  return [html`${title}${blocks[0]}${folded}`, ...blocks.slice(1)];
}

export function evidencePage(evidence: Evidence): string {
  const { from, to, generatedAt, periodMs, standing, answer, totals, sandboxes } = evidence;
  const period = `${when(from)} to ${when(to)} UTC`;
  const counts = STANDINGS.filter((each) => totals.byStanding[each] > 0).map(
    (each) =>
      html`<li><a href="#${each}">${TITLES[each]}</a>: ${sandboxCount(totals.byStanding[each])}</li>`,
  );
  const whole =
    sandboxes.length > 1 &&
    html`<h2>${bar(totals)}All sandboxes' time together</h2>${timeList(totals, periodMs * sandboxes.length)}<ul class="counts">${counts}</ul>`;
  return String(html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${raw(POLICY)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Containment report, ${period}</title>
<style>${raw(STYLE)}</style>
</head>
<body>
<header>
<h1>Was it contained?</h1>
<p>${period} (${lengthText(periodMs)}). Made by Fencewalk at ${when(generatedAt)}. All times are in UTC.</p>
</header>
<main>
<div class="answer ${standing}"><p><strong>${answer}</strong></p>${caveats(evidence)}</div>
${whole}
${worstTable(evidence)}
${gapTable(evidence)}
${STANDINGS.flatMap((each) => group(each, evidence))}
${METHOD}
</main>
</body>
</html>
`);
}
