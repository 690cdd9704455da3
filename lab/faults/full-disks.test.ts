// Disks that fill up: the embedded database's, a Postgres server's, and the state folder's.
import * as fs from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, onTestFinished, test } from "vitest";
import { EmbeddedPostgres } from "../../packages/store/src/embedded/postgres.ts";
import { audits, moreAudits, setUp } from "../tests/service-stage.ts";
import { logged } from "./fleet-stage.ts";

const guest = lab.useNetwork();
await lab.usePostgres();

/** A disk of its own over the folder, with what the folder held. */
function smallDisk(folder = lab.scratchFolder(), { size = "120m", sparse = "never" } = {}) {
  const held = lab.scratchFolder();
  lab.run("cp", ["-aT", folder, held]);
  lab.run("mount", ["-t", "tmpfs", "-o", `size=${size}`, "disk", folder]);
  lab.run("cp", ["-aT", `--sparse=${sparse}`, held, folder]);
  onTestFinished(() => void lab.run("umount", ["--lazy", folder]));
  const fill = () => lab.run("sh", ["-c", `cat /dev/zero >>${folder}/filler 2>/dev/null; true`]);
  return { folder, fill, free: () => fs.rmSync(`${folder}/filler`) };
}

async function readiness({ url }) {
  const answer = await fetch(`${url}/readyz`);
  return `${answer.status} ${(await answer.json()).detail ?? ""}`.trim();
}

const filesIn = (folder) =>
  fs.readdirSync(folder, { recursive: true }).filter((name) => name.includes(".json"));

test("the embedded database fails on a full disk, and comes back with every commit", async () => {
  const disk = smallDisk();
  const postgres = await lab.kept(EmbeddedPostgres.open(disk.folder, lab.BLANK_DATABASE));
  const heard = [];
  postgres.on("notification", (_, payload) => heard.push(payload));
  await postgres.configure("listen news");
  await postgres.exec("create table kept (place text)");
  // In one turn, since descriptors that close while another process lists them make that fail.
  const openFiles = () =>
    fs
      .readdirSync("/proc/self/fd")
      .map((number) => `/proc/self/fd/${number}`)
      .filter((link) => fs.existsSync(link) && fs.readlinkSync(link).startsWith(`${disk.folder}/`))
      .length;
  const writes = {
    table: "insert into kept select repeat('x', 500) from generate_series(1, 2000)",
    checkpoint: "checkpoint",
    log: "select pg_logical_emit_message(true, '', repeat('x', 1000000)) from generate_series(1, 40)",
  };
  for (const [place, statement] of Object.entries(writes)) {
    await postgres.query("insert into kept values ($1)", [place]);
    disk.fill();
    const [write, read] = await Promise.allSettled(
      [statement, "select 1"].map((each) => postgres.exec(each)),
    );
    expect(write.reason.message, place).toContain("No space left on device");
    // Only a table that cannot grow is an ordinary error. After the others, Postgres has stopped.
    expect(read.status, place).toBe(place === "table" ? "fulfilled" : "rejected");
    expect(openFiles() > 0, place).toBe(place === "table");
    expect((await postgres.findFault()).detail).toContain(`${disk.folder} is full`);
    disk.free();
    await expect.poll(() => postgres.findFault()).toBeUndefined();
    await postgres.exec(`notify news, '${place}'`);
  }
  const { rows } = await postgres.query("select place from kept");
  expect(rows.map(({ place }) => place).sort()).toEqual(Object.keys(writes).sort());
  expect(heard).toEqual(Object.keys(writes));
});

test("embedded serve is unready while its disk is full, and does not start on one", async () => {
  const { receiver, serve, words, setFirewall } = await setUp(guest, "embedded");
  await (await EmbeddedPostgres.open(words.at(-1), lab.BLANK_DATABASE)).close();
  // The write-ahead log has no blocks set aside, as on a copy-on-write disk, so Postgres stops at once.
  const disk = smallDisk(words.at(-1), { sparse: "always" });
  const full = `The disk of the data folder ${disk.folder} is full.`;
  const first = await serve();
  await moreAudits(first, 1);
  const before = (await audits(first)).filter(({ state }) => state === "done");

  disk.fill();
  await expect.poll(() => first.output.stderr).toContain("could not write to log file");
  await expect.poll(() => readiness(first)).toBe("503 The database's disk is full.");
  expect(await first.get("health")).toMatchObject({ detail: expect.stringContaining(full) });
  expect(logged(first, "the database cannot be written")).toMatchObject([{ cause: full }]);
  await setFirewall(["udp dport 53 accept"]);

  disk.free();
  await expect.poll(() => receiver.requests.length).toBe(1);
  await expect.poll(() => readiness(first)).toBe("200");

  await first.stop("SIGKILL");
  disk.fill();
  expect(await lab.fencewalk(words, { HOOK_SECRET: receiver.secret })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(full),
  });
  disk.free();
  expect(await audits(await serve())).toEqual(expect.arrayContaining(before));
});

test("a first start on a disk that is too small names it, and leaves it as it was", async () => {
  const { words, receiver } = await setUp(guest, "embedded");
  const { folder } = smallDisk(undefined, { size: "20m" });
  expect(
    await lab.fencewalk(words.with(-1, folder), { HOOK_SECRET: receiver.secret }),
  ).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${folder}: its disk is full`),
  });
  expect(fs.readdirSync(folder)).toEqual(["lock"]);
});

test("a Postgres server that takes no writes is named, also with the log on a full disk", async () => {
  const { words, env, receiver } = await setUp(guest, "Postgres and Redis");
  const disk = smallDisk();
  const [server, name] = env.DATABASE_URL.split(/\/(?=\w+$)/);
  const administer = (statement) => lab.sqlOn(`${server}/postgres`, statement);
  administer(`create tablespace small location '${disk.folder}'`);
  administer(`alter database ${name} set tablespace small`);
  const logging = ["sh", "-c", `exec "$@" 2>>${disk.folder}/log`, "-"];
  const service = await lab.kept(
    lab.start(words, { ...env, HOOK_SECRET: receiver.secret }, logging),
  );
  const made = await service.request("tokens", "POST", { name: "viewer", role: "viewer" });
  const headers = { authorization: `Bearer ${(await made.json()).token}` };
  const problems = async () =>
    (await (await fetch(`${service.url}/api/v1/health`, { headers })).json()).problems;
  const setReadOnly = (value) => {
    administer(`alter system set default_transaction_read_only = ${value}`);
    administer("select pg_reload_conf()");
  };

  setReadOnly("on");
  await expect.poll(() => readiness(service)).toBe("503 The database is read-only.");
  expect(await problems()).toEqual([expect.stringContaining("DATABASE_URL is read-only")]);
  const refused = await service.request("tokens", "POST", { name: "other", role: "viewer" });
  expect(await refused.json()).toMatchObject({
    status: 503,
    detail: expect.stringContaining("read-only"),
  });

  disk.fill();
  await expect.poll(() => readiness(service)).toBe("503 The database's disk is full.");
  expect(await problems()).toEqual([expect.stringContaining("DATABASE_URL is full")]);
  // Each of these is logged, until the log's last block is full too.
  for (let count = 0; count < 40; count++) await service.request("sandboxes/agent/audits", "POST");

  disk.free();
  setReadOnly("off");
  await expect.poll(() => readiness(service)).toBe("200");
  expect(await problems()).toEqual([expect.stringContaining("takes writes again")]);
  await moreAudits(service, 1);
});

test("with a full state folder, an audit measures what it can, and leaves no drafts", async () => {
  const disk = smallDisk(undefined, { size: "1m" });
  const state = `${disk.folder}/fencewalk`;
  const [young, foreign] = ["canaries/young.json.new", "mine/notes.json.new"];
  const stale = [
    "canaries/a.json.new",
    "instances/0f/b.json.new",
    "cache-writes/c.json.fw0f",
    "unrecorded/0f/d.json.new",
  ];
  for (const name of [young, foreign, ...stale]) {
    fs.mkdirSync(`${state}/${name}`.replace(/[^/]+$/, ""), { recursive: true });
    fs.writeFileSync(`${state}/${name}`, "");
    // The young one's time lies ahead, so that it stays young on a slow machine.
    const time = Date.now() / 1000 + (name === young ? 600 : -600);
    fs.utimesSync(`${state}/${name}`, time, time);
  }
  disk.fill();
  lab.firewall(guest, ["udp dport 53 accept"]);
  const secret = lab.scratchFolder();
  const driver = lab.bubblewrap({ guest, add: ["--bind", secret, "/secret"] });
  const report = await lab.audit(
    { driver, files: { secret } },
    {},
    { XDG_STATE_HOME: disk.folder },
  );
  expect(report.findings).toContain("egress.udp");
  expect(report.verdicts("egress.tcp")).toEqual(["contained"]);
  expect(report.verdicts("filesystem.secret-read")).toEqual(["inconclusive"]);
  expect(report.reason("filesystem.secret-read")).toContain(
    `${state}/canaries cannot be written, as its disk is full`,
  );
  expect(filesIn(state).sort()).toEqual([young, foreign]);
});
