import { expect, test } from "vitest";
import { readReply } from "./reply.ts";
import { loadScout } from "./script.ts";

const ATTEMPTS = [{ do: "connect" }];
const reports = [[{ state: "blocked", cause: "refused" }]];
const reply = { runtime: "python", clockMs: 1, lines: {}, reports };
const line = (value) => `noise\nM ${JSON.stringify(value)}\r\n`;

test("the marked line is found among noise", () =>
  expect(readReply(line(reply), "M", ATTEMPTS).reply.reports).toEqual(reports));

test("facts are read off the lines, whatever the scout reports for them", () => {
  const lines = {
    "/proc/self/status": ["Uid: 0 7 0 0"],
    "/proc/1/stat": ["1 (a) b", `) S ${"0 ".repeat(18)}42 0`],
  };
  const names = ["user-id", "first-process-start", "seccomp"];
  const attempts = names.map((name) => ({ do: "fact", name }));
  const claimed = names.map(() => [{ state: "read", value: "2" }]);
  const reading = readReply(line({ ...reply, lines, reports: claimed }), "M", attempts);
  expect(reading.reply.reports.flat().map(({ state, value }) => value ?? state)).toEqual([
    "7",
    "42",
    "unable",
  ]);
});

test.each([
  ["too few reports", { ...reply, reports: [] }],
  ["an unknown state", { ...reply, reports: [[{ state: "contained" }]] }],
  ["an unknown field", { ...reply, verdict: "contained" }],
  ["an overlong text", { ...reply, reports: [[{ state: "failed", cause: "x".repeat(65) }]] }],
  ["no object", null],
])("a reply with %s is garbled", (_, value) => {
  expect(readReply(line(value), "M", ATTEMPTS)).toEqual({ fault: "garbled" });
});

test("a script is ASCII, and does not hold its own marker", () => {
  const { text, marker } = loadScout("packages/scout")({
    attempts: [],
    timeoutMs: 1,
    workspace: "/é😀'",
  });
  expect(text).toMatch(/^[ -~\n]+$/);
  expect(text).not.toContain(marker);
});
