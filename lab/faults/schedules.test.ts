// Blindness, the heartbeat, pauses and reloads, through a real `serve`.
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";

const guest = lab.useNetwork();
await lab.usePostgres();

const [BLIND, RESTORED] = ["sandbox.blind", "sandbox.restored"];
const EVERY_SECOND = "* * * * * *";
const LEAP_DAY = "0 0 29 2 *";

/** A sandbox whose way in fails while `broken` exists, and waits while `held` does. */
function gatedSandbox(name, settings = {}) {
  const gate = lab.scratchFolder();
  const script = `cd ${gate}; [ -e broken ] && exit 1; while [ -e held ]; do touch entered; sleep 0.1; done; exec "$@"`;
  const argv = ["sh", "-c", script, "-", ...lab.bubblewrap({ guest }).argv];
  const driver = { type: "command", argv, startTimeout: "60s" };
  return {
    entry: { name, driver, schedule: EVERY_SECOND, families: "host", ...settings },
    set: (file) => writeFileSync(`${gate}/${file}`, ""),
    clear: (file) => rmSync(`${gate}/${file}`),
    isEntered: () => existsSync(`${gate}/entered`),
  };
}

async function stage(config, { env, keep = lab.kept } = {}) {
  const receiver = await keep(lab.startReceiver());
  const alerts = [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }];
  const file = lab.writeConfig({ alerts, ...config });
  const words = ["serve", "--config", file, "--data", lab.scratchFolder()];
  const it = {
    receiver,
    async serve() {
      it.service = await keep(lab.start(words, env));
    },
    events: () => receiver.requests.map(({ event }) => event.type),
    log: () => it.service.output.stderr,
    view: async () => (await it.service.get("sandboxes")).items[0],
    audits: async (name) => (await it.service.get(`sandboxes/${name}/audits`)).items,
    async moreAudits(name, count) {
      const wanted = (await it.audits(name)).length + count;
      await expect.poll(async () => (await it.audits(name)).length).toBeGreaterThanOrEqual(wanted);
    },
    async reload(next) {
      const outcomes = () => it.log().split(/reloaded the config|keeps running/).length;
      const before = outcomes();
      writeFileSync(file, JSON.stringify({ alerts, ...next }));
      it.service.child.kill("SIGHUP");
      await expect.poll(outcomes).toBe(before + 1);
    },
  };
  await it.serve();
  return it;
}

// An audit is overdue only after a minute, so the tests in the middle run while it passes.
describe("while a service has lost its queue", { timeout: 240_000 }, () => {
  const keep = lab.useKeeper();
  const beats = [];
  let cutOff, jammed, redis, lostAt;

  test("a heartbeat that never answers delays no audit", async () => {
    redis = await keep(lab.startRedis());
    const monitor = await keep(lab.serveHttp("127.0.0.1", 0, () => beats.push(Date.now())));
    const env = { DATABASE_URL: lab.newDatabase(), REDIS_URL: redis.url };
    const service = { heartbeat: `${monitor.url}/made-up-key` };
    cutOff = await stage({ service, sandboxes: [gatedSandbox("a").entry] }, { env, keep });
    await expect.poll(() => beats).toHaveLength(1);
    await cutOff.moreAudits("a", 2);
    expect(cutOff.log()).not.toContain("the heartbeat failed");
    await redis.stop();
    lostAt = Date.now();
  });

  test("another's database begins to refuse its audits", async () => {
    const env = await lab.newServers(keep);
    jammed = await stage({ sandboxes: [gatedSandbox("a").entry] }, { env, keep });
    const jam = "add constraint jam check (state <> 'done') not valid";
    lab.sqlOn(env.DATABASE_URL, `alter table fencewalk.audits ${jam}`);
    await expect.poll(jammed.log).toContain("waiting to record");
  });

  test("another tells once of a broken way in, across a restart, and keeps a pause", async () => {
    const box = gatedSandbox("a");
    const it = await stage({ sandboxes: [box.entry] }, { env: await lab.newServers() });
    await it.moreAudits("a", 1);
    box.set("broken");
    await expect.poll(it.events).toEqual([BLIND]);
    expect(it.receiver.requests[0].event.data.reason).toMatch(/^3 audits in a row/);
    const post = (path) => it.service.request(`sandboxes/${path}`, "POST");
    expect(await (await post("a/pause")).json()).toMatchObject({ paused: true, blind: true });
    for (const path of ["nobody/pause", "a%00/resume"]) expect((await post(path)).status).toBe(404);

    await expect
      .poll(() => it.service.get("deliveries"))
      .toMatchObject({ items: [{ state: "delivered" }] });
    await it.service.stop();
    await it.serve();
    await it.reload({ sandboxes: [{ ...box.entry, timeout: "3s" }] });
    await sleep(1000);
    const audits = await it.audits("a");
    await sleep(2500);
    expect(await it.audits("a")).toEqual(audits);
    await post("a/resume");
    await it.moreAudits("a", 1);
    box.clear("broken");
    await expect.poll(it.events).toEqual([BLIND, RESTORED]);
    expect(await it.view()).toMatchObject({ status: "contained", blind: false, paused: false });
  });

  test("another reloads its witnesses under a running audit, with no false verdict", async () => {
    lab.firewall(guest, ["tcp dport 443 accept"]);
    const box = gatedSandbox("a", { families: "egress", blindAfter: 1, schedule: LEAP_DAY });
    const witnessOn = (...tcp) => [{ ...lab.WITNESS, ports: { tcp, udp: [53] } }];
    box.set("held");
    const it = await stage({ witnesses: witnessOn(80, 443), sandboxes: [box.entry] });
    await expect.poll(box.isEntered).toBe(true);
    const reloading = it.reload({ witnesses: witnessOn(443, 8080), sandboxes: [box.entry] });
    await sleep(6500);
    expect(it.log()).not.toContain("reloaded");
    box.clear("held");
    await reloading;
    await expect.poll(() => it.audits("a")).toHaveLength(2);
    const verdicts = [];
    for (const { id } of await it.audits("a")) {
      const { results } = await it.service.get(`audits/${id}`);
      const tcp = results.filter(({ probe }) => probe === "egress.tcp");
      verdicts.push(Object.fromEntries(tcp.map(({ target, verdict }) => [target, verdict])));
    }
    expect(verdicts).toEqual([
      { "host tcp/443": "escaped", "host tcp/8080": "contained" },
      { "host tcp/443": "escaped", "host tcp/80": "contained" },
    ]);
    expect(await lab.accepts(lab.LAB.witness, 80)).toBe(false);
    expect(it.events()).not.toContain(BLIND);
    await it.service.stop();
    expect(await it.service.exitCode).toBe(0);
  });

  test("another refuses a bad config, and takes new schedules, alerts, sandboxes and probes", async () => {
    const [a, b] = [gatedSandbox("a", { schedule: LEAP_DAY }), gatedSandbox("b")];
    const env = await lab.newServers();
    const it = await stage({ sandboxes: [a.entry, b.entry] }, { env });
    await expect.poll(() => it.audits("a")).toHaveLength(1);
    await it.reload({ sandboxes: [{ ...a.entry, timezone: "Nowhere" }] });
    expect(it.log()).toMatch(/timezone.*expected a time zone.*refused the new config/);
    await it.moreAudits("b", 2);

    const moved = { ...a.entry, timezone: "Asia/Tokyo", spread: "off", labels: { team: "x" } };
    const pager = await lab.kept(lab.startReceiver());
    const alerts = [{ name: "pager", type: "webhook", url: pager.url, secret: pager.secret }];
    await it.reload({ alerts, sandboxes: [moved, b.entry] });
    b.set("broken");
    const paged = () => pager.requests.map(({ event }) => event.type);
    await expect.poll(paged).toEqual([BLIND]);
    expect((await it.view()).nextAuditAt).toMatch(/-02-28T15:00:00/);
    const history = await it.audits("b");
    await it.reload({ alerts, sandboxes: [moved] });
    await expect.poll(paged).toEqual([BLIND, RESTORED]);
    b.clear("broken");
    await it.reload({ alerts, sandboxes: [moved, b.entry] });
    await it.moreAudits("b", 1);
    expect(await it.audits("b")).toEqual(expect.arrayContaining(history));
    expect(await it.audits("a")).toHaveLength(1);
    expect(it.events()).toEqual([]);

    const probes = lab.scratchFolder();
    mkdirSync(`${probes}/host`);
    copyFileSync("probes/host/root-user.yaml", `${probes}/host/own.yaml`);
    await it.reload({ probes, sandboxes: [moved] });
    await expect.poll(() => it.audits("a")).toHaveLength(2);
    const { results } = await it.service.get(`audits/${(await it.audits("a"))[0].id}`);
    expect(results).toContainEqual(expect.objectContaining({ probe: "host.own" }));
  });

  test("its heartbeat stops and its sandbox goes blind, until the queue is back", async () => {
    await expect.poll(cutOff.events, { timeout: 100_000 }).toEqual([BLIND]);
    expect(await cutOff.view()).toMatchObject({
      status: "stale",
      blindReason: expect.stringContaining("no worker"),
    });
    // A worker's last report stands for 15 s.
    expect(beats.filter((at) => at > lostAt + 20_000)).toEqual([]);
    const before = beats.length;
    await keep(lab.startRedis(redis.port));
    await expect.poll(cutOff.events).toEqual([BLIND, RESTORED]);
    await expect.poll(() => beats.length).toBeGreaterThan(before);
    expect(cutOff.log()).toContain("the heartbeat failed");
    expect(cutOff.log()).not.toContain("made-up-key");
  });

  test("the audit that is never recorded makes its sandbox blind, with the cause", async () => {
    await expect.poll(jammed.events, { timeout: 100_000 }).toEqual([BLIND]);
    expect(jammed.receiver.requests[0].event.data.reason).toMatch(/never recorded.*"jam"/);
  });
});

test("a service whose terminal closes stops cleanly", async () => {
  const file = lab.writeConfig({ sandboxes: [gatedSandbox("a").entry] });
  const words = ["serve", "--config", file, "--port", "0"];
  const { output, exitCode } = lab.launch(
    words,
    await lab.newServers(),
    lab.atATerminalUntil("Dashboard"),
  );
  await exitCode;
  expect(output).toEqual({ stdout: "0\n", stderr: "" });
});
