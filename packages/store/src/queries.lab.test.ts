import { overviewSchema, trendSchema } from "@fencewalk/core/views";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { adopt } from "../../../lab/tests/adopt.ts";
import { recorder } from "../../../lab/tests/recorder.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const KINDS = await useStorages();
const START = Date.parse("2030-01-01T00:00:00Z");
const NOBODY = { destinations: [], bodyOf: () => "" };
const YEAR_S = 365 * 86_400;
const at = (second) => new Date(START + second * 1000);
const secondOf = (time) => (Date.parse(time) - START) / 1000;
const brief = (spans) =>
  spans.map((each) => [each.verdict ?? each.status, secondOf(each.from), secondOf(each.to)]);

const leak = (severity, more) => ({ verdict: "escaped", severity, ...more });
const inHost = (verdict) => ({ verdict, family: "host", probe: "host.root-user" });
const resolver = (address) => ({ facts: { resolvers: { resolver: address } } });

/** Follows the cursors to the end, and calls `between` after each page. */
async function everyPage(list, between = () => {}) {
  const items = [];
  for (let cursor; cursor !== null; await between()) {
    const page = await list({ limit: 2, cursor });
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

describe.each(Object.keys(KINDS))("%s", (kind) => {
  let storage, store, fleet;
  beforeAll(async () => {
    storage = await KINDS[kind]();
    store = storage.store;
    fleet = recorder(store);
  });
  afterAll(() => storage.close());

  test("an empty service has an overview, and a trend and drift of no time", async () => {
    const { sandboxes, findings, gaps } = overviewSchema.parse(await store.getOverview(at(0)));
    expect([sandboxes.total, findings.open, findings.worst, gaps]).toEqual([0, 0, null, []]);
    const instant = { from: at(0), to: at(0), buckets: 5 };
    expect((await store.getTrend({ ...instant, by: "family" })).buckets).toEqual([]);
    expect((await store.listDrift({ limit: 5 }, instant)).items).toEqual([]);
  });

  test("one read after another, as in an export, keeps no timer waiting", async () => {
    let hasRun = false;
    setImmediate(() => {
      hasRun = true;
    });
    for (let reads = 0; reads < 100 && !hasRun; reads++) await store.namesAfter();
    expect(hasRun).toBe(true);
  });

  test("the overview and the filters agree, and take nothing unmeasured for contained", async () => {
    const names = ["blind", "fine", "known", "new", "old", "old-open", "open"];
    await fleet.configure(names, at(0), { accept: ["known"], blindAfter: 1 });
    const host = inHost("contained");
    const far = { unwitnessed: ["lan", "internet"] };
    await fleet.audited("old", at(1), { a: "contained", host, b: "skipped" }, far);
    await fleet.audited("old-open", at(2), { a: leak("critical"), host });
    await fleet.audited("blind", at(600), { a: "inconclusive", host });
    await fleet.audited("known", at(601), { known: leak("critical"), host });
    await fleet.audited("open", at(602), { a: leak("low"), b: leak("low"), host });
    const skips = { a: "skipped", b: "skipped", host };
    await fleet.audited("fine", at(603), skips, { unwitnessed: ["internet"] });
    await store.setPaused("new", true, at(604));

    const { sandboxes, findings, gaps } = overviewSchema.parse(await store.getOverview(at(610)));
    expect(sandboxes).toEqual({
      ...{ total: 7, stale: 2, overdue: 2, blind: 1, paused: 1 },
      byStatus: { escaped: 2, inconclusive: 1, stale: 1, unaudited: 1, contained: 2, idle: 0 },
      byState: expect.objectContaining({ escaped: 2, paused: 1, accepted: 1, contained: 1 }),
      ...{ oldestAuditAt: at(1).toISOString(), newestAuditAt: at(603).toISOString() },
    });
    expect(findings).toMatchObject({
      ...{ open: 3, accepted: 1, sandboxes: 2, oldestOpenedAt: at(2).toISOString() },
      bySeverity: { critical: 1, high: 0, medium: 0, low: 2 },
      worst: { sandbox: "old-open" },
    });
    expect(gaps).toMatchObject([
      { gap: "no witness at internet", sandboxes: 2, examples: ["fine", "old"] },
      { gap: "skipped checks", sandboxes: 2, examples: ["fine", "old"] },
      { gap: "all of egress skipped", sandboxes: 1, examples: ["fine"] },
      { gap: "no witness at lan", sandboxes: 1, examples: ["old"] },
    ]);

    const list = (filter) =>
      everyPage((page) => store.listSandboxes({ ...page, ...filter }, at(610)));
    const named = async (filter) => (await list(filter)).map(({ name }) => name).join(" ");
    for (const [status, count] of Object.entries(sandboxes.byStatus)) {
      expect((await list({ status: [status] })).map((each) => each.status)).toEqual(
        Array(count).fill(status),
      );
    }
    expect(await named({ family: "host", status: ["contained"] })).toBe("fine known open");
    expect(await named({ family: "host", status: ["stale"] })).toBe("old old-open");
    expect(await named({ family: "host", status: ["inconclusive", "unaudited"] })).toBe(
      "blind new",
    );
    expect(await named({ family: "egress", status: ["escaped"] })).toBe("old-open open");
    expect(await named({ family: "egress", status: ["skipped"] })).toBe("fine");
    expect(await named({ family: "cache" })).toBe("");
    expect(await named({ blind: false, paused: false, stale: false })).toBe("fine known open");
    expect(await named({ q: "OLD-" })).toBe("old-open");
    for (const q of ["%", "_", "o_d", "\\"]) expect(await named({ q })).toBe("");
    expect((await store.getSandbox("known", at(610))).acceptedFamilies).toEqual(["egress"]);
    expect((await store.setPaused("known", true, at(610))).acceptedFamilies).toEqual(["egress"]);
    expect((await store.getSandbox("open", at(610))).acceptedFamilies).toEqual([]);
  });

  test("the filters and the view take a sandbox for stale from the same millisecond", async () => {
    const verdicts = ["contained", "escaped", "inconclusive"];
    await fleet.configure([...verdicts, "unaudited"], at(0));
    for (const verdict of verdicts) await fleet.audited(verdict, at(1), { a: verdict });
    const seen = [];
    for (const now of [at(89.999), at(90)]) {
      const { items } = await store.listSandboxes({ limit: 9 }, now);
      for (const { name, status, stale } of items) {
        const filter = { limit: 9, q: name, status: [status], stale };
        expect((await store.listSandboxes(filter, now)).items).toMatchObject([{ name }]);
      }
      seen.push(items.map(({ status }) => status).join(" "));
    }
    expect(seen).toEqual([
      "contained escaped inconclusive unaudited",
      "stale escaped stale unaudited",
    ]);
  });

  test.each([
    ["newest", "f e d c b a"],
    ["worst", "e b d f c a"],
  ])("findings by %s keep their pages while others open", async (order, expected) => {
    await fleet.configure([order], at(0));
    const [low, critical] = [leak("low"), leak("critical")];
    const open = { a: low, b: critical, c: low, d: leak("medium"), e: critical, f: low };
    let second = 0;
    const audit = () => fleet.audited(order, at(++second), open);
    await audit();
    const items = await everyPage(
      (page) => store.listFindings({ ...page, order, sandbox: order }),
      () => Object.assign(open, { [`new-${second}`]: critical }) && audit(),
    );
    expect(items.map(({ target }) => target).join(" ")).toBe(expected);
    const { next } = await store.listFindings({ limit: 1, order });
    const other = { limit: 1, cursor: next, order: order === "worst" ? "newest" : "worst" };
    await expect(store.listFindings(other)).rejects.toThrow("cursor:");
  });

  test("findings are filtered, and searched as plain text", async () => {
    await fleet.configure(["sought"], at(0), { accept: ["known"] });
    await fleet.audited("sought", at(1), {
      known: leak("low"),
      "50%": leak("high", { reason: "It read C:\\Keys" }),
      a_b: inHost("escaped"),
      axb: leak("medium"),
    });
    const targets = async (filter) => {
      const { items } = await store.listFindings({ limit: 9, sandbox: "sought", ...filter });
      return items.map(({ target }) => target).join(" ");
    };
    expect(await targets({ q: "%" })).toBe("50%");
    expect(await targets({ q: "a_b" })).toBe("a_b");
    expect(await targets({ q: "c:\\k" })).toBe("50%");
    expect(await targets({ q: "ROOT-user" })).toBe("a_b");
    expect(await targets({ q: "ough", state: "open" })).toBe("axb a_b 50% known");
    expect(await targets({ q: "SOUGHT", accepted: true })).toBe("known");
    expect(await targets({ q: "c:\\k" })).toBe("50%");
    expect(await targets({ family: "host" })).toBe("a_b");
    expect(await targets({ probe: "egress.udp", accepted: false })).toBe("axb 50%");
    expect(await targets({ severity: ["low", "medium"], order: "worst" })).toBe("axb known");
  });

  test("the trend counts a finding in each bucket in which it was open at any time", async () => {
    await fleet.configure(["trend"], at(0));
    const open = {
      early: [1, 10],
      over: [5, 25],
      edges: [20, 30],
      brief: [44, 45],
      late: [55, 99],
    };
    for (const second of [1, 5, 10, 20, 25, 30, 44, 45, 55]) {
      const verdicts = Object.entries(open).map(([target, [from, to]]) => {
        const verdict = from <= second && second < to ? "escaped" : "contained";
        return [target, target === "brief" ? inHost(verdict) : verdict];
      });
      await fleet.audited("trend", at(second), Object.fromEntries(verdicts));
    }
    const counts = async (by, key) => {
      const trend = await store.getTrend({
        from: at(10),
        to: at(70),
        buckets: 6,
        sandbox: "trend",
        by,
      });
      return trendSchema.parse(trend).buckets.map((bucket) => bucket.open[key]);
    };
    expect(await counts("severity", "high")).toEqual([1, 2, 0, 1, 1, 1]);
    expect(await counts("family", "egress")).toEqual([1, 2, 0, 0, 1, 1]);
    expect(await counts("family", "host")).toEqual([0, 0, 0, 1, 0, 0]);
  });

  test("changes bridge an outage and leave out noise", async () => {
    await fleet.configure(["changing"], at(0));
    const idle = { a: "contained" };
    const steps = [
      [idle, resolver("one")],
      [idle, resolver("one")],
      [{ a: "inconclusive" }, { facts: {} }],
      [idle, resolver("two")],
      ...[..."345678"].map((address) => [idle, resolver(address)]),
      [{ a: "escaped" }, { facts: { resolvers: { resolver: "9" }, kernel: { kernel: "6.1" } } }],
      [{ a: "escaped" }, { facts: { resolvers: { resolver: "9" }, kernel: { kernel: "6.8" } } }],
    ];
    for (const [second, step] of steps.entries())
      await fleet.audited("changing", at(second), ...step);
    const told = async () => {
      const sets = await everyPage((page) => store.listChanges({ ...page, sandbox: "changing" }));
      return sets.map((set) => [secondOf(set.at), ...set.changes.map(({ summary }) => summary)]);
    };
    expect(await told()).toEqual([
      [11, "kernel changed: 6.1 to 6.8"],
      [5, "resolver changed: 3 to 4"],
      [4, "resolver changed: two to 3"],
      [3, "resolver changed: one to two"],
    ]);
    const { changes } = await store.getTimeline("changing", { from: at(4), to: at(10) });
    expect(changes.map((set) => secondOf(set.at))).toEqual([5, 4]);
  });

  test("a finding's evidence is its own, also after the check has reopened", async () => {
    await fleet.configure(["twice"], at(0));
    const verdicts = ["contained", "contained", "inconclusive", "escaped", "contained", "escaped"];
    for (const [second, verdict] of verdicts.entries()) {
      await fleet.audited("twice", at(second), { a: { verdict, reason: `audit ${second}` } });
    }
    const { items } = await store.listFindings({ limit: 2, sandbox: "twice" });
    const [second, first] = await Promise.all(
      items.map(({ id }) => store.getFindingEvidence(Number(id))),
    );
    expect(first.lastContained).toMatchObject({ at: at(1).toISOString(), reason: "audit 0" });
    expect(second.lastContained).toMatchObject({ at: at(4).toISOString(), reason: "audit 4" });
    expect(first.latest).toMatchObject({ at: at(5).toISOString(), verdict: "escaped" });
  });

  test("audits are paged as they were recorded, whatever their slots", async () => {
    await fleet.configure(["paged"], at(0));
    const recorded = [];
    const audit = async (second) =>
      recorded.unshift(await fleet.audited("paged", at(second), { a: "contained" }));
    for (const second of [5, 5, 5, 2, 9]) await audit(second);
    const before = [...recorded];
    const items = await everyPage(
      (page) => store.listAudits("paged", page),
      () => audit(3),
    );
    expect(items.map(({ id }) => id)).toEqual(before);
  });

  test("an escape of one second, and a gap, show at a year's zoom", async () => {
    await fleet.configure(["brief"], at(0), { schedule: "0 0 1 1 *" });
    await fleet.audited("brief", at(0), { a: "contained" });
    await fleet.audited("brief", at(100.5 * 86_400), { a: "escaped" });
    await fleet.audited("brief", at(100.5 * 86_400 + 1), { a: "contained" });
    await store.setPaused("brief", true, at(200.5 * 86_400));
    await store.setPaused("brief", false, at(200.5 * 86_400 + 1));
    await fleet.audited("brief", at(200.5 * 86_400 + 1), { a: "contained" });
    const year = { from: at(0), to: at(YEAR_S), buckets: 365 };
    const { checks, status, bucketMs } = await store.getTimeline("brief", year);
    const days = [
      ["contained", 0, 100],
      ["escaped", 100, 101],
      ["contained", 101, 200],
      ["contained", 201, 365],
    ];
    const expected = days.map(([state, from, to]) => [state, from * 86_400, to * 86_400]);
    expect([brief(checks[0].spans), brief(status), bucketMs]).toEqual([
      expected,
      expected,
      86_400_000,
    ]);
    expect(checks[0].spans.map(({ mixed }) => mixed)).toEqual([false, true, false, false]);
    expect(checks[0].spans[1].reason).toBe("a is escaped");
    const [finding] = (await store.listFindings({ limit: 1, sandbox: "brief" })).items;
    expect(checks[0].findingId).toBe(finding.id);
  });

  test("nothing is known of a sandbox after it was retired, though its audit was fresh", async () => {
    await fleet.configure(["gone"], at(0), { schedule: "0 0 * * *" });
    await fleet.audited("gone", at(0), { a: "contained" });
    await fleet.configure([], at(600));
    for (const buckets of [undefined, 6]) {
      const { checks } = await store.getTimeline("gone", { from: at(0), to: at(3600), buckets });
      expect(brief(checks[0].spans)).toEqual([["contained", 0, 600]]);
    }
  });

  const register = async (name, now, target = name) => {
    const policy = { schedule: "* * * * *", policyHash: "v1" };
    const profile = { name: "p", targets: ["*"], driver: "docker", policy };
    await adopt(store, [], now, NOBODY, [profile]);
    return store.registerSandbox({ name, profile: "p", target }, now);
  };

  test("a name that is registered again does not pass for audited", async () => {
    await fleet.configure(["reused"], at(0));
    await fleet.audited("reused", at(1), { a: "contained" });
    const { sandbox } = await register("reused", at(2));
    expect(sandbox).toMatchObject({ status: "unaudited", lastAuditAt: null, lastAuditId: null });
    expect((await store.getOverview(at(2))).sandboxes.newestAuditAt).toBeNull();
  });

  test.each([
    ["same", true],
    ["other", false],
  ])("a name that comes back for the %s target can regress: %s", async (target, regression) => {
    const name = `back-for-${target}`;
    await register(name, at(0), "same");
    const both = (verdict) => ({ a: verdict, b: verdict });
    await fleet.audited(name, at(1), both("contained"), resolver("one"));
    const last = await fleet.audited(
      name,
      at(2),
      { a: "contained", b: "skipped" },
      resolver("one"),
    );
    const before = await store.getAudit(last);
    await store.retireSandbox(name, at(3), NOBODY);
    await register(name, at(4), target);
    await fleet.audited(name, at(5), both("escaped"), resolver("two"));
    const { items } = await store.listFindings({ limit: 9, sandbox: name });
    const told = items.map((each) => [each.regression, each.changes.length > 0]);
    expect(told).toEqual(Array(2).fill([regression, regression]));
    expect(await store.getAudit(last)).toEqual(before);
  });

  test("a sandbox that is retired while an audit is asked for is not audited", async () => {
    for (let round = 0; round < 6; round++) {
      const name = `brief-${round}`;
      await register(name, at(0));
      const retiring = store.retireSandbox(name, at(1), NOBODY);
      for (let lag = 0; lag < round; lag++) await store.ping();
      const [id] = await Promise.all([store.requestAudit(name, at(1)), retiring]);
      expect(id && (await store.getAudit(id))).toBeUndefined();
      expect((await store.getSandbox(name, at(2))).nextAuditAt).toBeNull();
    }
  });
});
