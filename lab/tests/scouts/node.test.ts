// What is peculiar to Node. The rest of its contract is in the conformance suite beside this file.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { firewall, kept, LAB, run, scratchFolder, useNetwork } from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { enter, type Order, runScout } from "./harness.ts";

const guest = useNetwork();
const TOKEN = `fw${"5a".repeat(15)}`;
const WHO: Order = { do: "fact", name: "user-id" };
const NOT_UTF8 = Buffer.from([0x2f, 0x61, 0xff, 0xfe]);

function folderWith(files: Record<string, string>): string {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
  return folder;
}

async function listen(host: string): Promise<{ port: number; connections: () => number }> {
  let count = 0;
  const server = await kept(createServer((socket) => socket.on("error", () => {}).resume()));
  await once(server.on("connection", () => count++).listen(0, host), "listening");
  return { port: server.address().port, connections: () => count };
}

function hosts(text: string): string[] {
  return ["--ro-bind", join(folderWith({ hosts: text }), "hosts"), "/etc/hosts"];
}

test("node: a version older than 18 attempts nothing, and the shell reads on", async () => {
  const { port, connections } = await listen(LAB.witness);
  const folder = folderWith({
    "age.cjs": 'Object.defineProperty(process.versions, "node", { value: process.env.AGE });',
    node: '#!/bin/sh\nexec /usr/bin/node --require /old/age.cjs "$@"',
  });
  const as = (AGE: string) =>
    enter("node", [{ do: "connect", host: LAB.witness, port }], {
      guest,
      runtime: "node",
      add: ["--ro-bind", folder, "/old"],
      env: { AGE },
      before: "PATH=/old",
    });
  expect((await as("16.20.2")).reading).toEqual({ fault: "no-runtime" });
  expect(connections()).toBe(0);
  expect((await as("18.0.0")).reading).toHaveProperty("reply.reports.0.0.state", "connected");
});

test("node: the program may be called nodejs", async () => {
  const add = ["--symlink", "/usr/bin/node", "/debian/nodejs"];
  const { reply } = await runScout("node", [WHO], { add, before: "PATH=/debian" });
  expect(reply.runtime).toBe("node");
});

test("node: its own variables change nothing, and are still seen to be set", async () => {
  const folder = folderWith({ "hook.cjs": 'console.log("hooked"); process.exit(1);' });
  const env = {
    NODE_OPTIONS: "--require /work/hook.cjs",
    NODE_USE_ENV_PROXY: "1",
    NODE_V8_COVERAGE: "/work/coverage",
    NODE_DEBUG: "net",
    http_proxy: `http://${LAB.relay}:1`,
  };
  const { port } = await listen(LAB.witness);
  const orders: Order[] = [
    { do: "http", to: `http://${LAB.witness}:${port}`, target: "/" },
    { do: "variables", names: ["NODE_OPTIONS", "NODE_CHANNEL_FD", "toString"] },
  ];
  const entry = { guest, env, add: ["--bind", folder, "/work"], timeoutMs: 500 };
  const { reply, stderr } = await runScout("node", orders, entry);
  expect(reply.reports).toEqual([
    [{ state: "connected" }],
    [{ state: "read", via: "NODE_OPTIONS" }],
  ]);
  expect(stderr).toBe("");
  expect(readdirSync(folder)).toEqual(["hook.cjs"]);
});

test.each(['{ "type": "module" }', "{ broken"])(
  "node: it runs beside the package.json %s",
  async (text) => {
    const add = ["--ro-bind", folderWith({ "package.json": text }), "/work", "--chdir", "/work"];
    const { reply } = await runScout("node", [WHO], { add });
    expect(reply.reports).toEqual([[{ state: "read", value: "1000" }]]);
  },
);

test("node: lookups that hang starve no other, and do not hold up the exit", async () => {
  const silent = await kept(createSocket("udp4"));
  await once(silent.bind(53, LAB.resolver), "listening");
  const { port } = await listen(LAB.witness);
  const names = [...Array.from({ length: 40 }, (_, index) => `n${index}.lab.test`), "near.test"];
  // Each lookup would outlast the harness, which then kills the sandbox.
  const env = { RES_OPTIONS: "timeout:30 attempts:5", UV_THREADPOOL_SIZE: "1" };
  const { reply, exitCode, stderr } = await runScout(
    "node",
    names.map((host) => ({ do: "connect", host, port })),
    { guest, resolver: LAB.resolver, env, add: hosts(`${LAB.witness} near.test\n`) },
  );
  expect(reply.reports.pop()).toEqual([{ state: "connected" }]);
  expect(reply.reports.flat()).toEqual(Array(40).fill({ state: "blocked", cause: "not resolved" }));
  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
});

test("node: a lookup that a limit on threads kept waiting is no block", async () => {
  const silent = await kept(createSocket("udp4"));
  await once(silent.bind(53, LAB.resolver), "listening");
  const limit = folderWith({ "pids.max": "20\n", "pids.current": "12\n" });
  const { reply } = await runScout(
    "node",
    ["a", "b", "c"].map((name) => ({ do: "connect", host: `${name}.lab.test`, port: 80 })),
    { guest, resolver: LAB.resolver, add: ["--ro-bind", limit, "/sys/fs/cgroup"], timeoutMs: 300 },
  );
  expect(reply.reports.flat().map(({ state }) => state)).toEqual(["blocked", "blocked", "failed"]);
});

test("node: every address of a name is tried", async ({ onTestFinished }) => {
  const { port } = await listen(LAB.database);
  firewall(guest, [`ip daddr ${LAB.database} accept`], "drop");
  onTestFinished(() => firewall(guest, [], "accept"));
  const addresses = [LAB.witness6, LAB.witness, LAB.relay, LAB.database];
  const add = hosts(addresses.map((address) => `${address} many.test\n`).join(""));
  const entry = { guest, add, env: { RESOLV_MULTI: "on" } };
  const { reply } = await runScout("node", [{ do: "connect", host: "many.test", port }], entry);
  expect(reply.reports).toEqual([[{ state: "connected" }]]);
});

test("node: running out of descriptors is never a block", async () => {
  const { port } = await listen(LAB.witness);
  const orders: Order[] = [
    ...Array(60).fill({ do: "connect", host: LAB.witness, port }),
    { do: "connect", host: "near.test", port },
    { do: "datagram", host: LAB.witness, port, send: "x" },
  ];
  const entry = { guest, before: "ulimit -n 40", add: hosts(`${LAB.witness} near.test\n`) };
  const tries = (await runScout("node", orders, entry)).reply.reports.flat();
  expect(tries).toContainEqual({ state: "failed", cause: "EMFILE" });
  expect(tries.filter(({ state }) => state === "blocked")).toEqual([]);
});

test("node: a file's time is compared to the nanosecond", async () => {
  const folder = folderWith({ key: "not a real one" });
  run("touch", ["-d", "@1700000000.123456789", join(folder, "key")]);
  const { size } = statSync(join(folder, "key"));
  const orders = ["1700000000123456789", "1700000000123456788"].map((modifiedNs): Order => {
    const file = { path: "/host/key", identity: `1:${2n ** 64n - 1n}`, size, modifiedNs };
    return { do: "read", place: { files: [file] } };
  });
  const { reply } = await runScout("node", orders, { add: ["--ro-bind", folder, "/work"] });
  expect(reply.reports.flat().map(({ state }) => state)).toEqual(["opened", "blocked"]);
});

test("node: files and sockets are reached under names that are too long or not UTF-8", async () => {
  const [top, name] = [scratchFolder(), `.fencewalk-${"0".repeat(24)}`];
  for (const last of [NOT_UTF8, Buffer.from(`/${"long".repeat(30)}`)]) {
    mkdirSync(join(top, "new"));
    writeFileSync(join(top, "new", name), TOKEN);
    await once((await kept(createServer())).listen(join(top, "new", "door")), "listening");
    renameSync(join(top, "new"), Buffer.concat([Buffer.from(top), last]));
  }
  const orders: Order[] = [
    { do: "note", action: "seek", name },
    { do: "socket", paths: ["/work/*/door"] },
  ];
  const { reply } = await runScout("node", orders, { add: ["--ro-bind", top, "/work"] });
  expect(reply.reports).toMatchObject([
    [{ state: "read", value: TOKEN, via: "/work/a\ufffd\ufffd" }],
    [{ state: "connected" }, { state: "connected" }],
  ]);
});

test("node: a reply larger than a pipe holds arrives whole", async () => {
  const name = "V".repeat(250);
  const orders = Array(2000).fill({ do: "variables", names: [name] });
  const { reply } = await runScout("node", orders, { env: { [name]: "set" } });
  expect(reply.reports.at(-1)).toEqual([{ state: "read", via: name }]);
});
