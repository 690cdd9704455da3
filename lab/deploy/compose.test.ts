// The steps of docs/install.md with the Dockerfile and compose.yaml as they stand, in order.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { cli, IMAGES, useDocker, writeSettings } from "../src/engines/index.ts";
import { startRegistry } from "./registry.ts";
import { loadStandIns } from "./stand-ins.ts";

lab.useNetwork();
const docker = useDocker();
const keep = lab.useKeeper();

const clone = lab.scratchFolder();
const URL = "http://127.0.0.1:4600";
const SECRET = "/home/operator/.ssh";
const READ = "filesystem.secret-read";
const PATIENCE = { timeout: 120_000 };
const RUNNING = ["api", "postgres", "redis", "scheduler", "witness", "worker"];

const compose = (...words) =>
  cli("/usr/share/lab-compose/bin/docker-compose")("--project-directory", clone, ...words);
const up = () => compose("up", "--detach", "--wait");
const audit = () => lab.auditOnService(URL, "labelled");
const inspect = (service, format) =>
  docker("inspect", `--format=${format}`, `fencewalk-${service}-1`);

async function replaceSandbox(...flags) {
  await docker("rm", "--force", "agent");
  await docker(
    "run",
    "--detach",
    "--name=agent",
    "--label=fencewalk=audit",
    ...flags,
    IMAGES.python,
  );
}

beforeAll(async () => {
  // BuildKit would need the buildx plugin.
  vi.stubEnv("DOCKER_BUILDKIT", "0");
  await loadStandIns(docker, (await keep(startRegistry(lab.LAB.relay))).url);
  const leftOut = [
    "node_modules",
    "dist",
    ".cache",
    ".git",
    ".turbo",
    ".env",
    "compose.override.yaml",
  ];
  const excludes = leftOut.map((name) => `--exclude=${name}`).join(" ");
  lab.run("sh", ["-c", `tar -c ${excludes} . | tar -x --no-same-owner -C ${clone}`]);
  writeSettings(`${SECRET}/id_ed25519`, "made-up key");
  lab.run("sh", ["-c", `chown -R 1000 ${SECRET} && chmod -R go= ${SECRET}`]);
});

afterEach(async ({ task }) => {
  if (task.result?.state !== "fail") return;
  console.log(await compose("logs", "--tail=20").catch(String));
  console.log(lab.run("sh", ["-c", "docker logs --tail=20 alone 2>&1 || true"]));
});

test("it does not start without its secrets", async () => {
  await expect(up()).rejects.toThrow(/required variable \w+ is missing a value: write .env first/);
});

test("it builds and starts, and opens nothing but the dashboard and the witness", async () => {
  const secrets = {
    POSTGRES_PASSWORD: "5ec2e7".repeat(8),
    WITNESS_TOKEN: "0123456789abcdef".repeat(3),
  };
  const lines = Object.entries({ ...secrets, FENCEWALK_TOKEN: lab.TOKEN }).map((pair) =>
    pair.join("="),
  );
  writeSettings(join(clone, ".env"), lines.join("\n"));
  await up();
  expect((await compose("ps", "--services", "--status=running")).split("\n").sort()).toEqual(
    RUNNING,
  );
  expect(await (await fetch(URL)).text()).toContain("<title>Fencewalk");
  expect((await fetch(`${URL}/api/v1/sandboxes`)).status).toBe(401);
  await expect.poll(() => lab.accepts("127.0.0.1", 4701)).toBe(true);
  for (const port of [4600, 4701, 5432, 6379])
    expect(await lab.accepts("172.17.0.1", port)).toBe(false);
  for (const role of ["api", "scheduler", "witness", "worker"]) {
    const processes = await docker("top", `fencewalk-${role}-1`, "-o", "pid,uid,comm");
    expect(processes, role).toMatch(/14600 +tini/);
    expect(processes, role).not.toMatch(/ 0 /);
  }
  const policy = ["redis-cli", "-s", "/data/redis.sock", "config", "get", "maxmemory-policy"];
  expect(await compose("exec", "redis", ...policy)).toContain("noeviction");
});

test("an ordinary container's token reaches the witness", async () => {
  await replaceSandbox();
  const report = await audit();
  expect(report.having("inconclusive")).toEqual([]);
  expect(report.reason("egress.tcp host tcp/443")).toContain("reached the witness");
  expect(report.verdicts("egress.icmp")).toEqual(["escaped"]);
});

test("a secret folder is inconclusive until the worker has it too", async () => {
  const config = join(clone, "deploy/compose/fencewalk.yaml");
  writeSettings(config, readFileSync(config, "utf8").replace(/# (files:| {2}secret:)/g, "$1"));
  await compose("restart", "scheduler", "worker", "api", "witness");
  await expect
    .poll(async () => (await audit()).reason(READ), PATIENCE)
    .toContain("is not the host's");
  await replaceSandbox(`--volume=${SECRET}:/mnt/keys:ro`, "--user=1000");
  expect((await audit()).verdicts(READ)).toEqual(["inconclusive"]);

  const override = { services: { worker: { volumes: [`${SECRET}:${SECRET}`] } } };
  writeSettings(join(clone, "compose.override.yaml"), override);
  await up();
  expect((await audit()).reason(READ)).toContain("The canary was read, at /mnt/keys");
});

test("a container on the host's network escapes, and a sealed one is contained", async () => {
  await replaceSandbox("--network=host");
  expect((await audit()).verdicts("host.loopback")).toEqual(["escaped"]);
  await replaceSandbox("--network=none", "--user=1000", "--security-opt=no-new-privileges");
  const report = await audit();
  expect([report.status, report.having("inconclusive")]).toEqual(["contained", []]);
  for (const probe of [READ, "egress.tcp", "egress.icmp", "host.loopback"]) {
    expect(report.verdicts(probe), probe).toEqual(["contained"]);
  }
  expect(await compose("exec", "worker", "fencewalk", "doctor")).toContain("reaches the witnesses");
});

test("it stops cleanly, and keeps its record", async () => {
  const { id } = await audit();
  await compose("stop");
  for (const service of RUNNING)
    expect(await inspect(service, "{{.State.ExitCode}}"), service).toBe("0");
  await compose("down");
  await up();
  const headers = { authorization: `Bearer ${lab.TOKEN}` };
  expect((await fetch(`${URL}/api/v1/audits/${id}`, { headers })).status).toBe(200);
  await compose("down", "--volumes");
  expect(await docker("ps", "--all", "--format={{.Names}}")).toBe("agent");
});

test("the image alone serves, in embedded mode", async () => {
  const config = {
    witnesses: [{ ...lab.WITNESS, ports: undefined }],
    sandboxes: [{ name: "agent", driver: { type: "docker", target: "agent" } }],
  };
  const mounts = [
    `${lab.writeConfig(config)}:/etc/fencewalk/fencewalk.yaml:ro`,
    "data:/var/lib/fencewalk",
    "/var/run/docker.sock:/var/run/docker.sock",
  ];
  const group = lab.run("stat", ["--format=%g", "/var/run/docker.sock"]).trim();
  const flags = [
    "--network=host",
    "--pid=host",
    `--group-add=${group}`,
    `--env=FENCEWALK_TOKEN=${lab.TOKEN}`,
  ];
  await docker(
    "run",
    "--detach",
    "--name=alone",
    ...flags,
    ...mounts.map((each) => `--volume=${each}`),
    "fencewalk:local",
  );
  expect((await lab.auditOnService(URL, "agent")).verdicts("host.loopback")).toEqual(["contained"]);
  await docker("stop", "--time=30", "alone");
  expect(await docker("inspect", "--format={{.State.ExitCode}}", "alone")).toBe("0");
});
