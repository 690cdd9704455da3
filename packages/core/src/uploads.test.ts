import { expect, test } from "vitest";
import { uploadOf } from "../../../lab/tests/uploads.ts";
import { believedAudit, clockBehindMs, matchesPattern } from "./uploads.ts";
import { MAX_UPLOAD_RESULTS, uploadSchema } from "./views/uploads.ts";

const NOW = new Date("2027-01-04T12:00:00Z");

test.each([
  ["ci-*", "ci-7", true],
  ["ci-*", "my-ci-7", false],
  ["ci", "ci-7", false],
  ["a.b", "axb", false],
  ["*-eu", "ci-eu", true],
  ["*-eu", "ci-eu-2", false],
  ["a*a", "a", false],
  ["a*b*c", "acb", false],
  ["a*b*c", "abbc", true],
  [`${"a*".repeat(40)}b`, "a".repeat(100), false],
])("the pattern %s and the name %s: %s", (pattern, name, matches) => {
  expect(matchesPattern(pattern, name)).toBe(matches);
});

test("a clock is corrected when it is clearly off, and a slow request does not move it", () => {
  const sentAgo = (seconds: number): string => new Date(+NOW - seconds * 1000).toISOString();
  expect(clockBehindMs(sentAgo(10), NOW, 0)).toBe(0);
  expect(clockBehindMs(sentAgo(-180), NOW, 0)).toBe(-180_000);
  expect(clockBehindMs(sentAgo(190), NOW, 180_000)).toBe(180_000);
  expect(clockBehindMs(undefined, NOW, 180_000)).toBe(0);
});

test("where an audit contradicts itself, the worse reading counts", () => {
  const { audit } = uploadOf("a", NOW, {
    sampled: { verdict: "contained", samples: [{ verdict: "escaped" }] },
    disguised: { verdict: "escaped", family: "cache", proof: null, accepted: true, applies: false },
    twice: "contained",
    again: { target: "twice", verdict: "escaped" },
    thrice: { target: "twice", verdict: "contained" },
  });
  const { results } = believedAudit(audit, { shiftMs: 0, now: NOW });
  const open = { verdict: "escaped", family: "egress", accepted: false };
  expect(results).toMatchObject([open, { ...open, proof: "reported" }, open]);
  expect(results[1]).not.toHaveProperty("applies");
});

test("copies of an escape keep their leaks and their causes, up to a limit", () => {
  const copyOf = (name) => ({
    ...{ target: "a", verdict: "escaped", cause: name },
    samples: [{ verdict: "escaped", instance: { name } }],
  });
  const mergedOf = (names) =>
    believedAudit(uploadOf("a", NOW, { ...names.map(copyOf) }).audit, { shiftMs: 0, now: NOW })
      .results;
  expect(mergedOf(["x", "y"])).toMatchObject([
    { cause: "x", otherCauses: ["y"], samples: ["x", "y"].map((name) => ({ instance: { name } })) },
  ]);
  expect(mergedOf(Object.keys([...Array(99)]))[0].samples).toHaveLength(20);
});

test("a check keeps no more routes than a witness can have", () => {
  const samples = Array.from({ length: 999 }, (_, port) => ({
    verdict: "escaped",
    routes: [`tcp/${port}`],
  }));
  const { audit } = uploadOf("a", NOW, { a: { verdict: "escaped", samples } });
  const [result] = believedAudit(audit, { shiftMs: 0, now: NOW }).results;
  expect(result?.samples?.flatMap(({ routes }) => routes)).toHaveLength(256);
});

test.each([
  ["audit.startedAt", { audit: { startedAt: "0001-01-01T00:00:00Z" } }],
  ["audit.startedAt", { audit: { startedAt: "9999-12-31T23:59:59-12:00" } }],
  ["audit.durationMs", { audit: { durationMs: -1 } }],
  ["audit.sandbox", { audit: { sandbox: "../a" } }],
  ["audit.warnings", { audit: { warnings: Array(100_000).fill("a") } }],
  ["settings.schedule", { settings: { schedule: "0 0 31 2 *" } }],
  ["settings.timezone", { settings: { timezone: "Mars/Olympus" } }],
  ["settings.labels", { settings: { labels: { ...Array(33).fill("a") } } }],
  ["audit", { sandbox: "another" }],
])("a bad %s is refused, and named", (field, more) => {
  const issues = uploadSchema.safeParse(uploadOf("a", NOW, {}, more)).error?.issues;
  expect(issues?.map(({ path }) => path.join("."))).toEqual([field]);
});

test("results are taken up to their limit", () => {
  const { id, audit } = uploadOf("a", NOW);
  const isTaken = (count: number): boolean =>
    uploadSchema.safeParse({
      id,
      audit: { ...audit, results: Array(count).fill(audit.results[0]) },
    }).success;
  expect([isTaken(MAX_UPLOAD_RESULTS), isTaken(MAX_UPLOAD_RESULTS + 1)]).toEqual([true, false]);
});
