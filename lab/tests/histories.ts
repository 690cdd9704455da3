// Seeded histories of one sandbox, which is mostly left alone, as real ones are.
import fc from "fast-check";
import { adopt } from "./adopt.ts";

export const MINUTE = 60_000;
export const START = Date.parse("2030-01-01T00:00:00Z");
const TARGETS = ["a", "b", "c"];

const target = fc.constantFrom(...TARGETS);
const verdict = fc.constantFrom(
  ...["contained", "contained", "contained", "escaped", "escaped", "escaped"],
  ...["inconclusive", "skipped", "absent"],
);
const DEEDS = {
  verdict: fc.tuple(target, verdict),
  reason: target,
  proof: target,
  instance: target,
  resolver: fc.constantFrom("one", "two", "three"),
  warning: fc.constantFrom([], ["A canary stayed behind."]),
  vantage: fc.constantFrom([], ["lan"]),
  accept: fc.tuple(target, fc.integer({ min: 1, max: 8 })),
  gap: fc.integer({ min: 2, max: 9 }),
  schedule: fc.constantFrom("* * * * *", "*/2 * * * *", "*/10 * * * *"),
  policy: fc.constantFrom("v1", "v2"),
  alerts: fc.constantFrom([], ["ops"], ["ops"]),
  pause: fc.constant(true),
  leave: fc.constant(true),
};

/**
 * Each step is a deed and some audits. The deed comes before the first of them or, if it is
 * `meanwhile`, while that runs. Every kind of deed occurs.
 */
export function historyOf(seed: number, rounds = 1) {
  const kinds = [...Object.keys(DEEDS), ...Array(8).fill("verdict")];
  const steps = Array(rounds)
    .fill(kinds)
    .flat()
    .map((kind) =>
      fc.record({
        kind: fc.constant(kind),
        value: DEEDS[kind],
        meanwhile: fc.boolean(),
        audits: fc.constantFrom(1, 2, 4, 5, kind === "resolver" ? 13 : 6),
      }),
    );
  const shuffled = fc
    .tuple(...steps)
    .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
  return fc.sample(shuffled, { seed, numRuns: 1, unbiased: true })[0];
}

/** Plays a history into a store. */
export class Player {
  now = START;
  /** Each audit as it was given, with its `id`, its `lease` and what `recordAudit` answered. */
  audits = [];
  checks = Object.fromEntries(TARGETS.map((each) => [each, { verdict: "contained" }]));
  state = { resolver: "one", warning: [], vantage: [], schedule: "* * * * *", policy: "v1" };
  announcer = { destinations: ["ops"], bodyOf: ({ type }) => type };

  constructor(store, name = "agent") {
    Object.assign(this, { store, name });
  }

  get date() {
    return new Date(this.now);
  }

  sync() {
    const { schedule, policy: policyHash } = this.state;
    const policies = [{ name: this.name, schedule, policyHash }];
    return adopt(this.store, policies, this.date, this.announcer);
  }

  async do({ kind, value }) {
    const { store, name, announcer } = this;
    if (kind in this.state) this.state[kind] = value;
    if (kind === "verdict") this.checks[value[0]].verdict = value[1];
    if (["reason", "proof", "instance"].includes(kind)) {
      for (const check of Object.values(this.checks)) check[kind] = `${value}${this.now}`;
    }
    if (kind === "gap") this.now += value * MINUTE;
    if (kind === "alerts") announcer.destinations = value;
    if (kind === "pause") await store.setPaused(name, true, this.date);
    if (kind === "leave") await adopt(store, [], this.date, announcer);
    if (["schedule", "policy", "leave"].includes(kind)) await this.sync();
    if (kind !== "accept") return;
    this.checks[value[0]].verdict = "escaped";
    const risk = { sandbox: name, probe: "egress.udp", target: value[0], reason: "Known." };
    const until = new Date(this.now + value[1] * MINUTE);
    await store.addAcceptance({ ...risk, author: "ops", until }, this.date, announcer);
  }

  outcome() {
    const results = Object.entries(this.checks).flatMap(([target, check]) => {
      const { verdict, reason = "", proof, instance } = check;
      if (verdict === "absent") return [];
      const isConclusive = ["contained", "escaped"].includes(verdict);
      return {
        ...{ probe: "egress.udp", family: "egress", severity: "high", target, verdict },
        proof: isConclusive ? (proof?.startsWith(target) ? "reported" : "witness") : null,
        accepted: false,
        reason: verdict === "contained" ? `Refused at ${this.now}.` : `${verdict} ${reason}`,
        instance: verdict === "escaped" ? instance : undefined,
      };
    });
    const { resolver, warning: warnings, vantage: unwitnessed } = this.state;
    const known = { resolvers: { resolver }, mounts: { [`/tmp/job${this.now}`]: "rw tmpfs" } };
    return {
      ...{ sandbox: this.name, runtime: "python", results, facts: [{ known, escaped: [] }] },
      ...{ startedAt: this.date.toISOString(), durationMs: 40 },
      ...{ omittedFamilies: [], unwitnessed, warnings },
    };
  }

  async audit(meanwhile = undefined) {
    const { store } = this;
    this.now += MINUTE;
    const id = await store.requestAudit(this.name, this.date);
    const { lease } = await store.takeAudit(id, this.date, () => this.state.policy);
    if (meanwhile) await this.do(meanwhile);
    const audit = this.outcome();
    const recorded = await store.recordAudit(lease, audit, this.announcer);
    if (recorded) this.audits.push({ ...audit, id, lease, recorded });
  }

  async play(history, afterStep = undefined) {
    await this.sync();
    for (const step of history) {
      if (!step.meanwhile) await this.do(step);
      for (let count = 0; count < step.audits; count++) {
        await this.audit(step.meanwhile && count === 0 ? step : undefined);
      }
      if (step.kind === "pause") await this.store.setPaused(this.name, false, this.date);
      await afterStep?.(step);
    }
    return this;
  }
}

/** The rows of every table, as sorted text. `query` runs one statement. */
export async function everyTable(query) {
  const tables = await query("select tablename from pg_tables where schemaname = 'fencewalk'");
  const contents = {};
  for (const { tablename } of tables) {
    const rows = await query(`select t::text as text from fencewalk."${tablename}" t`);
    contents[tablename] = rows.map(({ text }) => text).sort();
  }
  return contents;
}
