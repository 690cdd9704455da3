// A period's times, held against a model that knows only what was done, and against the timeline.
import { exposurePageSchema } from "@fencewalk/core/views";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { adopt } from "../../../lab/tests/adopt.ts";
import { recorder } from "../../../lab/tests/recorder.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const KINDS = await useStorages();
const NOBODY = { destinations: [], bodyOf: () => "" };
const POLICY = { schedule: "* * * * *", policyHash: "v1", resolveAfter: 2 };
const PROFILES = [{ name: "job", targets: ["*"], driver: "docker", policy: POLICY }];
const START = Date.parse("2100-01-01T00:00:00Z");
const at = (second) => new Date(START + second * 1000);
const period = (from, to) => ({ from: at(from), to: at(to) });
const TARGETS = ["a", "b"];

const verdict = fc.constantFrom("contained", "contained", "contained", "escaped", "inconclusive");
const audit = fc.record({ kind: fc.constant("audit"), a: verdict, b: verdict });
const deed = fc.oneof(
  { weight: 8, arbitrary: audit },
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constant("accept"),
      target: fc.constantFrom(...TARGETS),
      seconds: fc.integer({ min: 1, max: 200 }),
    }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constantFrom("revoke", "pause") }) },
);
const wait = fc.oneof(fc.integer({ min: 1, max: 30 }), fc.integer({ min: 1, max: 130 }));
const stories = fc.record({
  steps: fc.array(fc.tuple(wait, deed), { minLength: 6, maxLength: 16 }),
  retiresAfter: fc.option(wait, { freq: 2 }),
  cuts: fc.array(fc.tuple(fc.nat(100), fc.nat(100)), { minLength: 2, maxLength: 2 }),
});

/** Lives through the deeds a second at a time, and says what each second was. */
function model(deeds, end) {
  const blocksOwed = { a: 0, b: 0 };
  let [verdicts, freshUntil, risks, isRetired] = [{}, 0, [], false];
  return Array.from({ length: end }, (_, second) => {
    const isAccepted = (target) => risks.some((risk) => risk.target === target && second < risk.to);
    const done = deeds.get(second);
    if (done?.kind === "audit") {
      verdicts = done;
      freshUntil = (Math.floor(second / 60) + 1) * 60 + 30;
      for (const each of TARGETS) {
        if (done[each] === "contained") blocksOwed[each] = Math.max(0, blocksOwed[each] - 1);
        else if (done[each] === "escaped" || blocksOwed[each] > 0) blocksOwed[each] = 2;
      }
    }
    if (done?.kind === "accept") risks.push({ target: done.target, to: second + done.seconds });
    if (done?.kind === "revoke") risks = risks.slice(0, -1);
    if (done?.kind === "pause") freshUntil = 0;
    if (done?.kind === "retire") {
      for (const each of TARGETS.filter(isAccepted)) blocksOwed[each] = 0;
      isRetired = true;
    }
    const open = TARGETS.filter((each) => blocksOwed[each] > 0);
    if (isRetired) return open.length > 0 ? "open" : "unmeasured";
    if (second >= freshUntil) return "unmeasured";
    if (!open.every(isAccepted)) return "open";
    if (TARGETS.some((each) => verdicts[each] === "inconclusive")) return "unmeasured";
    return open.length > 0 ? "accepted" : "contained";
  });
}

const timesOf = ({ containedMs, openMs, acceptedMs, unmeasuredMs }) => {
  return { containedMs, openMs, acceptedMs, unmeasuredMs };
};
const NO_TIME = { containedMs: 0, openMs: 0, acceptedMs: 0, unmeasuredMs: 0 };

function laneTimes({ states }, periodMs) {
  const times = { ...NO_TIME, unmeasuredMs: periodMs };
  for (const { state, from, to } of states.filter((each) => each.state !== "inconclusive")) {
    const ms = Date.parse(to) - Date.parse(from);
    times[state === "escaped" ? "openMs" : `${state}Ms`] += ms;
    times.unmeasuredMs -= ms;
  }
  return times;
}

describe.each([
  ["server", 30],
  ["embedded", 4],
])("on %s storage", async (kind, numRuns) => {
  const storage = await KINDS[kind]();
  afterAll(() => storage.close());
  const { store } = storage;
  const { audited } = recorder(store);
  await adopt(store, [], at(0), NOBODY, PROFILES);

  const register = (name, second = 0) =>
    store.registerSandbox({ name, profile: "job", target: name }, at(second));
  const retire = (name, second) => store.retireSandbox(name, at(second), NOBODY);
  const accept = (sandbox, target, from, to, reason = "Known.") => {
    const risk = { sandbox, probe: "egress.udp", target, reason, author: "ops" };
    return store.addAcceptance({ ...risk, until: new Date(+at(to) - 1) }, at(from), NOBODY);
  };
  const list = async (filter, from, to) =>
    exposurePageSchema.parse(await store.listExposure({ limit: 99, ...filter }, period(from, to)));
  const exposure = async (sandbox, from, to) => (await list({ sandbox }, from, to)).items[0];

  async function play(name, deeds) {
    const made = [];
    await register(name);
    for (const [second, { kind, target, seconds, ...verdicts }] of deeds) {
      // As the scheduler does, on the moment.
      for (const end of made.map(({ to }) => to).sort((a, b) => a - b)) {
        if (end <= second) await store.expireAcceptances(at(end), NOBODY);
      }
      if (kind === "audit") await audited(name, at(second), verdicts);
      if (kind === "accept") {
        const to = second + seconds;
        made.push({ to, ...(await accept(name, target, second, to, `At ${second}.`)) });
      }
      if (kind === "revoke" && made.length > 0) {
        await store.revokeAcceptance(Number(made.pop().id), at(second), NOBODY);
      }
      if (kind === "pause") {
        for (const isPaused of [true, false]) await store.setPaused(name, isPaused, at(second));
      }
      if (kind === "retire") await retire(name, second);
    }
  }

  test("the times add up to the period, and are those of the model and of the timeline", async () => {
    const seen = new Set();
    let count = 0;
    const property = fc.asyncProperty(stories, async ({ steps, retiresAfter, cuts }) => {
      const name = `story-${count++}`;
      const all = [...steps, ...(retiresAfter ? [[retiresAfter, { kind: "retire" }]] : [])];
      let end = 0;
      const deeds = new Map();
      for (const [waited, done] of all) {
        end += waited;
        deeds.set(end, done);
      }
      end += 120;
      await play(name, deeds);
      const seconds = model(deeds, end);
      for (const cut of [[0, 100], ...cuts]) {
        const [from, to] = cut.map((part) => Math.round((part * end) / 100)).sort((a, b) => a - b);
        const expected = { ...NO_TIME };
        for (const state of seconds.slice(from, to)) expected[`${state}Ms`] += 1000;
        const found = await exposure(name, from, to);
        const sum = (times) => Object.values(times).reduce((a, b) => a + b);
        expect(sum(timesOf(found))).toBe((to - from) * 1000);
        expect(sum(found.unmeasured)).toBe(found.unmeasuredMs);
        expect(timesOf(found)).toEqual(expected);
        const timeline = await store.getTimeline(name, period(from, to));
        expect(laneTimes(timeline, (to - from) * 1000)).toEqual(expected);
        if (found.acceptedMs > 0) expect(found.acceptedRisks[0]?.reason).toMatch(/^At/);
        if (found.openMs > 0) expect(found.causes).not.toEqual([]);
      }
      for (const state of seconds) seen.add(state);
      // Or the next story's clock would end this one's acceptances.
      await retire(name, end);
    });
    await fc.assert(property, { seed: 20, numRuns });
    expect(seen.size).toBe(4);
  });

  test("it has each cause, each risk that excused a finding, and why time was unmeasured", async () => {
    await register("told");
    const facts = (resolver) => ({ facts: { resolvers: { resolver } } });
    await audited("told", at(10), { a: "contained" }, facts("one"));
    await audited("told", at(20), { a: "escaped" }, facts("two"));
    const { id } = await accept("told", "a", 30, 500, "Until the patch.");
    await accept("told", "other", 30, 500, "It excuses nothing.");
    await store.revokeAcceptance(Number(id), at(40), NOBODY);
    for (const second of [100, 110]) await audited("told", at(second), { a: "contained" });
    await audited("told", at(120), { a: "inconclusive" });
    await retire("told", 300);
    const iso = (second) => at(second).toISOString();
    expect(await exposure("told", 0, 400)).toMatchObject({
      ...{ containedMs: 20_000, openMs: 70_000, acceptedMs: 10_000, retiredAt: iso(300) },
      unmeasured: {
        findingOpenMs: 10_000,
        inconclusiveMs: 90_000,
        gapMs: 90_000,
        absentMs: 110_000,
      },
      causes: [
        {
          ...{ openedAt: iso(20), closedAfterMs: 90_000, resolution: "fixed" },
          changes: [{ before: "one", after: "two" }],
        },
      ],
      acceptedRisks: [
        { reason: "Until the patch.", from: iso(30), to: iso(40), revokedAt: iso(40) },
      ],
    });
    expect(await exposure("told", 110, 400)).toMatchObject({ causes: [], acceptedRisks: [] });
    const listed = async (from, to) => (await list({ q: "told" }, from, to)).items.length;
    expect([await listed(0, 5), await listed(0, 400), await listed(300, 400)]).toEqual([0, 1, 0]);
  });

  test("a period keeps the gaps in coverage that it had", async () => {
    await register("gaps");
    const lacking = (second, unwitnessed, a = "contained") =>
      audited("gaps", at(second), { a }, { unwitnessed });
    await lacking(10, ["lan", "internet"]);
    await lacking(20, [], "inconclusive");
    await lacking(30, ["internet"]);
    await lacking(40, []);
    const gaps = async (from, to) =>
      (await exposure("gaps", from, to)).gaps.map((gap) => `${gap.summary} ${gap.throughout}`);
    expect(await gaps(0, 35)).toEqual(["no witness at lan false", "no witness at internet true"]);
    expect(await gaps(30, 50)).toEqual(["no witness at internet false"]);
    expect(await gaps(40, 50)).toEqual([]);
  });

  test("pruned audits change no answer, and a deleted sandbox is owned up to", async () => {
    await register("brief", 9000);
    for (let second = 9000; second < 9100; second += 10) {
      await audited(
        "brief",
        at(second),
        { a: "contained" },
        { unwitnessed: second < 9050 ? ["lan"] : [] },
      );
    }
    await retire("brief", 9100);
    const before = await list({ q: "brief" }, 8000, 9500);
    expect(before).toMatchObject({ deletedSandboxes: 0, items: [{ containedMs: 100_000 }] });
    const prune = async (operation) => {
      let pruned = 0;
      for (let next = 0; next !== null; ) {
        const batch = await store[operation](at(9500), next);
        [next, pruned] = [batch.next, pruned + batch.pruned];
      }
      return pruned;
    };
    expect(await prune("pruneAudits")).toBeGreaterThan(0);
    expect(await list({ q: "brief" }, 8000, 9500)).toEqual(before);
    const deletedSandboxes = await prune("pruneRetired");
    expect(await list({ q: "brief" }, 8000, 9500)).toMatchObject({ items: [], deletedSandboxes });
    expect(await list({}, 9100, 9500)).toMatchObject({ deletedSandboxes: 0 });
  });
});
