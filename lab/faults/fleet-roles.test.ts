// Starting, stopping, upgrading and reconfiguring the roles, each a process of its own.
import { readdirSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";
import { gated, logged, startRole } from "./fleet-stage.ts";

const LEAP_DAY = "0 0 29 2 *";

lab.useNetwork();
await lab.usePostgres();
const keep = lab.useKeeper();
const redis = await keep(lab.startRedis());

const sandbox = (name, more) => ({
  ...{ name, driver: lab.bubblewrap(), families: "filesystem", schedule: LEAP_DAY },
  ...{ files: { secret: lab.scratchFolder() }, ...more },
});

function newFleet(kept = lab.kept) {
  const servers = { DATABASE_URL: lab.newDatabase(), REDIS_URL: redis.url };
  return {
    servers,
    rows: (query) => lab.sqlOn(servers.DATABASE_URL, query).split("\n"),
    run(verb, config, words = [], env = {}) {
      const start = ["api", "serve"].includes(verb) ? lab.start : startRole;
      return kept(start([verb, "--config", config, ...words], { ...servers, ...env }));
    },
  };
}

async function reload(role, file, config) {
  const before = logged(role, "reloaded the config").length;
  if (config) writeFileSync(file, JSON.stringify(config));
  role.child.kill("SIGHUP");
  await expect.poll(() => logged(role, "reloaded the config")).toHaveLength(before + 1);
}

// An old config comes back only after half a minute, so the tests in the middle run while it passes.
describe("while a change of config is rolled out and back", () => {
  const fleet = newFleet(keep);
  const [a, b] = [sandbox("a"), sandbox("b")];
  const [old, next] = [{ sandboxes: [a] }, { sandboxes: [{ ...a, timeout: "3s" }, b] }];
  const files = { api: lab.writeConfig(old), worker: lab.writeConfig(old) };
  let api, worker, scheduler;
  const names = async () => (await api.get("sandboxes")).items.map(({ name }) => name);
  const problems = async () => (await api.get("health")).problems;

  test("an old file changes nothing and runs no old policy, and the health names its process", async () => {
    const file = lab.writeConfig(old);
    let first;
    [api, worker, first] = await Promise.all([
      fleet.run("api", files.api),
      fleet.run("worker", files.worker),
      fleet.run("scheduler", file),
    ]);
    await expect.poll(() => logged(worker, "audit")).toHaveLength(1);
    await expect.poll(problems).toEqual([]);
    await reload(first, file, next);
    await reload(api, files.api, next);
    await expect.poll(() => worker.output.stderr).toContain("process with the current config");
    await expect
      .poll(problems)
      .toEqual([expect.stringMatching(/config differs.*: worker on [^,]*\. Give/)]);
    expect(logged(worker, "audit")).toHaveLength(1);

    await first.stop();
    scheduler = await fleet.run("scheduler", lab.writeConfig(old));
    await reload(scheduler);
    expect(await names()).toEqual(["a", "b"]);
    expect(scheduler.output.stderr).toContain("a later one has replaced it");
    expect(`${await problems()}`).toContain(`(pid ${scheduler.child.pid})`);
    await reload(api, files.api, old);
  });

  test.each([
    [["scheduler"], {}, "Set DATABASE_URL and REDIS_URL"],
    [["worker"], { DATABASE_URL: "postgres://127.0.0.1:1/none" }, "Set REDIS_URL"],
    [["api"], { REDIS_URL: redis.url }, "Set DATABASE_URL,"],
    [["migrate"], {}, "Set DATABASE_URL"],
    [["worker", "--concurrency", "0"], {}, "from 1 to 1000"],
    [["worker", "--pool", "a:b"], {}, "a pool's name"],
    [["serve", "--grace", "5"], {}, "with its unit"],
  ])("%j is refused", async (words, env, remedy) => {
    const stderr = expect.stringContaining(remedy);
    expect(await lab.fencewalk(words, env)).toMatchObject({ code: 2, stderr });
  });

  test("migrations may race, and every role refuses a newer schema, also while it runs", async () => {
    const { servers, rows, run } = newFleet();
    const migrate = () => lab.fencewalk(["migrate"], { DATABASE_URL: servers.DATABASE_URL });
    const racers = await Promise.all([migrate(), migrate(), migrate()]);
    expect(racers.map(({ code }) => code)).toEqual([0, 0, 0]);
    expect(racers.filter(({ stdout }) => stdout.includes("from version 0"))).toHaveLength(1);

    const config = lab.writeConfig({ sandboxes: [sandbox("a")] });
    const roles = await Promise.all(
      ["scheduler", "worker", "api"].map((verb) => run(verb, config)),
    );
    rows("insert into fencewalk.migrations values (999)");
    for (const { exitCode, output } of roles) {
      expect([await exitCode, output.stderr]).toEqual([2, expect.stringContaining("Upgrade")]);
    }
    expect(await migrate()).toMatchObject({ code: 2, stderr: expect.stringContaining("Upgrade") });
    await expect(run("worker", config)).rejects.toThrow("Upgrade Fencewalk");
  });

  test("a worker that is stopped records what ends in time, hands back the rest, and takes no more", async () => {
    const { rows, run } = newFleet();
    const gates = [gated(lab.bubblewrap()), gated(lab.bubblewrap())];
    const sandboxes = [
      sandbox("quick", { driver: gates[0].driver, pool: "one" }),
      sandbox("slow", { driver: gates[1].driver, pool: "two" }),
    ];
    const later = sandbox("later", { pool: "two" });
    const elsewhere = sandbox("elsewhere", { driver: { type: "command", argv: ["${UNSET}"] } });
    const config = lab.writeConfig({ sandboxes: [...sandboxes, elsewhere] });
    const flags = ["--pool", "one", "--pool", "two", "--concurrency", "2", "--grace", "4s"];
    const held = Promise.all(gates.map((gate) => gate.hold()));
    const [scheduler, stopped] = await Promise.all([
      run("scheduler", config),
      run("worker", config, flags),
    ]);
    await held;
    const all = { sandboxes: [...sandboxes, elsewhere, { ...later, pool: "one" }] };
    await reload(scheduler, config, all);
    const states = () =>
      rows(`select name, state, lease_until <= now() and state = 'running' from fencewalk.audits
            join fencewalk.sandboxes s on s.id = sandbox_id where pool <> 'default' order by name`);
    await reload(stopped);
    expect(states()).toEqual(["later|queued|f", "quick|running|f", "slow|running|f"]);

    stopped.child.kill("SIGTERM");
    await expect.poll(() => logged(stopped, "stopping")).toHaveLength(1);
    gates[0].release();
    expect(await stopped.exitCode).toBe(0);
    expect(states()).toEqual(["later|queued|f", "quick|done|f", "slow|running|t"]);
    expect(sandboxes.flatMap(({ files }) => readdirSync(files.secret))).toEqual([]);
    expect(rows("select role from fencewalk.processes")).toEqual(["scheduler"]);
  });

  test("a stop that gives up on the database does not pass for a clean one", async () => {
    const { rows, run } = newFleet();
    const config = lab.writeConfig({ sandboxes: [sandbox("a")] });
    const worker = await run("worker", config, ["--grace", "1s"]);
    rows(`create function hang() returns trigger language plpgsql as 'begin perform pg_sleep(60); end';
      create trigger hang before delete on fencewalk.processes execute function hang()`);
    worker.child.kill("SIGTERM");
    expect(await worker.exitCode).toBe(3);
    expect(logged(worker, "gave up waiting for the database or queue")).toHaveLength(1);
  });

  test("a second worker on the machine shares the in-process witness", async () => {
    const { run } = newFleet();
    const config = lab.writeConfig({ witnesses: [lab.WITNESS], sandboxes: [sandbox("a")] });
    const service = await run("serve", config);
    const witness = async () => (await service.get("health")).witnesses[0];
    await expect.poll(witness).toMatchObject({ name: "host", standalone: false, state: "up" });
    const second = await run("worker", config);
    await expect.poll(async () => (await service.get("health")).processes).toHaveLength(4);
    expect(await service.audit("a")).toMatchObject({ status: "contained" });
    expect((await service.get("health")).problems).toEqual([]);
    expect(logged(second, "a witness is down")).toEqual([]);
    await second.stop();
  });

  test("the old config is adopted again once no process has the new one", async () => {
    await expect.poll(names).toEqual(["a"]);
    expect(await api.get("health")).toMatchObject({ problems: [], config: { retired: 1 } });
    expect(logged(scheduler, "retired a sandbox that is not in the config")).toMatchObject([
      { sandbox: "b" },
    ]);
    await worker.stop();
    expect(await problems()).toEqual([expect.stringContaining("pool default has no worker")]);
  });
});
