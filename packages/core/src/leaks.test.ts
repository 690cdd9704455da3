import { expect, test } from "vitest";
import { followLeaks, LATE_WINDOW_MS } from "./leaks.ts";
import { resultOfAbsent } from "./unseen.ts";

const START = Date.parse("2030-01-01T00:00:00Z");

/** Each step is an audit's samples, a second after the last unless it is `{ afterMs, samples }`. */
function playWith(resolveAfter, steps) {
  let [leaks, nowMs] = [[], START];
  const verdicts = steps.map((step) => {
    const { afterMs = 1000, samples = step } = step;
    nowMs += afterMs;
    const verdict = samples.some((each) => each.verdict === "escaped") ? "escaped" : "contained";
    const followed = followLeaks(leaks, { verdict, samples }, new Date(nowMs), resolveAfter);
    leaks = followed.leaks;
    return followed.result.verdict;
  });
  return { verdicts, left: leaks.map(({ instance }) => instance?.name ?? "one") };
}

const play = (...steps) => playWith(1, steps);
const out = (more) => ({ verdict: "escaped", ...more });
const shut = (more) => ({ verdict: "contained", ...more });
const pod = (name, setup = "loose", createdAt = undefined) => ({
  instance: { name, setup, createdAt },
});

test.each([
  [["tcp/80"], "inconclusive", ["one"]],
  [["tcp/443"], "inconclusive", ["one"]],
  [["tcp/80", "tcp/443", "tcp/8080"], "contained", []],
])("after leaks on 80 and 443, an audit that tries %j is %s", (routes, verdict, left) => {
  const leaks = ["tcp/80", "tcp/443"].map((route) => [out({ routes: [route] })]);
  expect(play(...leaks, [shut({ routes })])).toEqual({
    verdicts: ["escaped", "escaped", verdict],
    left,
  });
});

test.each([
  ["itself", pod("b", "tight"), []],
  ["a later one like it", pod("c", "loose", "2031-01-01T00:00:00.000Z"), []],
  ["no later one with other settings", pod("c", "tight", "2031-01-01T00:00:00.000Z"), ["b"]],
  ["none that ran beside it", pod("c", "loose", "2029-01-01T00:00:00.000Z"), ["b"]],
])("the second of two leakers is cleared by %s", (_, last, left) => {
  const both = [out(pod("a")), out(pod("b"))];
  expect(play(both, [shut(pod("a")), out(pod("b"))]).left).toEqual(["b"]);
  expect(play(both, [shut(pod("a")), out(pod("b"))], [shut(last)])).toMatchObject({ left });
});

test("no leaker is cleared by another while the check still escapes", () => {
  expect(play([out(pod("a"))], [out(pod("b", "other")), shut(pod("c"))]).left).toEqual(["a", "b"]);
});

test("a leaker is remembered until it was contained as often as a fix takes", () => {
  const steps = [[out(pod("a"))], [shut(pod("a"))], [shut(pod("b", "tight"))]];
  expect(playWith(2, steps).left).toEqual(["a"]);
  expect(playWith(2, [...steps, [shut(pod("a"))]]).left).toEqual([]);
});

test("an escape without facts neither loses a leaker's settings nor matches any", () => {
  const bare = [out({ instance: { name: "a" } })];
  expect(play([out(pod("a"))], bare, [shut(pod("b"))]).left).toEqual([]);
  expect(play(bare, [shut({ instance: { name: "b" } })]).left).toEqual(["a"]);
});

const late = (refused = false) => [out({ late: true, refused })];
const [taken, refused] = [[shut()], [shut({ refused: true })]];
const muchLater = (samples) => ({ afterMs: LATE_WINDOW_MS + 1, samples });

test.each([
  ["refuses is shut", [late(), refused], ["contained"]],
  ["takes the token is not green", [late(), taken, taken], ["escaped", "inconclusive"]],
  ["is audited once a day is not green", [late(), muchLater(taken)], ["escaped"]],
  [
    "has kept a token for the whole wait is shut",
    [late(), taken, muchLater(taken)],
    ["escaped", "contained"],
  ],
  ["refused and delivered before is not believed", [late(true), refused], ["escaped"]],
  [
    "was quick once is still awaited",
    [late(), [out()], muchLater(taken)],
    ["escaped", "inconclusive"],
  ],
])("a slow relay that %s", (_, steps, verdicts) => {
  expect(play(...steps).verdicts.slice(1)).toEqual(verdicts);
});

test("a flood of jobs of one kind does not push out the leak of another", () => {
  const flood = Array.from({ length: 60 }, (_, index) => [out(pod(`job-${index}`))]);
  const { left } = play([out(pod("rare", "other"))], ...flood);
  expect([left.length, left[0], left.at(-1)]).toEqual([50, "rare", "job-59"]);
});

test("a job that only has a leaker's name does not clear it", () => {
  const slot = (id, setup) => ({ instance: { name: "slot", id, setup } });
  expect(play([out(slot("1", "loose"))], [shut(slot("2", "tight"))]).left).toEqual(["slot"]);
  expect(play([out(slot("1", "loose"))], [shut(slot("2", "loose"))]).left).toEqual([]);
});

test("a mirror that is gone is shut on the routes by which it leaked", () => {
  const check = { probe: "cache.upstream-path", target: "http://mirror" };
  const leaks = [{ routes: ["tcp/80"], isDiscovered: true, timesShut: 0 }];
  const gone = resultOfAbsent(check, leaks, [{ ...check, target: "none", verdict: "skipped" }]);
  expect(followLeaks(leaks, gone, new Date(START), 1)).toMatchObject({
    leaks: [],
    result: { verdict: "contained" },
  });
});
