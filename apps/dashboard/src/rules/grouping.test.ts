import { expect, test } from "vitest";
import { groupFindings, groupResults } from "./grouping.ts";

const finding = (id, probe, more = {}) => ({
  ...{ id, probe, sandbox: "a", target: "t", severity: "high", regression: false },
  ...{ openedAt: "2030-01-02", changes: [], ...more },
});
const changes = (...summaries) => summaries.map((summary) => ({ summary }));

test("one probe on many ports and sandboxes is one group, which counts each finding once", () => {
  const twice = finding("1", "tcp", { target: "tcp/443", changes: changes("user", "image") });
  const other = finding("2", "tcp", {
    target: "tcp/80",
    sandbox: "b",
    openedAt: "2030-01-01",
    changes: changes("image", "user"),
  });
  expect(groupFindings([twice, other, twice])).toMatchObject([
    {
      members: [twice, other],
      sandboxes: ["a", "b"],
      rows: [{ targets: ["tcp/80", "tcp/443"] }],
      changes: ["user", "image"],
      openings: [
        { sandbox: "b", first: "2030-01-01" },
        { sandbox: "a", first: "2030-01-02" },
      ],
    },
  ]);
});

test.each([
  ["another sandbox", { sandbox: "b", changes: changes("mount") }],
  ["a sandbox in which nothing changed", { sandbox: "b", changes: [] }],
  ["a sandbox in which more changed", { sandbox: "b", changes: changes("image", "mount") }],
  ["another port", { target: "u", changes: changes("mount") }],
])("a probe that opens later for %s has its own change and time", (_, differences) => {
  const first = finding("1", "udp", { regression: true, changes: changes("image") });
  const second = { ...first, id: "2", openedAt: "2030-01-03", ...differences };
  const groups = groupFindings([first, second]);
  expect(groups).toMatchObject(
    [second, first].map(({ sandbox, openedAt, changes }) => ({
      changes: changes.map(({ summary }) => summary),
      openings: [{ sandbox, first: openedAt, last: openedAt }],
    })),
  );
  expect(groups[0].key).not.toBe(groups[1].key);
});

test("regressions stand apart and come first, then the most severe, then the newest", () => {
  const groups = groupFindings([
    finding("1", "old"),
    finding("2", "new", { openedAt: "2030-01-03" }),
    finding("3", "grave", { severity: "critical" }),
    finding("4", "old", { severity: "low", regression: true }),
  ]);
  expect(groups.map(({ rows }) => rows.map(({ lead }) => lead.id))).toEqual([
    ["4"],
    ["3", "2", "1"],
  ]);
});

test("probes are told together only if their sandboxes and their change are the same", () => {
  const after = (summary) => ({ regression: true, changes: changes(summary) });
  const groups = groupFindings([
    ...[finding("1", "tcp", after("route")), finding("2", "udp", after("route"))],
    ...[
      finding("3", "read", after("mount")),
      finding("4", "tls", { ...after("route"), sandbox: "b" }),
    ],
  ]);
  expect(groups.map(({ members }) => members.map(({ id }) => id))).toEqual([
    ["1", "2"],
    ["3"],
    ["4"],
  ]);
});

test("an audit's results are grouped by state, and then by reason", () => {
  const result = (verdict, reason, accepted = false) => ({ verdict, reason, accepted });
  const groups = groupResults([
    ...[result("contained", "refused"), result("escaped", "seen", true)],
    ...[result("inconclusive", "no entry"), result("inconclusive", "no entry")],
  ]);
  expect(groups.map(({ state, count, byReason }) => [state, count, byReason.length])).toEqual([
    ["inconclusive", 2, 1],
    ["accepted", 1, 1],
    ["contained", 1, 1],
  ]);
});

test("a new regression is not buried under an old and graver one", () => {
  const groups = groupFindings([
    finding("1", "grave", { severity: "critical", regression: true }),
    finding("2", "new", { sandbox: "b", openedAt: "2030-01-09", regression: true }),
  ]);
  expect(groups.map(({ sandboxes }) => sandboxes)).toEqual([["b"], ["a"]]);
});
