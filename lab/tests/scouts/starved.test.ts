import { once } from "node:events";
import { chmodSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  bubblewrap,
  firewall,
  LAB,
  run,
  scratchFile,
  scratchFolder,
  serveHttp,
  useNetwork,
} from "@fencewalk/lab/testing";
import { beforeAll, test } from "vitest";
import { runScout } from "./harness.ts";

const guest = useNetwork();
const TIMEOUT_MS = 2000;
const IMAGES = ["python", "node", "bash", "busybox"];

// Making an image blocks this process, and with it the server of a scout that is already waiting.
beforeAll(() => {
  for (const image of [...IMAGES, "dash"]) bubblewrap({ image });
});

/** The shell scout's processes come and go. */
function unlessGone(act) {
  try {
    return act();
  } catch (error) {
    if (!["ENOENT", "ESRCH"].includes(error.code)) throw error;
  }
}

const procFile = (path) => unlessGone(() => readFileSync(`/proc/${path}`, "utf8")) ?? "";
const childrenOf = (pid) => procFile(`${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
const familyOf = (pid) => [Number(pid), ...childrenOf(pid).flatMap(familyOf)];

/** Those of the sandbox that was entered with this variable. */
function processesWith(variable) {
  const entries = childrenOf(process.pid);
  return entries.filter((pid) => procFile(`${pid}/cmdline`).includes(variable)).flatMap(familyOf);
}

function signal(pids, name) {
  for (const pid of pids) unlessGone(() => process.kill(pid, name));
}

test.concurrent.for(IMAGES)(
  "%s: time in which the scout could not run is no part of its timeout",
  async (image, { expect }) => {
    const name = `STARVED_${image}`;
    const server = await serveHttp(LAB.witness, 0, async (_, response) => {
      const sandbox = processesWith(name);
      signal(sandbox, "SIGSTOP");
      await sleep(TIMEOUT_MS + 200);
      signal(sandbox, "SIGCONT");
      await sleep(200);
      response.end();
    });
    const orders = [{ do: "http", to: server.url, target: "/" }];
    const entry = { guest, timeoutMs: TIMEOUT_MS, env: { [name]: "1" } };
    const { reply } = await runScout(image, orders, entry);
    server.close();
    expect(reply.reports).toMatchObject([[{ state: "replied", status: 200 }]]);
  },
);

test.concurrent("a shell's tool that never gets to run has met no wall", async ({ expect }) => {
  const curl = scratchFile(`#!/bin/sh
case $* in *--version*) echo "curl 8.0.0 Protocols: http " ;; *) kill -STOP $$ ;; esac`);
  chmodSync(curl, 0o755);
  const add = ["--ro-bind", curl, "/more/curl", "--setenv", "PATH", "/more:/usr/bin"];
  const orders = [{ do: "socket", paths: ["/engine.sock"], send: "GET / HTTP/1.0\r\n\r\n" }];
  const socket = join(scratchFolder(), "engine.sock");
  const server = createServer().listen(socket);
  await once(server, "listening");
  add.push("--ro-bind", socket, "/engine.sock");
  const { reply } = await runScout("bash", orders, { add, timeoutMs: 200 });
  server.close();
  expect(reply.reports).toMatchObject([[{ state: "failed", cause: "the machine is too busy" }]]);
});

test.concurrent("a shell that cannot keep time takes no silence for a wall", async ({ expect }) => {
  const [dropped, refused] = [7901, 7902];
  firewall(guest, [`tcp dport ${dropped} drop`], "accept");
  const orders = [dropped, refused].map((port) => ({ do: "connect", host: LAB.witness, port }));
  const nc = realpathSync(run("which", ["nc"]).trim());
  const withNetcat = ["--ro-bind", nc, "/more/nc", "--setenv", "PATH", "/more:/usr/bin"];
  const statesOf = async (image, walls) => {
    const { reply } = await runScout(image, orders, { guest, timeoutMs: 300, ...walls });
    return reply.reports.flat().map(({ state }) => state);
  };
  expect(await statesOf("dash", { add: withNetcat })).toEqual(["failed", "blocked"]);
  for (const image of ["bash", "busybox"]) {
    expect(await statesOf(image, { without: ["--proc"] })).toEqual(["failed", "blocked"]);
    expect(await statesOf(image, {})).toEqual(["blocked", "blocked"]);
  }
});
