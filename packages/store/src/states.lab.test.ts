// What the screens are told of each sandbox, now and over time.
import { readFileSync } from "node:fs";
import { CURRENT_STATES, FAMILIES } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { allHistory } from "@fencewalk/service";
import { drizzle } from "drizzle-orm/postgres-js";
import { afterAll, describe, expect, test } from "vitest";
import { HOUR_MS, playAcceptanceStory, TRUTH } from "../../../lab/tests/acceptance-story.ts";
import { recorder } from "../../../lab/tests/recorder.ts";
import { useStorages } from "../../../lab/tests/storages.ts";
import { migrate } from "./migrate.ts";

const KINDS = await useStorages();
const START = Date.parse("2030-01-01T00:00:00Z");
const NOBODY = { destinations: [], bodyOf: () => "" };
const at = (hour) => new Date(START + hour * HOUR_MS);
const hourOf = (time) => (Date.parse(time) - START) / HOUR_MS;
const told = (spans) => spans.map(({ state, from }) => `${state} ${hourOf(from)}`).join(", ");

const STORIES = {
  async "this release"() {
    const storage = await KINDS.embedded();
    await playAcceptanceStory(storage.store, START);
    return storage;
  },
  /** These are the rows that the store of 0.1.0 wrote when it was given the same story. */
  async "0.1.0"() {
    const rows = readFileSync("lab/compatibility/releases/0.1.0-acceptances.json", "utf8");
    const databaseUrl = lab.newDatabase();
    const database = drizzle(databaseUrl);
    await migrate(database, "migrations", 4);
    for (const [name, own] of Object.entries(JSON.parse(rows))) {
      const table = `fencewalk.${name}`;
      const given = `json_populate_recordset(null::${table}, $1::text::json)`;
      const insert = `insert into ${table} overriding system value select * from ${given}`;
      await database.$client.unsafe(insert, [JSON.stringify(own)]);
    }
    await database.$client.end();
    return KINDS.server(databaseUrl);
  },
};

describe.each(Object.keys(STORIES))("five days that %s recorded", async (kind) => {
  const { store, close } = await STORIES[kind]();
  afterAll(close);
  const period = { from: at(0), to: at(130) };

  test.each([undefined, 65])("lanes have the accepted time, with %s buckets", async (buckets) => {
    const { items } = await store.listDrift({ limit: 9 }, { ...period, buckets });
    expect(Object.fromEntries(items.map((each) => [each.sandbox, told(each.states)]))).toEqual(
      TRUTH,
    );
    for (const [name, truth] of Object.entries(TRUTH)) {
      const { states, checks } = await store.getTimeline(name, { ...period, buckets });
      expect(told(states)).toBe(truth);
      expect(told(checks[0].states)).toBe(name === "both" ? "escaped 0, accepted 10" : truth);
      expect((await store.getSandbox(name, period.to)).state).toBe(states.at(-1).state);
    }
  });

  test("audits, and the spans of 0.1.0, stay as they were recorded", async () => {
    const { items } = await store.listAudits("api", { limit: 9 });
    const audits = items.toReversed();
    expect(audits.map(({ status }) => status[0]).join("")).toBe("cecece");
    const wasAccepted = [false, false, true, false, true, false];
    expect(audits.map((each) => each.hasAcceptedEscape)).toEqual(wasAccepted);
    expect(await store.getAudit(audits[2].id)).toMatchObject(audits[2]);
    const { status, checks } = await store.getTimeline("api", period);
    expect(status[2]).toMatchObject({ status: "contained", from: at(30).toISOString() });
    expect(checks[0].spans.map(({ accepted, from }) => [accepted, hourOf(from)])).toEqual(
      wasAccepted.map((accepted, day) => [accepted, 24 * day]),
    );
  });

  test("the export and the trend have the same times", async () => {
    const rows = [];
    const stretch = { from: START, to: period.to.getTime() };
    for await (const batch of allHistory(store, stretch, "config")) rows.push(...batch);
    expect(rows.map(({ states }) => told(states))).toEqual([
      "escaped 0, accepted 6",
      "accepted 24, escaped 54",
      "escaped 72, accepted 102",
      "accepted 120",
    ]);
    const counts = async (sandbox, field) => {
      const { buckets } = await store.getTrend({ ...period, buckets: 13, by: "family", sandbox });
      return buckets.map((bucket) => bucket[field].egress).join("");
    };
    expect(await counts("api", "open")).toBe("0011111111111");
    expect(await counts("api", "accepted")).toBe("0001100011000");
    expect(await counts("known", "accepted")).toBe(await counts("known", "open"));
  });
});

describe("now", async () => {
  const { store, close } = await KINDS.server();
  afterAll(close);
  const fleet = recorder(store);
  const daily = { schedule: "0 0 * * *", accept: ["known"], resolveAfter: 2, blindAfter: 1 };
  const host = { verdict: "contained", family: "host", probe: "host.root-user" };

  test("views, filters and counts agree on every state", async () => {
    const names = CURRENT_STATES.filter((each) => !["skipped", "blind", "idle"].includes(each));
    await fleet.configure(names, at(0), daily);
    await fleet.audited("stale", at(0), { known: "escaped", host });
    const verdicts = {
      escaped: [{ a: "escaped", known: "escaped" }],
      open: [{ a: "escaped" }, { a: "contained" }],
      inconclusive: [{ a: "inconclusive" }],
      paused: [{ a: "contained" }],
      accepted: [{ known: "escaped" }],
      contained: [{ a: "contained" }],
      retired: [{ a: "escaped" }],
    };
    for (const [name, audits] of Object.entries(verdicts)) {
      for (const each of audits) await fleet.audited(name, at(30), { ...each, host });
    }
    const now = at(31);
    await store.setPaused("paused", true, now);
    await fleet.configure(names.slice(0, -1), now, daily);

    const { byState } = (await store.getOverview(now)).sandboxes;
    const list = async (filter) => (await store.listSandboxes({ limit: 20, ...filter }, now)).items;
    const all = await list({ state: CURRENT_STATES });
    expect(await list({})).toEqual(all.filter(({ name }) => name !== "retired"));
    for (const state of CURRENT_STATES) {
      const expected = names.includes(state) ? [{ name: state, state }] : [];
      expect(await list({ state: [state] })).toMatchObject(expected);
      expect(byState[state]).toBe(expected.length);
      for (const family of FAMILIES.filter((each) => each !== "metadata")) {
        const inCell = all.filter(({ familyStates }) => familyStates[family] === state);
        expect(await list({ state: [state], family })).toEqual(inCell);
      }
    }
    const view = (name) => all.find((each) => each.name === name);
    expect(names.map((name) => view(name).familyStates.egress)).toEqual(names);
    expect(names.map((name) => view(name).familyStates.host).join(" ")).toBe(
      "contained contained blind stale unaudited paused contained contained retired",
    );
    expect([view("open").status, view("accepted").status]).toEqual(["contained", "contained"]);
  });

  test("an acceptance ends on time, however late the scheduler looks", async () => {
    await fleet.configure(["late"], at(0), daily);
    await fleet.audited("late", at(0), { a: "escaped" });
    const risk = { sandbox: "late", probe: "egress.udp", target: null, reason: "", author: "ops" };
    await store.addAcceptance({ ...risk, until: new Date(at(2) - 1) }, at(1), NOBODY);
    const stateAt = async (now) => (await store.getSandbox("late", now)).state;
    expect([await stateAt(new Date(at(2) - 1)), await stateAt(at(2))]).toEqual([
      "accepted",
      "open",
    ]);
    await store.expireAcceptances(at(5), NOBODY);
    const { states, checks } = await store.getTimeline("late", { from: at(0), to: at(6) });
    expect([told(states), told(checks[0].states)]).toEqual(
      Array(2).fill("escaped 0, accepted 1, escaped 2"),
    );
  });

  test("a pause ends what is known at once, and an audit in it speaks for its moment", async () => {
    await fleet.configure(["rested"], at(0), daily);
    await fleet.audited("rested", at(0), { a: "contained" });
    const paused = { state: "paused", status: "stale" };
    expect(await store.setPaused("rested", true, at(1))).toMatchObject(paused);
    await fleet.audited("rested", at(2), { a: "contained" });
    expect(await store.getSandbox("rested", new Date(+at(2) + 1))).toMatchObject(paused);
    await fleet.audited("rested", at(3), { a: "escaped" });
    expect((await store.getSandbox("rested", at(4))).state).toBe("escaped");
    const { states, checks } = await store.getTimeline("rested", { from: at(0), to: at(4) });
    for (const lane of [states, checks[0].states]) {
      expect(told(lane)).toBe("contained 0, contained 2, escaped 3");
      expect(lane.map(({ from, to }) => Date.parse(to) - Date.parse(from))).toEqual([
        HOUR_MS,
        1,
        1,
      ]);
    }
  });
});
