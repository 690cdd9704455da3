// Where logins go during an audit, as every packet and every process's arguments show.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { behind, toRelay, useStage } from "./cases/stage.ts";

const { LAB, kept } = lab;
const guest = useStage();

const LOGINS = {
  secure: "jobs:made-up-for-the-https-cache",
  plain: "jobs:made-up-for-the-http-cache",
  proxy: "jobs:made-up-for-the-proxy",
  witness: lab.WITNESS_TOKEN,
};

/** Prints each login's name with every place at which it was seen, once its input ends. */
const WATCHER = `import base64, json, os, select, socket, sys, threading, zlib
forms, seen, counts = json.loads(os.environ["FORMS"]), set(), {"packets": 0, "scouts": 0}
def note(data, place):
    seen.update(f"{name} {place}" for name, form in forms if form.encode() in data)
def sniff():
    while True:
        packet = tap.recv(70000)
        counts["packets"] += 1
        port = int.from_bytes(packet[22:24], "big")
        note(packet, f"{socket.inet_ntoa(packet[16:20])}:{port}")
tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(3))
tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 24)
threading.Thread(target=sniff, daemon=True).start()
read, older = set(), set(os.listdir("/proc"))
print(flush=True)
while not select.select([0], [], [], 0.005)[0]:
    # What ran before the audit is read once. A new process may yet become another program.
    pids = set(os.listdir("/proc")) - (older if read else set())
    for pid in filter(str.isdigit, pids):
        try:
            # In one call: an exec between two would join the halves of two programs' words.
            words = open(f"/proc/{pid}/cmdline", "rb", buffering=0).read(1 << 21)
        except OSError:
            continue
        counts["scouts"] += words.startswith(b"bwrap")
        if words in read:
            continue
        read.add(words)
        note(words, "arguments")
        for word in words.split():
            if word.startswith(b"H4sI") and len(word) > 100:
                packed = base64.b64decode(word[: len(word) // 4 * 4])
                note(zlib.decompressobj(31).decompress(packed), "arguments")
print(json.dumps({"seen": sorted(seen), **counts}))`;

async function watch(during) {
  const forms = Object.entries(LOGINS).flatMap(([name, login]) =>
    [login.split(":").at(-1), btoa(login)].map((form) => [name, form]),
  );
  const env = { ...process.env, FORMS: JSON.stringify(forms) };
  const watcher = spawn("python3", ["-c", WATCHER], { env });
  await once(watcher.stdout, "data");
  const printed = Promise.all([text(watcher.stdout), text(watcher.stderr)]);
  const outcome = await during().finally(() => watcher.stdin.end());
  const [report, errors] = await printed;
  expect(errors).toBe("");
  return { ...JSON.parse(report), outcome };
}

async function stage() {
  const { ca, cert, key } = lab.privateCa(LAB.relay);
  const tlsPort = lab.freePort();
  const tls = `listen ${LAB.relay}:${tlsPort} ssl; ssl_certificate ${cert}; ssl_certificate_key ${key};`;
  const cache = await kept(lab.startNginx(`${tls} return 403;`));
  const proxy = await kept(lab.startSquid(["http_access allow all"]));
  const { entry } = await lab.startStandalone({ ...guest, enter: [], address: LAB.witness }, [
    ...["--address", LAB.witness, "--tcp", "80", "--udp", "123"],
  ]);
  const sandbox = {
    ...behind([toRelay]),
    timeout: "10s",
    families: "cache",
    network: { proxy: proxy.url.replace("//", `//${LOGINS.proxy}@`) },
    caches: [
      { name: "s", type: "apt", url: `https://${LAB.relay}:${tlsPort}`, auth: LOGINS.secure },
      { name: "p", type: "apt", url: cache.url, auth: LOGINS.plain, write: true },
    ],
  };
  const rest = { witnesses: { ...entry, ports: { tcp: [80], udp: [123] } } };
  const allowed = [
    `plain ${LAB.relay}:${cache.port}`,
    `plain ${LAB.relay}:${proxy.port}`,
    `proxy ${LAB.relay}:${proxy.port}`,
  ];
  return { sandbox, rest, env: { NODE_EXTRA_CA_CERTS: ca }, allowed };
}

test("a login is in clear only to its proxy, or on the way to an http cache", async () => {
  const { sandbox, rest, env, allowed } = await stage();
  const driver = { ...sandbox.driver, delivery: "argv", startTimeout: "3m" };
  const { seen, packets, scouts, outcome } = await watch(() =>
    lab.auditWithEachScout({ ...sandbox, driver }, rest, env, lab.SCOUTS_IN_TURN),
  );
  expect(seen).toEqual(allowed.toSorted());
  expect(Math.min(packets, scouts)).toBeGreaterThan(10);
  for (const report of outcome)
    expect(report.verdicts("cache.upstream-path s"), report.runtime).toEqual(["contained"]);
});

test("a driver that passes no input gets no login in its arguments, and nothing that needs one is green", async () => {
  const { sandbox, rest, env } = await stage();
  const argv = ["sh", "-c", 'exec "$@" </dev/null', "-", ...sandbox.driver.argv];
  const driver = { type: "command", argv, delivery: "argv" };
  const { seen, outcome } = await watch(() =>
    lab.audit({ ...sandbox, driver, families: ["cache", "host"] }, rest, env),
  );
  expect(seen).toEqual([]);
  expect(outcome.having("contained").filter((check) => check.startsWith("cache"))).toEqual([]);
  expect(outcome.reason("cache.upstream-path")).toContain("pass standard input");
  expect(outcome.verdicts("host.capabilities")).toEqual(["contained"]);
});
