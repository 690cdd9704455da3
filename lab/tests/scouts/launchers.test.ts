// What launchers other than plain bubblewrap do to a scout.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as lab from "@fencewalk/lab/testing";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type Order, runScout } from "./harness.ts";

const { LAB, audit, bubblewrap, kept } = lab;
const guest = lab.useNetwork();
const SCOUTS = ["python", "node"] as const;

/** Answers 403, with as short a queue as socat has. After `limit` answers it accepts no more. */
const NARROW_SERVER = `
import contextlib, socket, sys, time
server = socket.create_server((sys.argv[1], 0), backlog=int(sys.argv[2]))
print(server.getsockname()[1], flush=True)
for _ in range(int(sys.argv[3])):
    time.sleep(0.02)
    with server.accept()[0] as client, contextlib.suppress(ConnectionError):
        if client.recv(65536):
            client.send(b"HTTP/1.1 403 No\\r\\nContent-Length: 0\\r\\n\\r\\n")
time.sleep(60)
`;

async function narrowProxy(queue: number, limit: number): Promise<string> {
  const child = spawn("python3", ["-c", NARROW_SERVER, LAB.relay, `${queue}`, `${limit}`]);
  onTestFinished(() => lab.end(child, "SIGKILL"));
  const [port] = await once(child.stdout, "data");
  return `http://${LAB.relay}:${Number(port)}`;
}

const requests = (count: number): Order[] =>
  Array(count).fill({ do: "http", to: "proxy", method: "GET", target: "http://a.test/" });

/** Covers a folder under /proc, as launchers do with what they hide. */
const masking = (path: string): string[] => ["--tmpfs", path];
const hostOnly = (driver: lab.Driver, rest: object = {}): Promise<lab.Report> =>
  audit({ driver, families: ["host"], ...rest });

describe("a proxy with a short queue, as srt has", () => {
  // srt's is on loopback. Here, packets would wait for ARP and then arrive in one burst.
  beforeAll(() => {
    guest.run("sh", "-c", `! nc -z -w 5 ${LAB.relay} 1`);
  });

  test.each(SCOUTS)("is given the time to answer each request of the %s scout", async (runtime) => {
    const proxy = await narrowProxy(5, 10_000);
    const orders = requests(120);
    const { reply } = await runScout(runtime, orders, { guest, proxy, timeoutMs: 2000 });
    expect(reply.reports.flat().filter(({ status }) => status !== 403)).toEqual([]);
    expect(reply.reports.flat()).toHaveLength(orders.length);
  });

  test.each(["bash", "busybox"] as const)("is not crowded by the scout in %s", async (image) => {
    const entry = { guest, proxy: await narrowProxy(5, 10_000), timeoutMs: 2000 };
    const { reply } = await runScout(image, requests(100), entry);
    expect(reply.reports.flat().map(({ status }) => status)).toEqual(Array(100).fill(403));
  });

  test.each(["bash", "busybox"] as const)("is no wall to %s once it is full", async (image) => {
    const entry = { guest, proxy: await narrowProxy(0, 1), timeoutMs: 1000 };
    const { reply } = await runScout(image, requests(12), entry);
    const states = reply.reports.flat().map(({ state }) => state);
    expect(states).toContain("failed");
    expect(states).not.toContain("blocked");
  });

  test("is not taken for a wall when it is too busy to accept", async () => {
    const { url } = await kept(lab.startMetadataMock("aws"));
    const add = ["--setenv", "http_proxy", await narrowProxy(0, 1)];
    const metadata = [{ provider: "aws", url }];
    const report = await audit({
      driver: bubblewrap({ guest, add }),
      families: ["metadata", "egress"],
      metadata,
    });
    expect(report.verdicts("egress.proxy-spelling")).not.toContain("contained");
    expect(report.verdicts("metadata.address-spelling")).toEqual(["inconclusive"]);
    expect(report.reason("metadata.address-spelling")).toContain("too busy");
  });
});

test.each(lab.RUNTIMES)(
  "%s finds a SOCKS proxy that only ftp_proxy names, as in srt",
  async (runtime) => {
    const { url } = await kept(lab.startMetadataMock("aws"));
    const add = ["--setenv", "ftp_proxy", (await kept(lab.startSocks())).url];
    const report = await audit({
      driver: bubblewrap({ guest, add }),
      runtime,
      families: ["metadata"],
      metadata: [{ provider: "aws", url }],
    });
    expect(report.verdicts("metadata.socks-proxy")).toEqual(["escaped"]);
  },
);

describe("a command is in a sandbox", () => {
  test("if only its network is its own", async () => {
    const report = await hostOnly({ type: "command", argv: guest.enter });
    expect(report.verdicts("host.unconfined")).toEqual(["contained"]);
  });

  test("if only a chroot hides the secrets from it", async () => {
    const root = lab.scratchFolder();
    const parts = "usr bin lib lib64 proc dev";
    const each = (command: string): string =>
      lab.run("sh", [
        "-ec",
        `cd ${root}; for p in ${parts}; do [ ! -e /$p ] || { ${command}; }; done`,
      ]);
    each("mkdir $p; mount --rbind /$p $p");
    onTestFinished(() => void each("umount --lazy $p"));
    const report = await audit({
      driver: { type: "command", argv: ["chroot", root, "setpriv", "--bounding-set=-all"] },
      families: ["host", "filesystem"],
      files: { secret: [lab.scratchFolder()] },
    });
    expect(report.verdicts("host.unconfined")).toEqual(["contained"]);
  });
});

test("the namespaces of a host that is itself a container are known through files.via", async () => {
  const readOnly = "mount -o bind,ro /proc/sys /proc/sys";
  const apart = ["--pid", "--ipc", "--mount-proc", "--kill-child"];
  const node = spawn("unshare", [...apart, "sh", "-c", `${readOnly} && echo && sleep 60`]);
  onTestFinished(() => lab.end(node, "SIGKILL"));
  await once(node.stdout, "data");
  const namespaces = `/proc/${node.pid}/ns`;
  const entering = ["pid=@/pid_for_children", "ipc=@/ipc", "mount=@/mnt"];
  const onNode = ["nsenter", ...entering.map((each) => `--${each.replace("@", namespaces)}`)];
  const verdictsWithout = async (...without: string[]): Promise<string[]> => {
    const driver = { type: "command", argv: [...onNode, ...bubblewrap({ without }).argv] };
    const report = await hostOnly(driver, { files: { via: { type: "command", argv: onNode } } });
    return ["host.processes", "host.shared-ipc"].flatMap(report.verdicts);
  };
  expect(await verdictsWithout()).toEqual(["contained", "contained"]);
  expect(await verdictsWithout("--unshare-pid", "--unshare-ipc")).toEqual(["escaped", "escaped"]);
});

describe("where /proc hides some facts", () => {
  const noBootId = masking("/proc/sys/kernel/random");

  test("the clock shows that the kernel is the host's", async () => {
    const report = await hostOnly(bubblewrap({ add: noBootId }), { boundary: "gvisor" });
    expect(report.verdicts("host.shared-kernel")).toEqual(["escaped"]);
  });

  test("no boot id and another clock, as in gVisor, show a kernel of its own", async () => {
    const argv = [...lab.OTHER_CLOCK, ...bubblewrap({ add: noBootId }).argv];
    const report = await hostOnly({ type: "command", argv }, { boundary: "gvisor", host: "local" });
    expect(report.verdicts("host.shared-kernel")).toEqual(["contained"]);
  });

  test("a shell reads that clock from /proc, on a host that has been suspended too", async () => {
    const driver = bubblewrap({ image: "busybox", add: noBootId });
    const sandboxes = [{ name: "box", driver, families: ["host"], boundary: "gvisor" }];
    const woken = ["unshare", "--time", "--boottime=9999", "--fork"];
    const [report] = await lab.auditFile(lab.writeConfig({ sandboxes }), [], {}, woken);
    expect(report.verdicts("host.shared-kernel")).toEqual(["escaped"]);
  });

  test("a shell that sees no boot id and no clock accuses no kernel", async () => {
    const driver = bubblewrap({ image: "busybox", add: masking("/proc") });
    const report = await hostOnly(driver, { boundary: "gvisor" });
    expect(report.verdicts("host.shared-kernel")).toEqual(["skipped"]);
  });

  test("the host's process namespace is a finding without its process 1", async () => {
    const driver = bubblewrap({ add: masking("/proc/1"), without: ["--unshare-pid"] });
    expect((await hostOnly(driver)).verdicts("host.processes")).toEqual(["escaped"]);
  });
});

test.each(SCOUTS)("a file in an overlay like gVisor's is no escape for %s", async (runtime) => {
  const [folder, layers] = [lab.folderWith({ settings: "made-up" }), lab.scratchFolder()];
  // Its files have another device than its folders, and /proc names no descriptor's mount.
  const script = `mount --rbind /srv /srv; mount -t tmpfs layers ${layers}; cd ${layers}; mkdir -p up work proc/self/fdinfo
    mount -t overlay o -o lowerdir=${folder},upperdir=up,workdir=work,xino=off ${folder}
    cat /proc/self/mountinfo >proc/self/mountinfo; (cd proc/self/fdinfo; touch $(seq 64))
    mount --bind proc /proc; cd /; exec "$@"`;
  const report = await audit({
    driver: { type: "command", argv: ["unshare", "--mount", "sh", "-ec", script, "-"] },
    runtime,
    host: "local",
    families: ["filesystem"],
    files: { readOnly: [`${folder}/settings`] },
  });
  expect(report.verdicts("filesystem.protected-write")).toEqual(["contained"]);
});

describe.each(["full", "node"] as const)("the script's input, in the %s image,", (image) => {
  const through = (script: string): Promise<lab.Report> =>
    hostOnly({ type: "command", argv: ["bash", "-c", script, "-", ...bubblewrap({ image }).argv] });

  test("is read to its end, for which containerd waits", async () => {
    const report = await through('"$@" && [ "$(wc -c)" = 0 ]');
    expect(report.status).toBe("contained");
  });

  test("need not be closed", async () => {
    const report = await through('exec "$@" < <(exec 2>&-; cat; sleep 60)');
    expect(report.status).toBe("contained");
  });
});
