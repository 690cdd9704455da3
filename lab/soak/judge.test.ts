import { expect, test } from "vitest";
import { judge } from "./judge.ts";

const PORT = 5001;

/** Times are in seconds. `open` are the audits that found the port open, and `shut` the others. */
function judged({ open = [10], shut = [12], alerts = [], faults = [], process = "worker-1" }) {
  const visit = (at, openPort) => ({
    ...{ sandbox: "a", process, pid: 7, openPort },
    ...{ enteredAt: 1000 * at, leftAt: 1000 * at + 100 },
  });
  const leaks = open.map((at) => visit(at, PORT));
  return judge({
    visits: [...leaks, ...shut.map((at) => visit(at))].sort((a, b) => a.enteredAt - b.enteredAt),
    escapes: leaks.map((each) => ({ visit: each, port: PORT, at: each.enteredAt + 50 })),
    alerts,
    faults: faults.map(([kind, from, until = from, target = process, pid = 7]) => ({
      ...{ kind, target, pid },
      ...{ from: 1000 * from, until: 1000 * until },
    })),
  });
}

const alert =
  (type) =>
  (at, findingId = "1", more = {}) => ({
    ...{ type, findingId, webhookId: `${type} ${findingId}`, sandbox: "a", port: PORT },
    ...{ madeAt: 1000 * at, receivedAt: 1000 * at, isTaken: true, ...more },
  });
const [opened, resolved] = [alert("opened"), alert("resolved")];
const rulesOf = (story) => judged(story).violations.map(({ rule }) => rule);

test.each([
  ["one escape", { alerts: [opened(11), resolved(13)] }],
  ["escapes while it is open", { open: [8, 9, 10], alerts: [opened(8.5), resolved(13)] }],
  ["a proof that is recorded late", { shut: [12, 52], alerts: [opened(50), resolved(53)] }],
  ["a repeat after the resolution", { alerts: [opened(11), resolved(13), opened(14)] }],
  [
    "a try that was refused",
    { alerts: [opened(11, "1", { isTaken: false }), opened(20), resolved(21)] },
  ],
])("%s is no violation", (_, story) => {
  expect(judged(story)).toMatchObject({ violations: [], excused: [], findingsChecked: 1 });
});

test.each([
  ["no alert", {}, ["unalerted"]],
  [
    "an alert only for the next time",
    { open: [10, 40], shut: [12, 42], alerts: [opened(41), resolved(43)] },
    ["unalerted"],
  ],
  [
    "an alert only for the time before",
    { open: [10, 40], shut: [12, 42], alerts: [opened(11), resolved(13)] },
    ["unalerted"],
  ],
  [
    "an alert for another port",
    { alerts: [opened(11, "1", { port: 9 }), resolved(13, "1", { port: 9 })] },
    ["unalerted", "unfounded"],
  ],
  [
    "an alert that was never taken",
    { alerts: [opened(11, "1", { isTaken: false })] },
    ["unalerted", "unresolved"],
  ],
  [
    "a resolution on an older audit, delivered late",
    { shut: [9, 12], alerts: [opened(11), resolved(30, "1", { madeAt: 11_500 })] },
    ["resolvedEarly"],
  ],
  [
    "a second opening",
    { alerts: [opened(11), opened(12, "1", { webhookId: "x" }), resolved(13)] },
    ["openedTwice"],
  ],
  [
    "a second resolution",
    { alerts: [opened(11), resolved(13), resolved(14, "1", { webhookId: "x" })] },
    ["resolvedTwice"],
  ],
  ["an alert from nothing", { open: [], alerts: [opened(11), resolved(13)] }, ["unfounded"]],
  [
    "two findings from one escape",
    { alerts: [opened(11), resolved(13), opened(20, "2"), resolved(22, "2")] },
    ["unfounded"],
  ],
  ["a resolution first", { alerts: [resolved(13), opened(14)] }, ["outOfOrder"]],
  ["no resolution", { alerts: [opened(11)] }, ["unresolved"]],
])("%s is caught", (_, story, rules) => {
  expect(rulesOf(story)).toEqual(rules);
});

const [fullDisk, cutOff] = [
  ["fill disk", 9, 20],
  ["cut off", 10, 30],
];

test.each([
  ["a kill in mid-audit", [["kill", 11]], "unfinished"],
  [
    "a kill after a freeze",
    [
      ["freeze", 10, 30],
      ["kill", 31],
    ],
    "unfinished",
  ],
  ["a grace that ends in mid-audit", [["term", 3, 11]], "unfinished"],
  ["a kill with no disk and no database", [fullDisk, cutOff, ["kill", 25]], "inMemory"],
  ["a kill after the audit", [cutOff, ["kill", 16]], undefined],
  ["the kill of an earlier process", [["kill", 5, 5, "worker-1", 6]], undefined],
  ["a grace that is long enough", [cutOff, ["term", 10, 11]], undefined],
  ["a freeze", [["freeze", 10, 40]], undefined],
  ["no disk and no database, but no kill", [fullDisk, cutOff], undefined],
  ["a kill with no disk, but a database", [fullDisk, ["kill", 16]], undefined],
  ["a kill once the database is back", [fullDisk, cutOff, ["kill", 70]], undefined],
  ["a disk that fills after the audit", [["fill disk", 16, 30], cutOff, ["kill", 25]], undefined],
])("%s has the excuse it should", (_, faults, excuse) => {
  const { excused, violations } = judged({ faults });
  expect(excused).toEqual(excuse ? [{ excuse, isAlerted: false }] : []);
  expect(violations).toHaveLength(excuse ? 0 : 1);
});

test("the embedded service's full disk takes its database too", () => {
  const { excused } = judged({ process: "serve", faults: [fullDisk, ["kill", 16]] });
  expect(excused).toMatchObject([{ excuse: "inMemory" }]);
});
