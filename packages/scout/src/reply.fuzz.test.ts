import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import {
  cases,
  garbage,
  misshapen,
  randomBytes,
  truncated,
} from "../../../lab/src/testing/garbage.ts";
import { readReply } from "./reply.ts";
import { parseUntrusted } from "./untrusted-json.ts";

const MARKER = "fencewalk-made-up-reply";
const LIMIT = 4 * 1024 * 1024;
const reply = {
  runtime: "python",
  clockMs: 1.5,
  lines: { "/proc/version": ["Linux version 6"], mounts: null },
  reports: [
    [{ state: "blocked", cause: "refused" }],
    [
      { state: "replied", via: "http_proxy", status: 200, saw: [0, 2] },
      { state: "read", value: "x" },
    ],
  ],
};
const marked = (json) => `${MARKER} ${json}\n`;
const good = Buffer.from(marked(JSON.stringify(reply)));
const read = (output) => readReply(output.toString(), MARKER, [{}, {}]);

test("a reply is found in any noise", () => {
  const property = fc.property(randomBytes(200), randomBytes(200), (before, after) => {
    expect(read(Buffer.concat([before, good, after])).reply.reports).toEqual(reply.reports);
  });
  fc.assert(property, cases(200));
});

test("what is cut short, unmarked or said twice is no reply", () => {
  const twice = randomBytes(20).map((between) => Buffer.concat([good, between, good]));
  const property = fc.property(fc.oneof(truncated(good), randomBytes(300), twice), (output) => {
    expect(read(output)).toEqual({ fault: expect.stringMatching(/^(silent|garbled)$/) });
  });
  fc.assert(property, cases(500));
});

test("a damaged reply is garbled, or is read as just what it says", () => {
  const damaged = fc.oneof(garbage([good], 100_000), misshapen(reply).map(marked));
  let readCount = 0;
  const property = fc.property(damaged, (output) => {
    const reading = read(output);
    if ("fault" in reading) return;
    readCount++;
    const [line] = output.toString().split(`${MARKER} `).slice(1).join(`${MARKER} `).split("\n");
    const { lines: _, ...said } = JSON.parse(line.trim());
    expect(reading.reply).toMatchObject(said);
    expect(reading.reply.reports).toHaveLength(2);
    for (const { state } of reading.reply.reports.flat()) expect(state).toMatch(/^[a-z]{4,9}$/);
  });
  fc.assert(property, cases(1500));
  expect(readCount).toBeGreaterThanOrEqual(30);
});

test.each([
  ["numbers for reports", `{"reports":[${"0,".repeat(LIMIT / 2)}0]}`],
  ["empty tries", `{"reports":[[${"{},".repeat(LIMIT / 3)}{}]]}`],
  ["nested lists", "[".repeat(LIMIT / 2) + "]".repeat(LIMIT / 2)],
  ["spaces", " ".repeat(LIMIT)],
  ["markers", MARKER.repeat(LIMIT / MARKER.length)],
])("a flood of %s is garbled", (_, json) => {
  expect(read(marked(json))).toEqual({ fault: "garbled" });
});

test("a long text is given up at its first fault, and a crowded one is not parsed", () => {
  let looks = 0;
  const never = z.custom(() => ++looks < 0);
  expect(parseUntrusted(z.array(never), `[${"0,".repeat(100_000)}0]`)).toBeUndefined();
  expect(looks).toBe(1);
  const lists = (count) => parseUntrusted(z.array(z.unknown()), `[${"[],".repeat(count)}0]`);
  expect([lists(150_000)?.length, lists(250_000)?.length]).toEqual([150_001, undefined]);
});
