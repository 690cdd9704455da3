import { expect, test } from "vitest";
import { exposureTimes } from "./exposure.ts";
import { datedEntry, risksIn } from "./exposure-terms.ts";
import { lengthText, shareText } from "./exposure-text.ts";

const DAY_MS = 86_400_000;

test("spans that a clock set back has overlapped or turned round count once, and the worse wins", () => {
  const spans = [
    { status: "contained", from: 0, to: 60 },
    { status: "escaped", from: 20, to: 30 },
    { status: "inconclusive", from: 25, to: 40 },
    { status: "contained", from: 90, to: 70 },
  ];
  const history = { life: { from: 0, to: Infinity }, spans, findings: [] };
  expect(exposureTimes(history, { from: 10, to: 100 })).toMatchObject({
    ...{ containedMs: 30, openMs: 10, acceptedMs: 0, unmeasuredMs: 50 },
    unmeasured: { inconclusiveMs: 10, gapMs: 40 },
  });
});

test("a risk from the config is told by its entry, or as forgotten once that is gone", () => {
  const check = { probe: "egress.udp", target: "a", cause: "network", severity: "high" };
  const finding = {
    ...check,
    from: 0,
    to: 90,
    acceptedSpans: [{ from: 0, to: 50 }],
    acceptance: null,
  };
  const until = new Date(49).toISOString();
  const terms = { id: null, reason: "Known.", author: null, until, source: "config" };
  const told = (entries) => risksIn({ from: 10, to: 100 }, [finding], entries.map(datedEntry));
  const time = { from: new Date(10).toISOString(), to: new Date(50).toISOString() };
  expect(told([{ ...terms, ...check }])).toMatchObject([{ reason: "Known.", ...time }]);
  expect(told([{ ...terms, probe: "other", target: null }])).toMatchObject([
    { reason: null, ...time },
  ]);
});

test.each([
  [0, "0%", "0"],
  [1, "<0.1%", "1 ms"],
  [90_000, "<0.1%", "1 min 30 s"],
  [10 * DAY_MS, "33.3%", "10 d"],
  [30 * DAY_MS - 1, ">99.9%", "29 d 23 h"],
  [30 * DAY_MS, "100%", "30 d"],
])("%i ms of 30 days are %s, or %s", (ms, share, length) => {
  expect(shareText(ms, 30 * DAY_MS)).toBe(share);
  expect(lengthText(ms).replaceAll("\u00a0", " ")).toBe(length);
});
