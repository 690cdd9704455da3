import { expect, test } from "vitest";
import { auditStatus, worstByCheck } from "./audit.ts";

test.each([
  ["", "inconclusive"],
  ["skipped", "inconclusive"],
  ["contained skipped", "contained"],
  ["contained inconclusive", "inconclusive"],
  ["escaped inconclusive contained", "escaped"],
  ["accepted contained", "contained"],
  ["accepted inconclusive", "inconclusive"],
])("the verdicts %j make an audit %s", (verdicts, status) => {
  const results = (verdicts.match(/\w+/g) ?? []).map((word) =>
    word === "accepted"
      ? { verdict: "escaped", accepted: true }
      : { verdict: word, accepted: false },
  );
  expect(auditStatus(results)).toBe(status);
});

test("a check keeps the first of its worst results, and every sample", () => {
  const result = (target, verdict, reason) => ({ probe: "egress.udp", target, verdict, reason });
  const sampled = (...given) => ({ ...result(...given), samples: [{ verdict: given[1] }] });
  const verdicts = ["contained", "escaped", "inconclusive", "escaped"];
  const merged = worstByCheck([
    result("b", "contained", "one"),
    ...verdicts.map((verdict, index) => sampled("a", verdict, String(index))),
    result("b", "skipped", "two"),
  ]);
  expect(merged).toEqual([
    result("b", "skipped", "two"),
    { ...result("a", "escaped", "1"), samples: verdicts.map((verdict) => ({ verdict })) },
  ]);
});
