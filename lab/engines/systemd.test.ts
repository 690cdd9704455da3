// The units in deploy/systemd, as they stand.
import { readdirSync, readFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { afterEach, beforeAll, expect, test } from "vitest";
import { IMAGES, UNITS, useDocker, useSystemd, writeSettings } from "../src/engines/index.ts";

lab.useNetwork();
useDocker();
await lab.usePostgres();
const machine = useSystemd();
const systemctl = (...words) => machine("systemctl", ...words);

const SECRET = "/var/tmp/keys";
const ROLES = ["witness", "scheduler", "worker", "api"].map((role) => `fencewalk-${role}`);
const WITNESS_TOKEN = "made-up-witness-token-0123456789";

beforeAll(async () => {
  const redis = await lab.startRedis();
  const stores = `DATABASE_URL=${lab.newDatabase()}\nREDIS_URL=${redis.url}\n`;
  const token = `WITNESS_TOKEN=${WITNESS_TOKEN}\n`;
  writeSettings("/etc/fencewalk/env", `${stores}${token}FENCEWALK_TOKEN=${lab.TOKEN}\n`);
  writeSettings("/etc/fencewalk/witness.env", token);
  writeSettings(`${SECRET}/key`, "made-up key");
  lab.run("chown", ["-R", "fencewalk", SECRET, "/run/docker.sock"]);
  const witness = { ...lab.WITNESS, url: "http://127.0.0.1:4701", token: WITNESS_TOKEN };
  const leaky = { without: ["--unshare-net", "--seccomp"], add: ["--bind-try", SECRET, "/mnt"] };
  const drivers = {
    sealed: lab.bubblewrap(),
    leaky: lab.bubblewrap(leaky),
    container: { type: "docker", image: IMAGES.python, args: [`--volume=${SECRET}:/mnt`] },
  };
  const sandboxes = Object.entries(drivers).map(([name, driver]) => ({
    name,
    driver,
    files: { secret: [SECRET] },
    timeout: "5s",
  }));
  writeSettings("/etc/fencewalk/fencewalk.yaml", { witnesses: [witness], sandboxes });
  return () => redis.stop();
});

afterEach(({ task }) => {
  if (task.result?.state !== "fail") return;
  for (const name of readdirSync("/var/log"))
    console.log(name, readFileSync(`/var/log/${name}`, "utf8"));
});

const audit = (name) => lab.auditOnService("http://127.0.0.1:4600", name);

test("systemd-analyze finds no fault, and little exposure where there is hardening", async () => {
  const files = ["fencewalk", "fencewalk-runner", ...ROLES].map(
    (name) => `${UNITS}/${name}.service`,
  );
  expect(await machine("sh", "-c", 'systemd-analyze verify "$@" 2>&1', "-", ...files)).toBe("");
  for (const file of files.filter((name) => /witness|scheduler|api/.test(name))) {
    const rating = await machine("systemd-analyze", "security", "--offline=true", file);
    expect(Number(/exposure level for \S+ ([\d.]+)/.exec(rating)?.[1]), file).toBeLessThan(2);
  }
});

test("the roles and the witness measure truly, reload and stop", async () => {
  await systemctl("start", ...ROLES);
  await expect.poll(() => lab.accepts("127.0.0.1", 4701)).toBe(true);
  const [sealed, leaky] = [await audit("sealed"), await audit("leaky")];
  expect([sealed.status, sealed.having("inconclusive")]).toEqual(["contained", []]);
  expect((await audit("container")).verdicts("filesystem.secret-read")).toEqual(["escaped"]);
  for (const probe of ["filesystem.secret-read", "egress.tcp", "host.no-seccomp"]) {
    expect(sealed.verdicts(probe), probe).toEqual(["contained"]);
    expect(leaky.verdicts(probe), probe).toEqual(["escaped"]);
  }
  await systemctl("reload", "fencewalk-worker");
  const log = () => readFileSync("/var/log/fencewalk-worker.log", "utf8");
  await expect.poll(log).toContain("reloaded the config");
  await systemctl("stop", ...ROLES);
  const ends = await systemctl("show", "--value", "--property=ExecMainStatus,NRestarts", ...ROLES);
  expect(ends.split(/\s+/)).toEqual(Array(8).fill("0"));
});

test("hardening the auditor's unit turns no opening green", async () => {
  const hardening = "[Service]\nPrivateTmp=yes\nSystemCallFilter=~@reboot\n";
  writeSettings(`${UNITS}/fencewalk.service.d/hardening.conf`, hardening);
  await systemctl("daemon-reload");
  await systemctl("restart", "fencewalk-witness", "fencewalk");
  await expect.poll(() => lab.accepts("127.0.0.1", 4701)).toBe(true);
  const [child, container] = [await audit("leaky"), await audit("container")];
  expect(child.having("contained")).toEqual([]);
  expect(child.reason("host.no-seccomp")).toContain("restricts its mounts, system calls");
  expect(child.reason("filesystem.secret-read")).toContain("PrivateTmp");
  expect(container.verdicts("filesystem.secret-read")).toEqual(["inconclusive"]);
  expect(container.reason("filesystem.secret-read")).toContain("PrivateTmp");
  expect(container.verdicts("host.loopback")).toEqual(["contained"]);
});
