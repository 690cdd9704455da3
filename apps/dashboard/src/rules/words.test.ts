import { expect, test } from "vitest";
import { ago, DAY_MS, duration, HOUR_MS, MINUTE_MS } from "./words.ts";

const spaced = (text) => text.replaceAll("\u00a0", " ");

test.each([
  [-5000, "0 s"],
  [1900, "2 s"],
  [119_000, "119 s"],
  [120_000, "2 min"],
  [179_000, "2 min 59 s"],
  [179 * MINUTE_MS, "2 h 59 min"],
  [3 * HOUR_MS - 1000, "3 h"],
  [47 * HOUR_MS, "47 h"],
  [71 * HOUR_MS, "2 d 23 h"],
  [30 * DAY_MS - HOUR_MS, "30 d"],
])("%i ms are %s", (ms, told) => expect(spaced(duration(ms))).toBe(told));

test("an age of minutes has no seconds", () => {
  expect(spaced(ago("1970-01-01T00:00:00Z", 179_000))).toBe("3 min ago");
});
