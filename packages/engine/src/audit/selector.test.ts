import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LastAudits } from "../state/last-audits.ts";
import { mergeRounds } from "./rounds.ts";
import { auditSelected, MAX_INSTANCES } from "./selector.ts";

const result = (verdict) => ({ probe: "egress.tcp", target: "host", verdict, reason: "So." });
const round = (verdict, instance) => ({ instance, runtime: "sh", results: [result(verdict)] });
const namesOf = ({ rounds }) => rounds.map(({ instance }) => instance.name);

/** Each audit is as a new process would make it. */
function fleetOf(size) {
  const folder = mkdtempSync(join(tmpdir(), "fleet-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const running = new Set(Array.from({ length: size }, (_, index) => `c${index}`));
  const audit = (verdictOf, more = {}) =>
    auditSelected({
      leakers: {},
      lastAudits: new LastAudits(folder, { name: "fleet", driver: {} }),
      list: async () => [...running].map((name) => ({ name })),
      audit: async (instance) => round(await verdictOf(instance?.name), instance),
      ...more,
    });
  return { running, audit };
}

test.each([
  [["contained", "escaped", "inconclusive"], "escaped", "In i1: So."],
  [["skipped", "contained", "inconclusive"], "inconclusive", "In i2: So."],
  [["contained", "skipped"], "skipped", "So."],
  [["escaped", "escaped"], "escaped", "In i0: So."],
])("of %j the audit keeps %s, in any order", (verdicts, verdict, reason) => {
  const rounds = verdicts.map((each, index) => round(each, { name: `i${index}` }));
  for (const order of [rounds, rounds.toReversed()]) {
    expect(mergeRounds(order)).toMatchObject([{ verdict, reason }]);
  }
});

test("every instance is audited, several at once", async () => {
  let [inside, most] = [0, 0];
  const selected = await fleetOf(9).audit(async (name) => {
    most = Math.max(most, ++inside);
    await new Promise(setImmediate);
    inside--;
    return name === "c8" ? "escaped" : "contained";
  });
  expect(mergeRounds(selected.rounds)).toMatchObject([{ verdict: "escaped", instance: "c8" }]);
  expect([selected.rounds.length, selected.left, most]).toEqual([9, [], 4]);
});

test("a large fleet is audited in turns, and is in doubt until each was found contained", async () => {
  const { audit, running } = fleetOf(MAX_INSTANCES + 20);
  const first = await audit(() => "contained");
  expect(first.doubt.text).toMatch(/^20 of the 120 instances, such as c100,/);
  const second = await audit(() => "contained");
  expect(namesOf(second)).toEqual(expect.arrayContaining(first.left.map(({ name }) => name)));
  expect([second.left.length, second.doubt]).toEqual([20, undefined]);

  running.add("new");
  const third = await audit((name) => (name === "new" ? "escaped" : "contained"));
  expect(namesOf(third)[0]).toBe("new");
  // Whether or not its turn has come again, it is not forgotten.
  for (let audits = 0; audits < 3; audits++) {
    const later = await audit((name) => (name === "new" ? "escaped" : "contained"));
    expect(namesOf(later).includes("new") || later.doubt.text.includes("such as new")).toBe(true);
  }
});

test("instances that leaked are audited beside a sample, unless they are gone", async () => {
  const more = { sample: 1, leakers: { "egress.tcp host": ["c7", "gone", "c9"] } };
  const mended = await fleetOf(400).audit(() => "contained", more);
  expect([namesOf(mended), mended.doubt]).toEqual([["c0", "c7", "c9"], undefined]);
  // Or a fleet that leaks everywhere would add an instance with each audit.
  const leaking = await fleetOf(400).audit(
    (name) => (name === "c0" ? "contained" : "escaped"),
    more,
  );
  expect(namesOf(leaking)).toEqual(["c0", "c7"]);
});

test("if the listing fails, an entry that works speaks for no other instance", async () => {
  const selected = await fleetOf(4).audit(() => "contained", { list: async () => undefined });
  expect(selected.doubt.code).toBe("instances_unlisted");
});

test.each([
  [2, 2, "contained", "So."],
  [2, 9, "inconclusive", expect.stringContaining("too few others lasted")],
  [undefined, 9, "contained", "So."],
])(
  "with sample %s, and %i of 12 instances ending, it is %s",
  async (sample, endings, verdict, reason) => {
    const { audit, running } = fleetOf(12);
    let audits = 0;
    const verdictOf = (name) =>
      ++audits > 1 && audits <= 1 + endings && running.delete(name) ? "inconclusive" : "contained";
    expect(mergeRounds((await audit(verdictOf, { sample })).rounds)).toMatchObject([
      { verdict, reason },
    ]);
  },
);

test("a watched selector whose instances all end unaudited has nothing to judge", async () => {
  const { audit, running } = fleetOf(3);
  const ending = (name) => running.delete(name) && "inconclusive";
  expect((await audit(ending, { isWatched: true })).rounds).toEqual([]);
});
