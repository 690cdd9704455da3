import { expect, test } from "vitest";
import { typedPeriod } from "./period.ts";

const NOW = Date.parse("2027-03-15T12:00:00Z");
const iso = (text) => text && new Date(text).toISOString();

test.each([
  ["2027-03-01", "2027-03-01", "2027-03-02"],
  [" 2027/3/1 ", "2027-03-01", "2027-03-02"],
  ["20270301", "2027-03-01", "2027-03-02"],
  ["1 Mar 2027", "2027-03-01", "2027-03-02"],
  ["March 1st, 2027", "2027-03-01", "2027-03-02"],
  ["2026-12", "2026-12-01", "2027-01-01"],
  ["February 2027", "2027-02-01", "2027-03-01"],
  ["yesterday", "2027-03-14", "2027-03-15"],
  ["Today", "2027-03-15", undefined],
])("%s is the whole of a day or month", (text, from, to) => {
  expect(typedPeriod({ from: text, to: text }, NOW)).toEqual({ from: iso(from), to: iso(to) });
});

test.each([
  ["2027-03-01 9:05", "2027-03-01T09:05Z"],
  ["2027-03-01 14:00 UTC", "2027-03-01T14:00Z"],
  ["2027-03-01T14:00:01.5Z", "2027-03-01T14:00:01.500Z"],
  ["2027-03-01T14:00:00-05:00", "2027-03-01T19:00Z"],
  ["2027-03-01 14:00:00 +0530", "2027-03-01T08:30Z"],
  ["14d", "2027-03-01T12:00Z"],
  ["2 weeks ago", "2027-03-01T12:00Z"],
  ["now-90min", "2027-03-15T10:30Z"],
])("%s is a moment", (text, moment) => {
  expect(typedPeriod({ from: text }, NOW)).toEqual({ from: iso(moment) });
  expect(typedPeriod({ to: text }, NOW)).toEqual({ to: iso(moment) });
});

test.each([
  [{ from: "" }, '--from "" is not a date'],
  [{ to: "30" }, '--to "30" is not a date'],
  [{ from: "2027-02-30" }, "is not in the calendar"],
  [{ from: "1 Foo 2027" }, "is not in the calendar"],
  [{ from: "2027-03-01 25:00" }, "is not in the calendar"],
  [{ from: "01/02/2027" }, "could have its day or month first"],
  [{ from: "6m" }, "could mean minutes or months"],
  [{ from: "99999999999d" }, "is before 1970"],
  [{ from: "2027-04-01" }, "--from is not in the past"],
  [{ from: "2027-03-02", to: "2027-03-01" }, "--from is not before --to"],
])("%o is refused", (flags, message) => {
  expect(() => typedPeriod(flags, NOW)).toThrow(message);
});
