/** The report's style sheet, in the dashboard's light colours. */
export const STYLE = `
:root { color-scheme: light; --line: #dde1e6; --muted: #58626e; }
* { box-sizing: border-box; print-color-adjust: exact; }
body {
  max-width: 66rem; margin: 0 auto; padding: 2rem 1.25rem; background: #fff; color: #171c22;
  font: 0.875rem/1.45 Inter, system-ui, sans-serif; font-variant-numeric: tabular-nums;
  overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 1.75rem; }
h2 { margin: 1.75rem 0 0.5rem; font-size: 1.15rem; }
h3 { margin: 0 0 0.4rem; font-size: 1rem; }
h2, h3, section .times { break-after: avoid; }
p { margin: 0.35rem 0; }
a { color: #1c56b3; }
b { font-weight: 600; }
small { font-size: 0.8125rem; font-weight: 400; }
header p, small, th, .none, .folded, section dt { color: var(--muted); }

.contained { --ink: #1f6f48; --fill: #a8d5bb; --tint: #e8f5ed; }
.open { --ink: #b91c28; --fill: #d92d3a; --tint: #fdecec; }
.accepted { --ink: #6440b0; --fill: #ab94e0; --tint: #f2edfc; }
.unmeasured, .part { --ink: #7f4f00; --fill: #c9cfd6; --tint: #fdf4df; }
.none { --fill: transparent; }
b.open, b.accepted, td.open, li.open b { color: var(--ink); font-weight: 600; }

.answer { margin-top: 1rem; padding: 0.7rem 1rem; border-left: 5px solid var(--ink); background: var(--tint); }
.answer strong { color: var(--ink); font-size: 1.3rem; line-height: 1.3; }
/* Short, so that it is not taken for a timeline. */
.bar { float: right; width: 9rem; height: 10px; margin: 0.45rem 0 0 1rem; }
rect { fill: var(--fill); }
.times { display: flex; flex-wrap: wrap; gap: 0.15rem 1.5rem; margin: 0.4rem 0; padding: 0; list-style: none; }
.times li::before {
  content: ""; display: inline-block; width: 0.7em; height: 0.7em; margin-right: 0.4em;
  outline: 1px solid var(--line); background: var(--fill);
}
.counts { margin: 0.6rem 0; padding-left: 1.1rem; }

table { width: 100%; margin: 0.5rem 0; border-collapse: collapse; table-layout: fixed; }
th, td { padding: 0.3rem 0.75rem 0.3rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { font-size: 0.75rem; font-weight: 600; }
tr { break-inside: avoid; }
.worst th + th, .worst td + td { width: 13%; padding: 0.3rem 0; text-align: right; }
.gaps th:nth-child(2) { width: 17%; }
.causes th:nth-child(1), .risks th:nth-child(1) { width: 29%; }
.causes th:nth-child(2) { width: 9%; }
.causes th:nth-child(3) { width: 17%; }
.causes th:nth-child(5) { width: 19%; }

section { padding: 0.8rem 0; border-top: 1px solid #aab2bc; }
section table, section dl { font-size: 0.8125rem; }
section dl { grid-template-columns: 10rem 1fr; margin: 0.2rem 0; }
details { display: inline-block; margin: 0.2rem 1rem 0.2rem 0; }
details[open] { display: block; margin-right: 0; }
summary { color: #1c56b3; cursor: pointer; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.3rem 1rem; margin: 0.5rem 0; }
dt { font-weight: 600; }
dd { margin: 0; }

@media screen and (width < 44rem) {
  table { display: block; overflow-x: auto; overflow-wrap: break-word; }
  .worst td + td { padding-left: 0.6rem; }
  .bar { display: none; }
}
@page { margin: 14mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt sans-serif; } }
@media print {
  html { font-size: 9.5pt; }
  body { max-width: none; padding: 0; }
  a { color: inherit; text-decoration: none; }
  section, dl { break-inside: avoid; }
  details:not([open]) { display: none; }
}
`;
