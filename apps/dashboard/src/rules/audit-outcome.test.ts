import { expect, test } from "vitest";
import { outcomeOf, selectionOf } from "./audit-outcome.ts";

const result = (target, verdict, accepted = false) => ({ probe: "p", target, verdict, accepted });
const [shut, known] = [result("shut", "contained"), result("known", "escaped", true)];

test.each([
  ["known", "this check escaped"],
  ["shut", "this check was contained"],
  ["unsure", "this check was inconclusive"],
  ["gone", "this check was not made"],
])("the check %s has its own outcome, whatever the sandbox's is", (target, outcome) => {
  const results = [shut, known, result("unsure", "inconclusive")];
  for (const status of ["contained", "escaped"])
    expect(outcomeOf({ status, results }, { probe: "p", target })).toBe(outcome);
});

test.each([
  ["contained", [shut], "contained"],
  ["contained", [shut, known], "1 accepted escape is still open"],
  ["escaped", [known, result("new", "escaped")], "escaped"],
  ["inconclusive", [known, result("unsure", "inconclusive")], "inconclusive"],
])("a sandbox is not called contained while a door is open: %#", (status, results, outcome) => {
  expect(outcomeOf({ status, results })).toBe(outcome);
});

test("a cause's outcome counts its own escapes, and is never better news than the audit", () => {
  const results = [{ ...known, cause: "network" }, result("unsure", "inconclusive")];
  const of = (causeId) => outcomeOf({ status: "inconclusive", results }, { causeId });
  expect(of("network")).toBe("1 check escaped by this cause");
  expect(of("privileged")).toBe("inconclusive, with no escape by this cause");
});

test("a cause that a check also got out by is not said to have no escape", () => {
  const results = [{ verdict: "escaped", cause: "proxy:one", otherCauses: ["proxy:two"] }];
  expect(outcomeOf({ status: "escaped", results }, { causeId: "proxy:two" })).toBe(
    "1 check escaped by this cause",
  );
});

test.each([
  [{ matched: 4, audited: 4, escaped: 1 }, "Checks escaped in 1 of 4 instances."],
  [{ matched: 9, audited: 1, escaped: 0 }, "It covered 1 instance. It left out 8 more."],
  [undefined, ""],
])("the selection %j is told as %j", (selection, told) => {
  expect(selectionOf({ selection })).toBe(told);
});

test("an idle audit is not told as inconclusive, nor as the end of a cause's escapes", () => {
  const audit = { status: "inconclusive", results: [], isIdle: true };
  for (const check of [undefined, { causeId: "network" }]) {
    expect(outcomeOf(audit, check)).toBe("no instance was running, so nothing was measured");
  }
});
