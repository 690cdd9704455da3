// What lies between the service and its stores: poolers, failovers and paths that go silent.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:tls";
import * as lab from "@fencewalk/lab/testing";
import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/postgres-js";
import { describe, expect, test } from "vitest";
import { openPostgres } from "./connections.ts";
import { checkRedis, openServerStorage } from "./index.ts";
import { prepared } from "./prepared.ts";

await lab.usePostgres();
const redis = await lab.useKeeper()(lab.startRedis());

const log = { info() {}, warn() {}, error() {} };
const open = (databaseUrl, redisUrl = redis.url) =>
  lab.kept(openServerStorage({ databaseUrl, redisUrl, migrationsFolder: "migrations", log }));
const works = (promise) =>
  promise.then(
    () => true,
    () => false,
  );

describe("Postgres", () => {
  const SETTINGS = `current_setting('jit') || ' ' || current_setting('idle_in_transaction_session_timeout')`;
  const settingsWith = prepared(
    "settings",
    sql`select ${sql.raw(SETTINGS)} as settings, ${sql.placeholder("n")}::int as n`,
  );

  test.each(["direct", "session", "transaction"])(
    "%s: every query has the settings, and no other client does",
    async (mode) => {
      const direct = lab.newDatabase();
      const url =
        mode === "direct" ? direct : (await lab.kept(lab.startPgBouncer(direct, mode))).url;
      const [client, isPooled] = await openPostgres(url, async (_, pooled) => pooled);
      await lab.kept({ close: () => client.end() });
      expect(isPooled).toBe(mode !== "direct");
      const database = drizzle(client);
      const isolated = { isolationLevel: "repeatable read" };
      const numbers = Array.from({ length: 60 }, (_, n) => n);
      const answers = numbers.map((n) =>
        n % 2
          ? settingsWith(database, { n })
          : database.transaction((transaction) => settingsWith(transaction, { n }), isolated),
      );
      expect((await Promise.all(answers)).flat()).toEqual(
        numbers.map((n) => ({ settings: "off 15s", n })),
      );
      await expect(database.execute(sql`select 1 / 0`)).rejects.toHaveProperty(
        "cause.code",
        "22012",
      );
      expect(lab.sqlOn(url, `select ${SETTINGS}`)).toBe("on 0");
    },
  );

  test("connections that have gone silent are replaced", async () => {
    const url = new URL(lab.newDatabase());
    const path = await lab.kept(lab.startTcpForwarder(Number(url.port)));
    url.port = path.port;
    const { store } = await open(`${url}?query_timeout=2&cancel_timeout=0.5`);
    const useAll = () =>
      Promise.all(Array.from({ length: 10 }, () => works(store.claimDueAudits(new Date()))));
    await useAll();
    path.silence();
    expect(await useAll()).toContain(false);
    await expect.poll(useAll).not.toContain(false);
  });
});

describe("Redis", () => {
  async function demote({ old, next, queue }) {
    lab.run("redis-cli", ["-p", `${old.port}`, "replicaof", "127.0.0.1", `${next.port}`]);
    await expect(queue.ping()).rejects.toThrow("READONLY");
  }

  test.each([
    ["is demoted, the ping fails and", "", demote],
    ["goes silent,", "?socketTimeout=1000", ({ address }) => address.silence()],
  ])("when the primary %s the queue moves to the next", async (_, query, fail) => {
    const [old, next] = [await lab.kept(lab.startRedis()), await lab.kept(lab.startRedis())];
    const address = await lab.kept(lab.startTcpForwarder(old.port));
    const url = `redis://127.0.0.1:${address.port}${query}`;
    const { queue } = await open(lab.newDatabase(), url);
    const ran = new Set();
    await lab.kept({ close: queue.consume(async (id) => void ran.add(id), 1) });
    await queue.add(["before"]);
    await expect.poll(() => ran.has("before")).toBe(true);

    await fail({ old, next, queue, address });
    address.target = next.port;
    await expect.poll(() => works(queue.add(["after"]))).toBe(true);
    await expect.poll(() => ran.has("after")).toBe(true);
    expect(await works(queue.ping())).toBe(true);
  });

  test.each([
    ["in cluster mode", (file) => ["--cluster-enabled", "yes", "--cluster-config-file", file]],
    ["a Sentinel", (file) => [file, "--sentinel"]],
  ])("a server that is %s is refused, by the checkup and at the start", async (cause, flags) => {
    const port = lab.freePort();
    const command = ["redis-server", ...flags(lab.scratchFile("")), "--port", `${port}`];
    await lab.kept(lab.startDaemon([...command, "--bind", "127.0.0.1"], "127.0.0.1", port));
    for (const url of [`redis://127.0.0.1:${port}`, `redis://127.0.0.1:${port}/1`]) {
      expect(await checkRedis(url)).toMatchObject({
        ok: false,
        detail: expect.stringContaining(cause),
      });
    }
    await expect(open(lab.newDatabase(), `redis://127.0.0.1:${port}`)).rejects.toThrow(cause);
  });

  test("TLS asks for the URL's name, and checks the certificate", async () => {
    const { cert, key } = lab.selfSigned("localhost");
    const names = [];
    const SNICallback = (name, done) => done(null, void names.push(name));
    const server = createServer({ cert: readFileSync(cert), key: readFileSync(key), SNICallback });
    await once((await lab.kept(server)).listen(0), "listening");
    for (const host of ["localhost", "127.0.0.1"]) {
      const { detail } = await checkRedis(`rediss://${host}:${server.address().port}`);
      expect(detail).toContain("self-signed certificate");
    }
    expect(names).toEqual(["localhost"]);
  });
});
