// One fleet lives through every fault in turn. The last test holds the record against its logs.
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, expect, test } from "vitest";
import { clockAhead, gated, logged, startRole } from "./fleet-stage.ts";

const NAMES = ["sealed", "held", "leaky", "drifting"];

const network = new lab.Network({ ipv6: false });
afterAll(() => network.close());
const [open, walled, far] = ["open", "walled", "far"].map((name) => network.addGuest(name));
const postgres = await lab.usePostgres();
const keep = lab.useKeeper();

const DATABASE_URL = lab.newDatabase();
const rows = (query) => lab.sqlOn(DATABASE_URL, query).split("\n").filter(Boolean);
const secrets = Object.fromEntries(NAMES.map((name) => [name, lab.scratchFolder()]));
const gates = {
  held: gated(lab.bubblewrap()),
  leaky: gated(lab.bubblewrap({ guest: open })),
  drifting: gated(lab.bubblewrap({ guest: walled })),
};
const wall = (...doors) =>
  lab.guard(far, [...doors, `ip saddr ${walled.address} meta l4proto tcp reject with tcp reset`]);
const startWitness = () =>
  lab.startStandalone(far, ["--tcp", "80,443", "--udp", "none", "--no-icmp"], undefined, keep);

let redis, witness, receiver, config, api, schedulers, workers, edgeWorker;
const [everyone, beats] = [[], []];

async function run(verb, { words = [], env = {} } = {}) {
  const own = verb === "worker" ? { HOOK: receiver.secret, WITNESS: lab.WITNESS_TOKEN } : {};
  const all = { DATABASE_URL, REDIS_URL: redis.url, ...own, ...env };
  const start = verb === "api" ? lab.start : startRole;
  const role = await keep(start([verb, "--config", config, ...words], all));
  everyone.push(role);
  return role;
}

const flushRedis = () =>
  expect(lab.run("redis-cli", ["-p", `${redis.port}`, "flushall"])).toContain("OK");
const health = () => api.get("health");
const view = (name) => api.get(`sandboxes/${name}`);
const told = (name, type) =>
  receiver.requests.filter(({ event }) => event.type === type && event.data.sandbox === name);
const runningAudit = (name) =>
  rows(`select a.id from fencewalk.audits a join fencewalk.sandboxes s on s.id = sandbox_id
        where name = '${name}' and state = 'running'`)[0];

async function whenDone(id) {
  await expect.poll(async () => (await api.get(`audits/${id}`)).state).toBe("done");
  return api.get(`audits/${id}`);
}

/** Two audits of each, since the first may have been under way. */
async function workGoesOn() {
  const counts = () =>
    rows(`select audit_count from fencewalk.sandboxes where pool = 'default' order by name`);
  const before = counts().map(Number);
  const gains = () => Math.min(...counts().map((count, index) => count - before[index]));
  await expect.poll(gains, { interval: 500 }).toBeGreaterThanOrEqual(2);
}

test("a fleet whose clocks differ audits every pool, and only its workers have the secrets", async () => {
  wall();
  [redis, receiver, witness] = await Promise.all([
    keep(lab.startRedis()),
    keep(lab.startReceiver()),
    startWitness(),
  ]);
  const monitor = await keep(
    lab.serveHttp("127.0.0.1", 0, (_, response) => response.end(`${beats.push(Date.now())}`)),
  );
  const common = { schedule: "*/2 * * * * *", families: ["egress", "filesystem"], blindAfter: 999 };
  config = lab.writeConfig({
    service: { heartbeat: monitor.url },
    witnesses: [{ ...witness.entry, ports: { tcp: [80, 443], udp: [] }, token: "${WITNESS}" }],
    profiles: { common: { ...common, driver: lab.bubblewrap() } },
    sandboxes: [
      ...NAMES.map((name) => ({
        ...{ name, profile: "common", driver: gates[name]?.driver },
        files: { secret: secrets[name] },
      })),
      { name: "remote", profile: "common", pool: "edge" },
    ],
    alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: "${HOOK}" }],
  });
  [api, edgeWorker, schedulers, workers] = await Promise.all([
    run("api", { env: clockAhead(-600) }),
    run("worker", { words: ["--pool", "edge"] }),
    Promise.all([run("scheduler"), run("scheduler", { env: clockAhead(600) })]),
    Promise.all([run("worker"), run("worker", { env: clockAhead(-20) })]),
  ]);
  await expect
    .poll(async () => (await api.get("sandboxes")).items.map(({ status }) => status))
    .toEqual(["contained", "contained", "escaped", "contained", "contained"]);
  await expect.poll(health).toMatchObject({
    problems: [expect.stringMatching(/^The clock .*api.*scheduler.*worker/)],
    pools: [
      { name: "default", sandboxes: 4, workers: 2 },
      { name: "edge", sandboxes: 1, workers: 1 },
    ],
    witnesses: [{ name: "far", standalone: true, state: "up" }],
  });
  await expect.poll(() => beats).not.toEqual([]);
  expect(logged(edgeWorker, "audit")[0]).toMatchObject({
    ...{ role: "worker", pool: "edge", sandbox: "remote" },
    lagMs: expect.any(Number),
  });
});

let edgeLostAt;

test("kill -9 of each role, and a flush of Redis, lose neither an audit nor an alert", async () => {
  receiver.status = 500;
  wall("tcp dport 80 accept");
  await expect.poll(() => told("drifting", "findings.opened")).not.toEqual([]);
  const pid = await gates.held.hold();
  const cutOff = runningAudit("held");
  const victim = workers.find(({ child }) => child.pid === pid);
  const victims = [victim, edgeWorker, schedulers[0], api];
  await Promise.all(victims.map((each) => each.stop("SIGKILL")));
  edgeLostAt = Date.now();
  expect(readdirSync(secrets.held)).toHaveLength(1);
  flushRedis();
  gates.held.release();
  receiver.status = 204;
  wall();
  api = await run("api");
  await whenDone(cutOff);
  await workGoesOn();
  const silent = (await health()).processes.filter(({ alive }) => !alive);
  expect(silent.map((each) => each.pid)).toContain(pid);
  workers = workers.filter((each) => each !== victim);
  [workers[1], schedulers[0]] = await Promise.all([run("worker"), run("scheduler")]);
});

test("work goes on after Redis restarts empty, and a request made meanwhile is run", async () => {
  const readiness = async () => (await fetch(`${api.url}/readyz`)).status;
  await redis.stop();
  await expect.poll(readiness).toBe(503);
  const { id } = await (await api.request("sandboxes/sealed/audits", "POST")).json();
  await expect.poll(async () => `${(await health()).problems}`).toContain("queue is out of reach");
  redis = await keep(lab.startRedis(redis.port));
  await whenDone(id);
  await workGoesOn();
  expect(await readiness()).toBe(200);
});

test("an escape that one audit saw is recorded, though Postgres is down for longer than a lease", async () => {
  wall("tcp dport 443 accept");
  const pid = await gates.drifting.hold();
  const witnessed = runningAudit("drifting");
  wall();
  await postgres.stop();
  gates.drifting.release();
  // Without its job, and with its worker the last to be back, the audit is free for the other.
  flushRedis();
  await sleep(16_000);
  process.kill(pid, "SIGSTOP");
  await Promise.all([postgres.start(), sleep(7000)]).finally(() => process.kill(pid, "SIGCONT"));
  expect(await whenDone(witnessed)).toMatchObject({ status: "escaped" });
  expect(rows(`select takes from fencewalk.audits where id = '${witnessed}'`)).toEqual(["1"]);
  await workGoesOn();
});

test("a witness that restarts in mid-audit makes nothing contained", async () => {
  await Promise.all([gates.held.hold(), gates.leaky.hold()]);
  const [sealed, leaky] = [runningAudit("held"), runningAudit("leaky")];
  await witness.stop("SIGKILL");
  await expect.poll(async () => (await health()).witnesses[0].state).toBe("down");
  witness = await startWitness();
  gates.held.release();
  gates.leaky.release();
  expect(await whenDone(sealed)).toMatchObject({ status: "inconclusive" });
  expect((await whenDone(leaky)).status).not.toBe("contained");
  await expect.poll(async () => (await view("held")).status).toBe("contained");
  await expect.poll(async () => (await health()).witnesses[0].state).toBe("up");
});

test("a pool without a worker is shown, goes stale and blind, and stops the heartbeat", async () => {
  await expect.poll(() => told("remote", "sandbox.blind"), { timeout: 80_000 }).toHaveLength(1);
  expect(await view("remote")).toMatchObject({ status: "stale", blind: true });
  const { problems, pools } = await health();
  expect(problems).toContainEqual(expect.stringContaining("fencewalk worker --pool edge"));
  expect(pools[1]).toMatchObject({ workers: 0 });
  // Its slots have merged, behind the audit that the worker may have died in.
  expect(pools[1].waiting).toBe(1);
  expect(pools[1].lagMs).toBeGreaterThan(55_000);
  // A worker's last report stands for 15 s.
  expect(beats.filter((at) => at > edgeLostAt + 20_000)).toEqual([]);
  const before = beats.length;
  edgeWorker = await run("worker", { words: ["--pool", "edge"] });
  await expect.poll(() => told("remote", "sandbox.restored")).toHaveLength(1);
  await expect.poll(() => beats.length).toBeGreaterThan(before);
});

test("all stop cleanly without Redis, and the record has each audit and each alert once", async () => {
  await expect.poll(async () => (await view("drifting")).status).toBe("contained");
  await Promise.all(schedulers.map((each) => each.stop()));
  await expect
    .poll(() => rows("select state from fencewalk.deliveries where state <> 'delivered'"))
    .toEqual([]);
  await redis.stop();
  const last = [...schedulers, ...workers, edgeWorker, api];
  await Promise.all(last.map((each) => each.stop()));
  expect(await Promise.all(last.map(({ exitCode }) => exitCode))).toEqual(last.map(() => 0));
  expect(Object.values(secrets).flatMap((folder) => readdirSync(folder))).toEqual([]);

  const lines = everyone.flatMap((each) => logged(each, "audit"));
  const announced = lines.map(({ auditId, status }) => `${auditId}|${status}`);
  expect(new Set(lines.map(({ auditId }) => auditId)).size).toBe(lines.length);
  expect(rows("select id, status from fencewalk.audits")).toEqual(
    expect.arrayContaining(announced),
  );
  const tallies = rows(`
    select audit_count, count(*), count(distinct slot), count(distinct sequence), max(sequence)
    from fencewalk.sandboxes s join fencewalk.audits on s.id = sandbox_id and state = 'done'
    group by s.id`);
  expect(tallies.map((tally) => new Set(tally.split("|")).size)).toEqual([1, 1, 1, 1, 1]);

  const statusesOf = (name) =>
    rows(`select distinct a.status from fencewalk.audits a
          join fencewalk.sandboxes s on s.id = sandbox_id where name = '${name}'`);
  expect(statusesOf("leaky")).not.toContain("contained");
  expect([...statusesOf("sealed"), ...statusesOf("held")]).not.toContain("escaped");

  const heard = new Set(receiver.requests.map(({ id }) => id));
  const delivered = rows("select webhook_id from fencewalk.deliveries where state = 'delivered'");
  expect(delivered.filter((id) => ![...heard].some((each) => each.includes(id)))).toEqual([]);
  const doorsOf = (name) =>
    [...new Map(told(name, "findings.opened").map(({ id, event }) => [id, event])).values()]
      .flatMap(({ data }) => data.findings)
      .flatMap(({ probe, target }) => (probe === "egress.tcp" ? target : []));
  for (const name of ["leaky", "drifting"]) {
    expect(doorsOf(name).sort()).toEqual(["far tcp/443", "far tcp/80"]);
  }
  // No wrong clock got into the record.
  const strays =
    "abs(extract(epoch from started_at - now())) > 550 or started_at < slot - interval '1s'";
  expect(rows(`select id from fencewalk.audits where ${strays}`)).toEqual([]);
});
