import { timelineSchema } from "@fencewalk/core/views";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { recorder } from "../../../lab/tests/recorder.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const storage = await (await useStorages()).server();
afterAll(() => storage.close());
const { store } = storage;
const fleet = recorder(store);

const NOBODY = { destinations: [], bodyOf: () => "" };
const START = Date.parse("2030-01-01T00:00:00Z");
const at = (second) => new Date(START + second * 1000);
const secondOf = (time) => (Date.parse(time) - START) / 1000;

const BEST_FIRST = ["contained", "skipped", "gap", "accepted", "inconclusive", "open", "escaped"];
const worstOf = (states) => BEST_FIRST.findLast((each) => states.includes(each)) ?? "gap";
const stateOf = (span) =>
  span.state ?? (span.accepted ? "accepted" : (span.verdict ?? span.status));

/** A finding opens with an escape, and ends with the second block in a row or with its check. */
function hasFinding(audits, target) {
  const verdicts = audits.map((each) => each.verdicts[target]?.[0] ?? "-").join("");
  return verdicts.includes("e") && !/cc|-/.test(verdicts.slice(verdicts.lastIndexOf("e")));
}

/**
 * The model: each second has the verdict of the last audit, until the next is 30 s overdue. A whole
 * sandbox is in the worst state of its checks.
 */
function modelAt(audits, lane, field, second) {
  const past = audits.filter((each) => each.second <= second);
  const last = past.at(-1);
  if (!last || second >= (Math.floor(last.second / 60) + 1) * 60 + 30) return "gap";
  const isAccepted = (target, when) =>
    target === "known" ||
    (target === "a" && audits.some(({ accepted }) => accepted?.from <= when && when < accepted.to));
  const checkState = (target) => {
    const verdict = last.verdicts[target] ?? "gap";
    const when = field === "spans" ? last.second : second;
    if (verdict === "escaped") return isAccepted(target, when) ? "accepted" : verdict;
    if (field !== "states" || !hasFinding(past, target)) return verdict;
    if (!isAccepted(target, when)) return "open";
    return verdict === "inconclusive" ? verdict : "accepted";
  };
  if (lane !== "whole") return checkState(lane);
  const verdicts = Object.values(last.verdicts);
  const states = Object.keys(last.verdicts).map(checkState);
  if (verdicts.every((each) => each === "skipped")) states.push("inconclusive");
  const worst = worstOf(states.filter((each) => each !== "skipped"));
  return field === "status" && worst === "accepted" ? "contained" : worst;
}

const verdict = fc.constantFrom(
  "contained",
  "contained",
  "contained",
  "escaped",
  "inconclusive",
  "skipped",
);
const steps = fc.array(
  fc.record({
    wait: fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 200 })),
    verdicts: fc.record({ a: verdict, b: verdict, known: verdict }, { requiredKeys: ["a"] }),
    /** An acceptance of `a`, made before the next audit. Either it runs out, or it is revoked. */
    acceptance: fc.option(
      fc.record({
        share: fc.nat(9),
        seconds: fc.integer({ min: 1, max: 150 }),
        isRevoked: fc.boolean(),
      }),
      { freq: 2 },
    ),
  }),
  { minLength: 3, maxLength: 10, size: "max" },
);
const zoom = fc.record({
  from: fc.integer({ min: -60, max: 400 }),
  width: fc.integer({ min: 1, max: 90 }),
  count: fc.integer({ min: 1, max: 20 }),
  isExact: fc.boolean(),
});

const LANES = [
  ["whole", "status"],
  ["whole", "states"],
  ...["a", "b", "known"].flatMap((lane) => [
    [lane, "spans"],
    [lane, "states"],
  ]),
];

/** Within a second, acceptances begin, then end, and then the audit comes. */
async function play(name, audits) {
  const deeds = audits.flatMap(({ second, verdicts, accepted }) => {
    const audit = [second + 0.2, () => fleet.audited(name, at(second), verdicts)];
    if (!accepted) return [audit];
    const { from, to, isRevoked } = accepted;
    const until = isRevoked ? at(9999 + second) : new Date(at(to) - 1);
    const risk = { sandbox: name, probe: "egress.udp", target: "a", reason: "", author: "", until };
    let id;
    const begin = async () => {
      ({ id } = await store.addAcceptance(risk, at(from), NOBODY));
    };
    const end = () =>
      isRevoked
        ? store.revokeAcceptance(Number(id), at(to), NOBODY)
        : store.expireAcceptances(at(to), NOBODY);
    return [audit, [from, begin], [to + 0.1, end]];
  });
  for (const [, deed] of deeds.sort(([a], [b]) => a - b)) await deed();
}

test("a timeline is the model's, second by second or as each bucket's worst", async () => {
  let runs = 0;
  const zooms = fc.array(zoom, { minLength: 6, maxLength: 6 });
  const property = fc.asyncProperty(steps, zooms, async (given, views) => {
    const name = `box-${runs++}`;
    await fleet.configure([name], at(0), { accept: ["known"], resolveAfter: 2 });
    let second = 0;
    const audits = given.map(({ wait, verdicts, acceptance }) => {
      const from = second + Math.ceil((wait * ((acceptance?.share ?? 0) + 1)) / 10);
      second += wait;
      const accepted = acceptance && { ...acceptance, from, to: from + acceptance.seconds };
      return { second, verdicts, accepted };
    });
    await play(name, audits);
    for (const { from, width, count, isExact } of views) {
      const period = { from: at(from), to: at(from + width * count) };
      const buckets = isExact ? undefined : count;
      const timeline = timelineSchema.parse(await store.getTimeline(name, { ...period, buckets }));
      const seconds = Array.from({ length: width * count }, (_, index) => from + index);
      for (const [lane, field] of LANES) {
        const check = timeline.checks.find(({ target }) => target === lane);
        const spans = (lane === "whole" ? timeline : check)?.[field] ?? [];
        const truth = seconds.map((each) => modelAt(audits, lane, field, each));
        const born = Math.max(0, audits[0].second - from);
        const expected = truth.map((state, index) => {
          if (isExact || index < born) return state;
          const first = index - (index % width);
          return worstOf(truth.slice(Math.max(first, born), first + width));
        });
        // One span for each run of a state, so neighbours are merged too.
        const runsOf = expected.flatMap((state, index) => {
          if (state === "gap" || state === expected[index - 1]) return [];
          const end = expected.findIndex((each, other) => other > index && each !== state);
          return [[state, from + index, from + (end < 0 ? expected.length : end)]];
        });
        const found = spans.map((each) => [stateOf(each), secondOf(each.from), secondOf(each.to)]);
        expect(found, `${lane} ${field}`).toEqual(runsOf);
      }
      const drift = await store.listDrift({ limit: 50, q: name }, { ...period, buckets });
      expect(drift.items).toContainEqual({
        sandbox: name,
        spans: timeline.status,
        states: timeline.states,
        truncated: false,
      });
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 20, endOnFailure: true });
});
