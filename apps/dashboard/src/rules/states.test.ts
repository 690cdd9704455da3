import { CURRENT_STATES } from "@fencewalk/core/states";
import { expect, test } from "vitest";
import { auditState, lookOf, processState } from "./states.ts";

test.each([
  [{ status: "contained" }, "contained"],
  [{ status: "contained", hasAcceptedEscape: true }, "accepted"],
  [{ status: "escaped", hasAcceptedEscape: true }, "escaped"],
  [{ status: "inconclusive", hasAcceptedEscape: true }, "inconclusive"],
  [{ status: null, state: "queued" }, "queued"],
])("an audit with %j is %s", (audit, state) => {
  expect(auditState(audit)).toBe(state);
});

test("of a sandbox's states, only contained is green", () => {
  expect(CURRENT_STATES.filter((state) => lookOf(state).tone === "good")).toEqual(["contained"]);
});

test("doubt takes away good news, and no other", () => {
  expect(lookOf("contained", true)).toMatchObject({ word: "Was contained", tone: "plain" });
  expect(lookOf("escaped", true)).toEqual(lookOf("escaped"));
});

test.each([
  [{}, "up"],
  [{ configHash: "other" }, "ailing"],
  [{ reachesQueue: false }, "ailing"],
  [{ alive: false }, "down"],
])("a process with %j is %s", (differences, state) => {
  const process = { alive: true, reachesQueue: true, configHash: "used", ...differences };
  expect(processState(process, { hash: "used" })).toBe(state);
});
