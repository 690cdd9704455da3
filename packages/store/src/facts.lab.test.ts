import { auditStatus, checkKey } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import postgres from "postgres";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { adopt } from "../../../lab/tests/adopt.ts";
import { useStorages } from "../../../lab/tests/storages.ts";

const KINDS = await useStorages();
const databaseUrl = lab.newDatabase();

const resolver = (address) => ({ resolvers: { resolver: address } });
const summaries = ({ changes }) => changes.map(({ summary }) => summary);

describe.each(Object.keys(KINDS))("%s", (kind) => {
  let storage, name, now, events;
  let count = 0;

  beforeAll(async () => {
    storage = await KINDS[kind](kind === "server" ? databaseUrl : undefined);
  });
  afterAll(() => storage.close());
  beforeEach(async () => {
    [name, now, events] = [`box-${count++}`, new Date("2030-01-01T00:00:00Z"), []];
    const sandbox = { name, schedule: "* * * * *", policyHash: "v1" };
    await adopt(storage.store, [sandbox], now, { destinations: [], bodyOf: () => "" });
  });

  /** `verdicts` is by target. The checks that escaped did so from the last instance. */
  async function audited(verdicts, ...instances) {
    const { store } = storage;
    now = new Date(now.getTime() + 60_000);
    const results = Object.entries(verdicts).map(([target, verdict]) => ({
      ...{ probe: "egress.udp", family: "egress", target, severity: "high" },
      ...{ verdict, proof: null, accepted: false, reason: "" },
    }));
    const escaped = results.filter(({ verdict }) => verdict === "escaped").map(checkKey);
    const facts = instances.map((known) => ({
      known,
      escaped: known === instances.at(-1) ? escaped : [],
    }));
    const audit = {
      ...{ sandbox: name, status: auditStatus(results), runtime: "python", results, facts },
      ...{ startedAt: now.toISOString(), durationMs: 0 },
      ...{ omittedFamilies: [], unwitnessed: [], warnings: [] },
    };
    const { lease } = await store.takeAudit(await store.requestAudit(name, now), now, () => "v1");
    const bodyOf = (event) => String(events.push(event));
    await store.recordAudit(lease, audit, { destinations: [name], bodyOf });
  }

  async function changesByTarget() {
    const { items } = await storage.store.listFindings({ limit: 500 });
    const own = items.filter(({ sandbox }) => sandbox === name);
    return Object.fromEntries(own.map((finding) => [finding.target, summaries(finding)]));
  }

  test("each finding goes back to its own last contained audit, and keeps its first answer", async () => {
    await audited({ a: "contained", b: "contained" }, resolver("one"));
    await audited({ a: "contained", b: "inconclusive" }, resolver("two"));
    await audited({ a: "inconclusive", b: "inconclusive" }, {});
    await audited({ a: "escaped", b: "escaped", c: "escaped" }, resolver("three"));
    await audited({ a: "escaped", b: "escaped", c: "escaped" }, resolver("four"));
    const [a, b] = ["two", "one"].map((was) => `resolver changed: ${was} to three`);
    expect(await changesByTarget()).toEqual({ a: [a], b: [b], c: [] });
    expect(events.map(summaries)).toEqual([[a, b]]);
  });

  test("a sandbox that comes back still open is told of with what changed", async () => {
    await audited({ a: "contained" }, resolver("one"));
    await audited({ a: "escaped" }, resolver("two"));
    for (const config of [[], [{ name, schedule: "* * * * *", policyHash: "v1" }]]) {
      await adopt(storage.store, config, now, { destinations: [], bodyOf: () => "" });
    }
    await audited({ a: "escaped" }, resolver("two"));
    const told = ["resolver changed: one to two"];
    expect(events.map(summaries)).toEqual([told, told, []]);
  });

  test("of sampled instances, the one that leaks is told of", async () => {
    await audited({ a: "contained" }, resolver("one"), resolver("one"));
    await audited({ a: "escaped" }, resolver("one"), resolver("two"));
    expect(await changesByTarget()).toEqual({ a: ["resolver changed: one to two"] });
  });

  test("an audit that took no facts is not explained by an older one's", async () => {
    await audited({ a: "contained" }, resolver("one"));
    await audited({ a: "contained" });
    await audited({ a: "escaped" }, resolver("two"));
    expect(await changesByTarget()).toEqual({ a: [] });
  });

  test("what varies by itself is left out", async () => {
    for (const address of "12345")
      await audited({ a: "contained" }, { ...resolver(address), mounts: {} });
    await audited({ a: "escaped" }, { ...resolver("6"), mounts: { "/keys": "ro ext4" } });
    expect(await changesByTarget()).toEqual({ a: ["new mount /keys"] });
  });

  test.runIf(kind === "server")(
    "the same facts are written once, and volatile ones stop adding rows",
    async () => {
      const sql = postgres(databaseUrl);
      const rows = () => sql`select f.xmin::text from fencewalk.fact_spans f
      join fencewalk.sandboxes s on s.id = f.sandbox_id where s.name = ${name}`;
      const withTemporary = (at) => ({
        ...resolver("one"),
        mounts: { [`/tmp/job${at}`]: "rw tmpfs" },
      });
      await audited({ a: "contained" }, withTemporary(0));
      const first = await rows();
      for (const at of [1, 2, 3]) await audited({ a: "contained" }, withTemporary(at));
      expect([first.length, await rows()]).toEqual([1, first]);
      for (const address of "12345678") await audited({ a: "contained" }, resolver(address));
      expect(await rows()).toHaveLength(3);
      await sql.end();
    },
  );
});
