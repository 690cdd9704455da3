import { CURRENT_STATES } from "@fencewalk/core/states";
import { expect, test } from "vitest";
import { givenHealth, headlineOf, outdated } from "./headline.ts";

const at = "2030-01-01T00:00:00.000Z";
const nowMs = Date.parse(at) + 300_000;

function overview(byState, { open = 0, accepted = 0, ...findings } = {}, sandboxes = {}) {
  return {
    asOf: at,
    sandboxes: {
      total: Object.values(byState).reduce((sum, count) => sum + count, 0),
      byStatus: { idle: byState.idle ?? 0 },
      byState: { ...Object.fromEntries(CURRENT_STATES.map((each) => [each, 0])), ...byState },
      ...{
        overdue: byState.stale ?? 0,
        paused: byState.paused ?? 0,
        blind: 0,
        oldestAuditAt: at,
        newestAuditAt: at,
      },
      ...sandboxes,
    },
    causes: { open, accepted },
    findings: {
      open: open * 14,
      accepted: accepted * 3,
      sandboxes: 0,
      oldestOpenedAt: at,
      worst: { sandbox: "a" },
      ...findings,
    },
  };
}

const plain = (text) => text.replaceAll("\u00a0", " ");

test.each([
  ["contained", "No probe gets out of the sandbox.", overview({ contained: 1 })],
  [
    "accepted",
    "No probe gets out of any of 10,000 sandboxes, apart from 1 accepted cause.",
    overview({ contained: 9999, accepted: 1 }, { accepted: 1 }),
  ],
  ["unaudited", "There is no sandbox to audit.", overview({})],
  [
    "stale",
    "There is no current answer for 1 of 2 sandboxes.",
    overview({ contained: 1, stale: 1 }),
  ],
  [
    "inconclusive",
    "There is no current answer for 2 sandboxes.",
    overview({ unaudited: 1, inconclusive: 1 }),
  ],
  ["blind", "There is no current answer for 1 sandbox.", overview({ blind: 1 }, {}, { blind: 1 })],
  ["idle", "No instance is running, so there is nothing to measure.", overview({ idle: 2 })],
  [
    "contained",
    "No probe gets out of any of 2 sandboxes that run.",
    overview({ contained: 2, idle: 7 }),
  ],
  ["paused", "1 sandbox is paused.", overview({ paused: 1 })],
  ["paused", "2 of 4 sandboxes are paused.", overview({ paused: 2, accepted: 1, contained: 1 })],
  [
    "escaped",
    "1 cause is open in a, for 5 min.",
    overview({ escaped: 1 }, { open: 1, sandboxes: 1 }),
  ],
  ["open", "1 cause is open in a, for 5 min.", overview({ open: 1 }, { open: 1, sandboxes: 1 })],
  [
    "escaped",
    "9 causes are open in 3 sandboxes, the oldest for 5 min.",
    overview({ escaped: 3 }, { open: 9, sandboxes: 3 }),
  ],
  ["escaped", "A check escaped in 1 sandbox.", overview({ escaped: 1 })],
])("%s: %s", (state, sentence, given) => {
  const headline = headlineOf(given, nowMs);
  expect([headline.state, plain(headline.sentence)]).toEqual([state, sentence]);
});

test("sandboxes are named only if the names agree with the count", () => {
  const given = overview({ escaped: 2 }, { open: 3, sandboxes: 2 });
  expect(headlineOf(given, nowMs, ["b", "a", "b"]).sentence).toContain("in a and b,");
  expect(headlineOf(given, nowMs, ["b"]).sentence).toContain("in 2 sandboxes,");
});

test("an escape does not hide what is unknown, such as an escaped sandbox that is overdue", () => {
  const given = overview({ escaped: 2 }, { open: 1, sandboxes: 1 }, { overdue: 1, paused: 1 });
  expect(plain(headlineOf(given, nowMs).detail)).toBe(
    "There is no current answer for 1 of 2 sandboxes. 1 of 2 sandboxes is paused. Last audited 5 min ago.",
  );
});

test("once it is outdated, good news is stale and an escape is still one", () => {
  expect(outdated(headlineOf(overview({ contained: 1 }), nowMs)).state).toBe("stale");
  expect(outdated(headlineOf(overview({ escaped: 1 }), nowMs)).state).toBe("escaped");
});

test.each([
  [[], "contained"],
  [["No worker is running."], "ailing"],
  [undefined, "unknown"],
])("with the problems %j, good news is %s and bad news stands", (problems, state) => {
  const escaped = headlineOf(overview({ escaped: 1 }), nowMs);
  expect(givenHealth(escaped, problems)).toEqual(escaped);
  expect(givenHealth(headlineOf(overview({ contained: 1 }), nowMs), problems).state).toBe(state);
});
