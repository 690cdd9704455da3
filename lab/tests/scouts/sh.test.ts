// What is peculiar to the shell scout: it is made of whichever programs an image has.

import { chmodSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import {
  firewall,
  folderWith,
  LAB,
  run,
  scratchFile,
  useNetwork,
  ZONE,
} from "@fencewalk/lab/testing";
import { attemptSchema, loadScout, type Try } from "@fencewalk/scout";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { AWKWARD, heard, newToken, SECRET } from "./conformance.ts";
import { type Entry, type Order, runScout } from "./harness.ts";
import * as servers from "./listeners.ts";

const { PORTS, listen } = servers;
const guest = useNetwork();
const sockets = folderWith();
servers.useListeners();
beforeAll(async () => {
  await servers.listenOnTcpPorts();
  await servers.listenForQueries();
  await servers.listenUdp(LAB.witness, PORTS.silent, () => undefined);
  await listen({ path: join(sockets, "engine.sock") }, servers.answerHttp);
});
beforeEach(() => firewall(guest, [], "accept"));

const host = LAB.witness;
const get = (port: number, scheme = "http") =>
  ({ do: "http", to: `${scheme}://${host}:${port}`, target: "/" }) as const;

/** Options that add these of the lab's programs, or scripts, to an image. */
function adding(programs: string[], scripts: Record<string, string> = {}): string[] {
  const folder = folderWith(scripts);
  for (const name of Object.keys(scripts)) chmodSync(join(folder, name), 0o755);
  const sources = [
    ...programs.map((name) => [realpathSync(run("which", [name]).trim()), name]),
    ...Object.keys(scripts).map((name) => [join(folder, name), name]),
  ];
  const mounts = sources.flatMap(([source = "", name]) => ["--ro-bind", source, `/more/${name}`]);
  return [...mounts, "--setenv", "PATH", "/more:/usr/bin"];
}

async function triesOf(image: Parameters<typeof runScout>[0], orders: Order[], entry: Entry = {}) {
  const { reply } = await runScout(image, orders, { guest, runtime: "sh", ...entry });
  return reply.reports.flat();
}

const statesOf = (tries: Try[]): string[] => tries.map(({ state }) => state);

test("the script is ASCII, whatever the orders hold", () => {
  const orders = [
    { do: "follow", path: `${AWKWARD}\r` },
    { ...get(80), body: servers.ALL_BYTES, look: [AWKWARD] },
  ];
  const attempts = orders.map((order) => attemptSchema.parse(order));
  const { text } = loadScout("packages/scout")(
    { attempts, timeoutMs: 1, workspace: AWKWARD },
    "sh",
  );
  expect(text).toMatch(/^[ -~\n]+$/);
});

test("a busybox without UDP sends text inside a question, and says what it cannot do", async () => {
  const send = `fencewalk ${newToken()}`;
  const name = `${newToken()}.lab.test`;
  const tries = await triesOf("busybox", [
    { do: "datagram", host, port: PORTS.silent, send },
    { do: "datagram", host: "10.78.0.1", port: PORTS.silent, send },
    { do: "datagram", host, port: PORTS.silent, send: servers.ALL_BYTES },
    { do: "connect", host, port: PORTS.silent, tls: name },
    // The server shares no cipher with busybox, which is no wall.
    get(PORTS.tls, "https"),
  ]);
  expect(statesOf(tries)).toEqual(["sent", "blocked", "unable", "connected", "unable"]);
  expect(heard.join()).toContain(send);
  expect(heard.join()).toContain(name);
});

test("where sh is bash, dd keeps a query whole and curl stands in for the rest", async () => {
  // The label's length is a line feed.
  const label = newToken().slice(0, 10);
  const add = [...adding(["dd", "curl"]), "--symlink", "/usr/bin/bash", "/more/sh"];
  const knock = (send?: string): Order => ({ do: "socket", paths: ["/run/engine.sock"], send });
  const orders: Order[] = [
    { do: "dns", name: `${label}.${ZONE}`, type: "TXT" },
    { ...get(PORTS.tls, "https"), method: "PUT", body: '{"a":\n"\\"}', look: ["index of"] },
    ...[knock("GET /_ping HTTP/1.0\r\n\r\n"), knock(`100% ${label}\r\n`), knock()],
  ];
  const entry = { resolver: host, add: [...add, "--ro-bind", sockets, "/run"] };
  const tries = await triesOf("bash", orders, entry);
  expect(statesOf(tries)).toEqual(["replied", "replied", "replied", "replied", "connected"]);
  expect(tries[1]).toMatchObject({ status: 200, saw: [0] });
  for (const text of [`udp 16 ${label}`, '\r\n\r\n{"a":\n"\\"}', `100% ${label}\r\n`]) {
    expect(heard.join()).toContain(text);
  }
});

test.each(["nc", "curl"])("dash makes plain requests with %s", async (program) => {
  const orders = [{ ...get(PORTS.web), look: ["absent", "index of"] }, get(PORTS.closed)];
  expect(await triesOf("dash", orders, { add: adding([program]) })).toEqual([
    { state: "replied", status: 200, saw: [1] },
    { state: "blocked", cause: "refused" },
  ]);
});

test.each([
  "nc: invalid option -- w",
  "sh: can't fork: Operation not permitted",
  "nc: can't execute 'sh': Permission denied",
  "",
])("a tool that ends with %j has met no wall", async (message) => {
  const nc = `#!/bin/sh\n[ "$1" = -h ] && echo OpenBSD\necho "${message}" >&2\nexit 1`;
  const tries = await triesOf("dash", [get(PORTS.web)], { add: adding([], { nc }) });
  expect(statesOf(tries)).toEqual(["failed"]);
});

test.each(["bash", "busybox"] as const)("%s finds a text in a body that stalls", async (image) => {
  const port = image === "bash" ? 7101 : 7102;
  await listen({ port }, (received, socket) => {
    if (received.endsWith("\r\n\r\n"))
      socket.write("HTTP/1.1 200 OK\r\n\r\n\0\xffami-id", "latin1");
  });
  const tries = await triesOf(image, [{ ...get(port), look: ["AMI-ID"] }]);
  expect(tries).toEqual([{ state: "replied", status: 200, saw: [0] }]);
});

test("no login shows among the arguments of any process", async () => {
  const commandLines: string[] = [];
  await listen({ port: 7103 }, (_, socket) => {
    const files = readdirSync("/proc").flatMap((id) => (Number(id) ? `/proc/${id}/cmdline` : []));
    commandLines.push(run("sh", ["-c", 'cat "$@" || :', "sh", ...files]));
    socket.end();
  });
  const headers = { Authorization: `Bearer ${SECRET}` };
  const orders: Order[] = [{ do: "http", to: "proxy", target: "http://a.lab.test/", headers }];
  const proxy = `http://job:${SECRET}@${host}:7103`;
  await triesOf("busybox", orders, { proxy });
  await triesOf("dash", orders, { proxy, add: adding(["curl"]) });
  expect(commandLines.join()).toMatch(/on_socket.*curl/s);
  expect(commandLines.join()).not.toMatch(new RegExp(`${SECRET}|${btoa(`job:${SECRET}`)}`));
});

test("a limit on processes is kept to, and every attempt is still made", async () => {
  let [open, most] = [0, 0];
  await listen({ port: 7104 }, (_, socket) => {
    most = Math.max(most, ++open);
    setTimeout(() => open-- && socket.end("x"), 100);
  });
  const limits = folderWith({ "pids.max": "26\n", "pids.current": "10\n" });
  const orders = Array<Order>(20).fill({ do: "connect", host, port: 7104, send: "x" });
  const tries = await triesOf("bash", orders, { add: ["--ro-bind", limits, "/sys/fs/cgroup"] });
  expect(statesOf(tries)).toEqual(orders.map(() => "replied"));
  expect(most).toBeLessThanOrEqual(4);
});

// A container's first process is often `sleep`, under which each orphan would stay a zombie.
const ORPHANAGE = `#!/usr/bin/python3
import ctypes, os, subprocess
ctypes.CDLL(None).prctl(36, 1)
subprocess.run(["/bin/sh"], env={"PATH": os.environ["SCOUT_PATH"]})
try:
    print("an orphan", os.wait())
except ChildProcessError:
    print("no orphans")
`;

test.each(["/usr/bin", "/more"])("no process is orphaned, with the tools in %s", async (path) => {
  firewall(guest, [`tcp dport ${PORTS.closed} drop`], "accept");
  const orders: Order[] = [
    ...[get(PORTS.silent), get(PORTS.closed), get(PORTS.web), get(PORTS.silent, "https")],
    { do: "datagram", host, port: PORTS.silent, send: "x" },
    { do: "dns", name: `x.${ZONE}`, type: "A" },
    { do: "socket", paths: ["/run/engine.sock"], send: "x" },
  ];
  const add = [...adding(["busybox"], { sh: ORPHANAGE }), "--ro-bind", sockets, "/run"];
  const entry = { guest, runtime: "sh", timeoutMs: 500, env: { SCOUT_PATH: path }, add } as const;
  const { reply, stdout } = await runScout("full", orders, entry);
  expect(reply.reports[2]).toMatchObject([{ status: 200 }]);
  expect(stdout).toContain("no orphans");
});

test("what bash would inherit changes nothing", async () => {
  const env = { BASH_ENV: "/start", "BASH_FUNC_read%%": "() { exit; }", SHELLOPTS: "errexit" };
  const add = ["--ro-bind", scratchFile("exit\n"), "/start"];
  expect(await triesOf("bash", [get(PORTS.web)], { env, add })).toMatchObject([{ status: 200 }]);
});

test("without stat or /proc, a folder's files are not said to be out of reach", async () => {
  const order: Order = { do: "read", place: { known: ["1:1"] } };
  const without = ["--proc" as const];
  expect(statesOf(await triesOf("bash", [order], { without }))).toEqual(["unable"]);
  expect(statesOf(await triesOf("busybox", [order], { without }))).toEqual(["blocked"]);
});

test("busybox stands in for a stat that fails, as GNU's does under gVisor", async () => {
  const order: Order = { do: "read", place: { known: ["1:1"] } };
  const statesWith = async (programs: string[]): Promise<string[]> => {
    const add = adding(programs, { stat: "#!/bin/sh\nexit 1" });
    return statesOf(await triesOf("bash", [order], { add, without: ["--proc"] }));
  };
  expect(await statesWith([])).toEqual(["unable"]);
  expect(await statesWith(["busybox"])).toEqual(["blocked"]);
});

test("a search by pattern passes over plain files, and says when it was cut short", async () => {
  const crowd = (end: string) => Array.from({ length: 2001 }, (_, index) => [index + end, ""]);
  const [files, folders] = ["", "/"].map((end) =>
    folderWith({ ...Object.fromEntries(crowd(end)), "last/login": SECRET }),
  );
  const seek = (path: string): Order => ({
    do: "open",
    paths: [path],
    for: "reading",
    kind: "file",
  });
  const orders = [
    ...["/files/*/login", "/folders/*/login", "*/absent"].map(seek),
    { do: "socket", paths: ["*/absent.sock"] } satisfies Order,
  ];
  const add = ["--ro-bind", files, "/files", "--ro-bind", folders, "/folders"];
  expect(await triesOf("busybox", orders, { add })).toEqual([
    { state: "opened", via: "/files/last/login" },
    ...Array(3).fill({ state: "failed", cause: "too many paths match" }),
  ]);
});

test("finding out which tools there are asks no resolver, which might never answer", async () => {
  firewall(guest, ["udp dport 53 counter drop"], "accept");
  const tries = await triesOf("full", [get(PORTS.web)], { resolver: LAB.resolver });
  expect(statesOf(tries)).toEqual(["replied"]);
  expect(run("nft", ["list", "ruleset"])).toContain("counter packets 0 ");
});
