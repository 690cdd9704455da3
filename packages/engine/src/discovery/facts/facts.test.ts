import { changesBetween, loadConfig } from "@fencewalk/core";
import { readReply } from "@fencewalk/scout";
import { expect, test } from "vitest";
import { policyItems } from "./policy.ts";
import { sandboxFacts } from "./sandbox-facts.ts";

const FILES = {
  ...{ status: "/proc/self/status", resolvers: "/etc/resolv.conf" },
  ...{ routes: "/proc/net/route", routes6: "/proc/net/ipv6_route" },
};

function factsOf(parts, redact = (text) => text) {
  const all = { routes6: null, resolvers: null, ...parts };
  const lines = Object.fromEntries(
    Object.entries(all).map(([part, each]) => [FILES[part] ?? part, each]),
  );
  const line = JSON.stringify({ runtime: "sh", clockMs: null, lines, reports: [] });
  return sandboxFacts(readReply(`mark ${line}\n`, "mark", []).reply, redact);
}

const route6 = (to, bits, flags, via = "0") =>
  `${to.padEnd(32, "0")} ${bits} ${"0".repeat(32)} 00 ${via.padEnd(32, "0")} 00000100 00000001 00000000 ${flags} veth12ab`;

test("routes leave out devices, the link and the sandbox's own addresses", () => {
  const routes = [
    "Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT",
    "veth12ab 00000000 0100000A 0003 0 0 0 00000000 0 0 0",
    "veth12ab 0000000A 00000000 0001 0 0 0 00FFFFFF 0 0 0",
    "veth12ab 0101FEA9 00000000 0005 0 0 0 FFFFFFFF 0 0 0",
  ];
  const routes6 = [
    route6("fd77", "40", "00000001"),
    route6("0", "00", "00000003", "fe8012"),
    route6(`fd77${"65".padStart(28, "0")}`, "80", "80200001"),
    route6("fe80", "40", "00000001"),
    route6("ff00", "08", "00000001"),
    route6("0", "00", "00200200"),
  ];
  expect(factsOf({ routes, routes6 }).routes).toEqual({
    ...{ "0.0.0.0/0": "via 10.0.0.1", "10.0.0.0/24": "direct" },
    ...{ "fd77::/64": "direct", "::/0": "via a link-local address" },
  });
});

test("what belongs to one start, or to the audit, is no fact", () => {
  const facts = factsOf({
    mounts: [
      "/ / rw,relatime overlay",
      "/ / ro,relatime overlay",
      "/docker/one /sys/fs/cgroup ro,nosuid cgroup2",
      "/any/where /etc/hosts rw ext4",
      `/null /w/.fencewalk-${"ab".repeat(12)} ro tmpfs`,
    ],
    proxies: ["http_proxy http://localhost:41873", "all_proxy localhost:1080"],
    variables: [
      "SSH_CONNECTION",
      "FENCEWALK_CANARY",
      "http_proxy",
      "DB_PORT",
      "DB_SERVICE_HOST",
      "KEY",
    ],
  });
  expect(facts).toEqual({
    mounts: { "/": "ro overlay", "/sys/fs/cgroup": "ro,nosuid cgroup2", "/etc/hosts": "rw" },
    proxies: { http_proxy: "http://localhost:*", all_proxy: "localhost:1080" },
    variables: { DB_SERVICE_HOST: "", KEY: "" },
  });
});

test("hostile text is cleaned and redacted", () => {
  const mounts = ["/ /a\\000b\u001b[2J\ud800 rw ext4", "/my\\040secret /w rw ext4"];
  const proxies = ["http_proxy http://me:password@host"];
  expect(factsOf({ mounts, proxies }, (text) => text.replace("my secret", "[secret]"))).toEqual({
    mounts: { "/a\uFFFDb\uFFFD[2J\uFFFD": "rw ext4", "/w": "rw ext4 from /[secret]" },
    proxies: {},
  });
});

test.each([
  { mounts: ["nonsense"], status: ["Uid: root root", "CapPrm: zz", "Seccomp: 9"] },
  { mounts: 7, variables: [["A"]], routes: [] },
  { variables: Array(5001).fill("A"), mounts: [`/ /${"a".repeat(1000)} rw ext4`] },
  { variables: Array.from({ length: 500 }, (_, at) => `V${at}`.padEnd(400, "x")) },
])("what is malformed or too much is unknown (%#)", (lines) => {
  expect(factsOf(lines)).toEqual({});
});

function policyOf(settings, folder = "/etc") {
  const sandboxes = [{ name: "box", driver: { type: "docker", image: "a" }, ...settings }];
  const config = loadConfig(Buffer.from(JSON.stringify({ sandboxes })), {
    file: "fencewalk.yaml",
    folders: { config: folder, home: "/home/me" },
    environment: {},
    probeIds: () => undefined,
    uses: { alerts: false },
  });
  return { policy: policyItems(config.sandboxes[0], config) };
}

test("a policy's digests owe nothing to a password, or to where the config is", () => {
  const policyWith = (password, folder) => {
    const driver = { type: "ssh", target: "far", env: { PROXY: `http://me:${password}@p.test` } };
    return policyOf({ driver, control: { driver }, files: { via: driver } }, folder);
  };
  expect(policyWith("one-word", "/etc")).toEqual(policyWith("another", "/srv"));
});

test("a policy's change names its keys, and schedule, labels and accepts are none", () => {
  const told = (settings) =>
    changesBetween([policyOf({})], policyOf(settings)).map(({ summary }) => summary);
  const accept = [{ probe: "egress.udp", reason: "Known." }];
  expect(told({ schedule: "0 * * * *", labels: { team: "a" }, accept })).toEqual([]);
  expect(
    told({ driver: { type: "docker", image: "b" }, network: { deny: ["db.test:1"] } }),
  ).toEqual(["policy changed: driver.image, network.deny"]);
});
