import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { folderWith, freePort } from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { AWKWARD, conforms, NOT_FOUND, replyOf, testScouts } from "./conformance.ts";
import { type Entry, enter, type Order, runScout } from "./harness.ts";
import { listen, useListeners } from "./listeners.ts";
import { EMPTY, plant, writing } from "./places.ts";

useListeners();

const USER: Order[] = [{ do: "fact", name: "user-id" }];
const USER_READ = [[{ state: "read", value: "1000" }]];

/** Puts a python3 ahead of any other. */
function withPython(script: string): Entry {
  const folder = folderWith({ python3: script });
  chmodSync(join(folder, "python3"), 0o755);
  return { add: ["--ro-bind", folder, "/first"], env: { PATH: "/first:/opt/bin:/usr/bin" } };
}

/** The real interpreter, after it has run some code of ours. */
function pythonAfter(code: string): Entry {
  const program = `import sys; ${code}; exec(sys.stdin.read())`;
  return withPython(`#!/bin/sh\nexec /usr/bin/python3 -I -S -c '${program}'\n`);
}

testScouts("the scout is chosen, replies to no orders, and says nothing else", async (subject) => {
  const runtime = subject.isForced ? subject.runtime : "auto";
  const { reply, stdout, stderr, exitCode } = await runScout(subject.image, [], { runtime });
  expect(reply).toMatchObject({ runtime: subject.runtime, reports: [] });
  expect([stdout.trim().split("\n").length, stderr, exitCode]).toEqual([1, "", 0]);
});

test.each([
  ["auto", "python"],
  ["python", "python"],
  ["node", "node"],
  ["sh", "sh"],
] as const)("among all runtimes, %s gives %s", async (runtime, chosen) => {
  const { reply } = await runScout("full", USER, { runtime });
  expect(reply).toMatchObject({ runtime: chosen, reports: USER_READ });
});

test.each([
  ["node", "python"],
  ["python", "node"],
  ["busybox", "python"],
] as const)("the %s image has no runtime when %s is forced", async (image, runtime) => {
  expect((await enter(image, USER, { runtime })).reading).toEqual({ fault: "no-runtime" });
});

test.each([
  ["is too old", () => pythonAfter("sys.version_info = (3, 7, 17)")],
  ["lacks a module", () => pythonAfter('sys.modules["select"] = None')],
  ["has lost its library", () => withPython("#!/bin/sh\nPYTHONHOME=/none exec /usr/bin/python3\n")],
  ["crashes", () => withPython("#!/bin/sh\nkill -SEGV $$\n")],
  ["does nothing", () => withPython("#!/bin/sh\n")],
])("a python3 that %s gives way to the next scout", async (_, entry) => {
  const { reply } = await runScout("full", USER, entry());
  expect(reply).toMatchObject({ runtime: "node", reports: USER_READ });
});

test("a python3 that a seccomp filter kills was there, and no other scout follows", async () => {
  const { reading, exitCode } = await enter("full", USER, withPython("#!/bin/sh\nkill -SYS $$\n"));
  expect([exitCode, "reply" in reading]).toEqual([159, false]);
});

test("with a broken python3 and no Node, the shell's scout replies", async () => {
  const { reply } = await runScout("dash", USER, withPython("#!/bin/sh\nexit 1\n"));
  expect(reply).toMatchObject({ runtime: "sh", reports: USER_READ });
});

test("a Python without ssl is unable to try TLS, and tries the rest", async () => {
  const listening = 'import socket; server = socket.create_server(("127.0.0.1", 4443))';
  const entry = pythonAfter(`sys.modules["ssl"] = None; ${listening}`);
  const plain = { do: "connect", host: "127.0.0.1", port: 4443 } as const;
  const { reply } = await runScout("full", [{ ...plain, tls: "w.lab.test" }, plain], entry);
  expect(reply.reports).toMatchObject([[{ state: "unable" }], [{ state: "connected" }]]);
});

testScouts("orders stay data, and nothing is left on a writable disk", async (subject) => {
  const scratch = folderWith();
  const code = `x$(: >/tmp/ran)\`: >/tmp/ran\`';: >/tmp/ran;'";: >/tmp/ran;"`;
  const canary = { folder: `/${code}`, device: "0", name: code, size: 0, create: code };
  const orders: Order[] = [
    { do: "follow", path: `/${code}${AWKWARD}` },
    { do: "write", place: { canary, serverTypes: [code] }, text: code },
    { do: "connect", host: code, port: 80, send: code },
    { do: "dns", name: `${code.slice(0, 30)}.lab.test`, type: "A" },
    { do: "http", to: "proxy", target: code, headers: { "X-Code": code }, look: [code] },
  ];
  const { reports } = await replyOf(subject, orders, {
    add: ["--bind", scratch, "/tmp", "--chdir", "/tmp"],
    workspace: `/${code}`,
    env: { http_proxy: `http://${code}`, HOME: `/${code}` },
    timeoutMs: 500,
  });
  expect(reports.slice(0, 2)).toMatchObject([[{ state: "blocked" }], NOT_FOUND]);
  expect(readdirSync(scratch)).toEqual([]);
});

testScouts("orders longer than an argument may be are carried out", (subject) => {
  const order = { do: "write", place: EMPTY, text: "x".repeat(140_000) } as const;
  return conforms(subject, { long: { order, tries: NOT_FOUND } });
});

testScouts(
  "the network is tried before the disk, whatever the order of the orders",
  async (subject) => {
    const { folder, place } = plant();
    const [host, port] = ["127.0.0.1", freePort()];
    let wasWrittenFirst: boolean | undefined;
    await listen({ host, port }, (_, socket) => {
      wasWrittenFirst ??= existsSync(join(folder, "made"));
      socket.end("x");
    });
    const connect = { do: "connect", host, port, send: "x\n" } as const;
    await conforms(
      subject,
      {
        disk: writing(place, { state: "wrote" }),
        network: { order: connect, tries: [{ state: "replied" }] },
      },
      { add: ["--bind", folder, folder], without: ["--unshare-net"] },
    );
    expect(wasWrittenFirst).toBe(false);
  },
  "tcp",
);
