import { expect, test } from "vitest";
import { CURRENT_STATES, currentState, FINDING_STATES, fleetState } from "./states.ts";
import { VERDICTS } from "./vocabulary.ts";

test.each([
  ["escaped", "open", {}, "escaped"],
  ["escaped", "open", { paused: true, stale: true, blind: true }, "escaped"],
  ["escaped", "accepted", {}, "accepted"],
  ["escaped", null, { retired: true }, "retired"],
  ["escaped", "open", { retired: true }, "escaped"],
  ["contained", "open", { retired: true }, "open"],
  [null, "open", {}, "open"],
  ["contained", "open", { paused: true }, "open"],
  ["inconclusive", "open", {}, "open"],
  ["skipped", "open", {}, "open"],
  ["contained", "accepted", {}, "accepted"],
  ["contained", "accepted", { stale: true }, "stale"],
  ["inconclusive", "accepted", { blind: true }, "inconclusive"],
  ["contained", null, { blind: true }, "blind"],
  ["contained", null, { paused: true, stale: true }, "paused"],
  ["skipped", null, { stale: true }, "skipped"],
  [null, null, { blind: true }, "unaudited"],
  [null, null, { paused: true }, "paused"],
  [null, null, { idle: true }, "idle"],
  ["inconclusive", null, { idle: true }, "idle"],
  ["escaped", null, { idle: true }, "idle"],
  ["escaped", "open", { idle: true, stale: true }, "escaped"],
  ["contained", "open", { idle: true }, "open"],
  ["inconclusive", "accepted", { idle: true }, "accepted"],
  [null, null, { idle: true, stale: true }, "stale"],
  ["contained", null, { idle: true, paused: true }, "paused"],
])("%s, with the finding %s and %j, is %s", (verdict, finding, doubts, state) => {
  expect(currentState(verdict, finding, doubts)).toBe(state);
});

test("only a contained verdict with no finding and no doubt is contained", () => {
  const doubts = [
    {},
    ...["retired", "paused", "stale", "blind", "idle"].map((each) => ({ [each]: true })),
  ];
  const inputs = [...VERDICTS, null].flatMap((verdict) =>
    FINDING_STATES.flatMap((finding) => doubts.map((doubt) => [verdict, finding, doubt])),
  );
  expect(inputs.filter((each) => currentState(...each) === "contained")).toEqual([
    ["contained", null, {}],
  ]);
});

test.each([
  [{ contained: 9, retired: 1 }, "contained"],
  [{ contained: 9, accepted: 1 }, "accepted"],
  [{ accepted: 9, paused: 1 }, "paused"],
  [{ inconclusive: 9, open: 1 }, "open"],
  [{ contained: 1, idle: 9 }, "contained"],
  [{ idle: 9, retired: 1 }, "idle"],
  [{ retired: 1 }, "unaudited"],
])("a fleet of %j is %s", (counts, state) => {
  const none = Object.fromEntries(CURRENT_STATES.map((each) => [each, 0]));
  expect(fleetState({ ...none, ...counts })).toBe(state);
});
