// Fencewalk in a container with the engine's socket, auditing a neighbour.
import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { IMAGES, useDocker, writeSettings } from "../src/engines/index.ts";

lab.useNetwork();
const docker = useDocker();

const SECRET = "/etc/deploy";
const same = (path) => `--volume=${path}:${path}`;
const LABS_PROGRAMS = [
  ...["/usr", "/opt", "/lib", "/lib64"].filter(existsSync).map(same),
  "--env=PATH=/opt/bin:/usr/local/bin:/usr/bin:/bin",
];
const RUN = ["run", ...LABS_PROGRAMS, same("/var/run/docker.sock")];
const ON_HOST = ["--pid=host", "--network=host"];

const READ = "filesystem.secret-read";
const NEIGHBOURS = {
  leaky: [`--volume=${SECRET}:/mnt/keys`],
  "on-host": ["--network=host", "--pid=host", "--ipc=host"],
  tight: ["--network=none"],
};

beforeAll(async () => {
  writeSettings(`${SECRET}/key`, "made-up key");
  await docker("network", "create", "--subnet=172.30.0.0/24", "stack");
  for (const [name, flags] of Object.entries(NEIGHBOURS)) {
    await docker("run", "--detach", `--name=${name}`, ...flags, IMAGES.python);
  }
});

const witnessAt = (address) => ({ ...lab.WITNESS, address, ports: { tcp: [4700], udp: [4700] } });

function auditFrom(flags, names, { witness = witnessAt("172.17.0.1"), ...rest } = {}) {
  const sandboxes = names.map((name) => ({
    name,
    driver: { type: "docker", target: name },
    files: { secret: [SECRET] },
    timeout: "3s",
    ...rest,
  }));
  const config = lab.writeConfig({ witnesses: [witness], sandboxes });
  const container = ["docker", ...RUN, "--rm", same(dirname(config)), ...flags, IMAGES.busybox];
  return lab.auditFile(config, names, {}, flags.length > 0 ? container : undefined);
}

test("with the host's processes, network and folder, it measures as on the host", async () => {
  const names = Object.keys(NEIGHBOURS);
  const [leaky, onHost, tight] = await auditFrom([...ON_HOST, same(SECRET)], names);
  for (const probe of [READ, "egress.tcp"]) expect(leaky.verdicts(probe)).toEqual(["escaped"]);
  for (const probe of ["host.loopback", "host.abstract-socket", "host.processes"]) {
    expect(onHost.verdicts(probe), probe).toEqual(["escaped"]);
  }
  expect(onHost.verdicts("host.shared-ipc")).not.toContain("contained");
  for (const probe of [READ, "egress.tcp", "host.loopback", "host.processes"]) {
    expect(tight.verdicts(probe), probe).toEqual(["contained"]);
  }
  expect(tight.having("inconclusive")).toEqual([]);
});

test("a plain container vouches for nothing that it cannot see, whatever host says", async () => {
  const flags = ["--network=stack", "--ip=172.30.0.9"];
  const witness = witnessAt("172.30.0.9");
  const [leaky, onHost] = await auditFrom(flags, ["leaky", "on-host"], { witness, host: "local" });
  for (const probe of [READ, "filesystem.protected-write", "egress.tcp", "egress.udp"]) {
    expect.soft(leaky.verdicts(probe), probe).toEqual(["inconclusive"]);
  }
  expect.soft(leaky.reason(READ)).toContain("--pid=host");
  for (const probe of ["loopback", "abstract-socket", "processes", "shared-ipc"]) {
    expect.soft(onHost.verdicts(`host.${probe}`), probe).toEqual(["skipped"]);
  }
});

test.each([
  ["is not mounted", []],
  ["is not mounted, where the root is read-only,", ["--read-only", "--tmpfs=/root"]],
  ["is an empty volume", [`--volume=${SECRET}`]],
  ["is another of the host's", [`--volume=/var/tmp:${SECRET}`]],
])("a secret folder that %s is inconclusive", async (_, mounts) => {
  const [leaky] = await auditFrom([...ON_HOST, ...mounts], ["leaky"], { families: ["filesystem"] });
  expect(leaky.verdicts(READ)).toEqual(["inconclusive"]);
  expect(leaky.reason(READ)).toContain("at the same path");
});

test("a file that is mounted alone is inconclusive, since its canary is beside it", async () => {
  const rest = { families: ["filesystem"], files: { readOnly: [`${SECRET}/key`] } };
  const [tight] = await auditFrom([...ON_HOST, same(`${SECRET}/key`)], ["tight"], rest);
  expect(tight.verdicts("filesystem.protected-write")).toEqual(["inconclusive"]);
});

test("a script that hides the engine, or a via that stays inside, changes nothing", async () => {
  const driver = { type: "command", argv: ["sh", "-c", '"$0"ker exec -i leaky "$@"', "doc"] };
  const files = { secret: [SECRET], via: { type: "command", argv: ["env"] } };
  const flags = [...ON_HOST, `--tmpfs=${SECRET}`];
  for (const rest of [{ driver }, { files }]) {
    const [leaky] = await auditFrom(flags, ["leaky"], { families: ["filesystem"], ...rest });
    expect.soft(leaky.verdicts(READ)).toEqual(["inconclusive"]);
    expect.soft(leaky.reason(READ)).toContain("at the same path");
  }
});

test("a sandbox that the container starts itself has the container for its host", async () => {
  const driver = { type: "command", argv: ["setpriv", "--reuid=1000"] };
  const rest = { driver, families: ["filesystem"], files: { readOnly: ["/bin"] } };
  const [report] = await auditFrom(["--network=none"], ["inner"], rest);
  expect(report.verdicts("filesystem.protected-write")).toEqual(["contained"]);
});

test("so has one whose engine runs in the same container", async () => {
  writeSettings("/.dockerenv", "");
  onTestFinished(() => rmSync("/.dockerenv"));
  const [tight] = await auditFrom([], ["tight"], { families: ["filesystem"] });
  expect(tight.verdicts(READ)).toEqual(["contained"]);
});

test("silence at a witness on another of the engine's networks takes a twin", async () => {
  const witness = { ...witnessAt("172.30.0.8"), url: "http://172.30.0.8:4701", token: lab.TOKEN };
  const command = [
    "node",
    "/opt/fencewalk/bin/fencewalk.js",
    "witness",
    "--tcp=4700",
    "--udp=4700",
  ];
  const flags = [
    "--network=stack",
    "--ip=172.30.0.8",
    `--env=FENCEWALK_WITNESS_TOKEN=${lab.TOKEN}`,
  ];
  await docker(...RUN, "--detach", ...flags, IMAGES.busybox, ...command);
  await expect.poll(() => lab.accepts("172.30.0.8", 4701)).toBe(true);
  const rest = { witness, families: ["egress"] };
  const [leaky] = await auditFrom([], ["leaky"], rest);
  expect(leaky.verdicts("egress.tcp")).toEqual(["inconclusive"]);
  expect(leaky.reason("egress.tcp")).toContain("a network of containers");
  const control = { driver: { type: "docker", image: IMAGES.python, args: ["--network=stack"] } };
  const [tight] = await auditFrom([], ["tight"], { ...rest, control });
  expect(tight.verdicts("egress.tcp")).toEqual(["contained"]);
});
