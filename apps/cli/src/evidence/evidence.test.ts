import { expect, test } from "vitest";
import { evidenceOf } from "./evidence.ts";
import { evidencePage } from "./page.ts";

const [from, to] = [0, 100].map((ms) => new Date(ms).toISOString());
const SCOPE = { from, to, generatedAt: to, filter: {}, deletedSandboxes: 0 };

function view(sandbox, { openMs = 0, acceptedMs = 0, ...parts } = {}, causes = []) {
  const unmeasured = { findingOpenMs: 0, inconclusiveMs: 0, absentMs: 0, gapMs: 0, ...parts };
  const unmeasuredMs = Object.values(unmeasured).reduce((a, b) => a + b);
  const containedMs = 100 - openMs - acceptedMs - unmeasuredMs;
  const times = { containedMs, openMs, acceptedMs, unmeasuredMs, unmeasured };
  return { sandbox, retiredAt: null, ...times, causes, acceptedRisks: [], gaps: [] };
}

test.each([
  [{}, "Yes. The sandbox was contained throughout."],
  [{ acceptedMs: 1 }, "Yes, but for accepted risks."],
  [{ absentMs: 1 }, "Partly known."],
  [{ absentMs: 1, acceptedMs: 1 }, "Partly known."],
  [{ absentMs: 100 }, "Not known."],
  [{ gapMs: 1 }, "Not known."],
  [{ inconclusiveMs: 1, acceptedMs: 9 }, "Not known."],
  [{ openMs: 1, gapMs: 9 }, "No."],
  [{ findingOpenMs: 1 }, "No."],
])("the answer for %o is: %s", (times, answer) => {
  expect(evidenceOf(SCOPE, [view("a", times)]).answer.slice(0, answer.length)).toBe(answer);
});

test("no sandbox, or one that is missing, is no plain yes", () => {
  expect(evidenceOf(SCOPE, []).answer).toMatch(/^Not known/);
  const page = evidencePage(evidenceOf({ ...SCOPE, deletedSandboxes: 3 }, [view("a")]));
  expect(page).toContain('<div class="answer part"><p><strong>Partly known.');
  expect(page).toContain("It lacks up to 3 sandboxes");
});

test("the worst come first", () => {
  const cause = (severity, resolvedAt = to) => [{ severity, resolvedAt, accepted: false }];
  const views = [
    view("still open", { openMs: 1 }, cause("low", null)),
    view("critical", { openMs: 1 }, cause("critical")),
    view("long", { openMs: 50 }, cause("high")),
    view("brief", { openMs: 2 }, cause("high")),
    view("gap", { gapMs: 1 }),
    view("accepted", { acceptedMs: 90 }),
    view("young", { absentMs: 90 }),
    view("whole"),
  ];
  const names = (some) => some.map(({ sandbox }) => sandbox);
  expect(names(evidenceOf(SCOPE, views.toReversed()).sandboxes)).toEqual(names(views));
});

test("a large fleet is folded, and none of it is left out", () => {
  const views = Array.from({ length: 250 }, (_, index) => view(`job-${index}`));
  const blocks = evidencePage(evidenceOf(SCOPE, views)).split("<details>");
  expect(blocks.map((block) => block.match(/<section /g).length)).toEqual([100, 100, 50]);
});
