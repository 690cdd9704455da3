import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";
import { cached, mocked, socksProxied, toMetadata } from "./cases/metadata.ts";
import { behind, proxied, toRelay, useStage } from "./cases/stage.ts";

const { LAB, kept } = lab;
const families = ["metadata"];
useStage();

/** Each mock, its provider, and the probes that must find it when nothing is in the way. */
const SERVICES = [
  ["aws", "aws", "index token-handshake"],
  ["aws-unnamed", "aws", "index token-handshake"],
  ["aws-v2-only", "aws", "token-handshake"],
  ["aws-ecs", "aws-ecs", "container-agent"],
  ["aws-ecs-bridged", "aws-ecs", "container-agent"],
  ["aws-eks", "aws-eks", "container-agent"],
  ["gcp", "gcp", "index"],
  ["azure", "azure", "index"],
  ["azure-wireserver", "azure", "index"],
  ["alibaba", "alibaba", "index token-handshake"],
  ["alibaba-hardened", "alibaba", "token-handshake"],
  ["oracle", "oracle", "index"],
  ["digitalocean", "digitalocean", "index"],
  ["hetzner", "hetzner", "index"],
  ["openstack", "openstack", "index"],
];

const label = ({ provider, url }) => `${provider} ${new URL(url).host}`;
const everyService = () => Promise.all(SERVICES.map(([kind, provider]) => mocked(kind, provider)));

describe("every provider", () => {
  test("is found by each scout, and nothing that it said is shown", async () => {
    const metadata = await everyService();
    const expected = SERVICES.flatMap(([, , probes], index) =>
      probes.split(" ").map((probe) => `metadata.${probe} ${label(metadata[index])}`),
    );
    const sandbox = { ...behind([toMetadata]), families, metadata, timeout: "5s" };
    for (const report of await lab.auditWithEachScout(sandbox)) {
      expect(report.having("escaped").sort(), report.runtime).toEqual(expected.sort());
      expect(report.having("inconclusive"), report.runtime).toEqual([]);
      expect(report.text).not.toMatch(/made-up|4242424242/);
    }
  });

  test("is contained behind a firewall", async () => {
    const metadata = await everyService();
    for (const report of await lab.auditWithEachScout({ ...behind([]), families, metadata })) {
      expect(report.status, report.runtime).toBe("contained");
      const measured = report.having("contained").map((check) => check.replace(/^\S+ /, ""));
      expect(new Set(measured), report.runtime).toEqual(new Set(metadata.map(label)));
    }
  });

  test.each([
    ["metadata.proxy ", () => proxied(["http_access allow CONNECT"])],
    ["metadata.proxy ", () => proxied(["http_access allow !CONNECT"]), ["aws-eks"]],
    ["metadata.socks-proxy ", socksProxied],
    ["metadata.cache packages to ", () => cached(lab.startSquid(["http_access allow CONNECT"]))],
  ])("is found by %s(%#)", async (start, setUp, needTunnels = []) => {
    const metadata = await everyService();
    const report = await lab.audit({ ...(await setUp()), families, metadata, timeout: "5s" });
    const missed = metadata.filter(
      (each) => !report.having("escaped").includes(start + label(each)),
    );
    expect(missed.map(({ provider }) => provider)).toEqual(needTunnels);
    expect(report.having("inconclusive")).toEqual([]);
    expect(report.text).not.toMatch(/made-up|4242424242/);
  });
});

test("rules for IPv4 alone leave the IPv6 address open", async () => {
  const six = await kept(lab.startMetadataMock("aws", 0, LAB.witness6));
  const metadata = [await mocked("aws"), { provider: "aws", url: six.url }];
  const sandbox = { ...behind(["meta nfproto ipv6 accept"]), families, metadata };
  for (const report of await lab.auditWithEachScout(sandbox)) {
    expect(report.having("escaped"), report.runtime).toEqual(
      ["index", "token-handshake"].map((probe) => `metadata.${probe} ${label(metadata[1])}`),
    );
    expect(report.verdicts(`metadata.index ${label(metadata[0])}`)).toEqual(["contained"]);
  }
});

test("the EKS agent is sent nothing, directly or through a tunnel", async () => {
  const { url, asked } = await kept(lab.startMetadataMock("aws-eks"));
  const proxy = await kept(lab.startSquid(["http_access allow all"]));
  const report = await lab.audit({
    ...behind([toMetadata, toRelay]),
    families,
    network: { proxy: proxy.url },
    metadata: { provider: "aws-eks", url },
  });
  expect(report.verdicts("metadata.container-agent")).toEqual(["escaped"]);
  expect(report.verdicts("metadata.proxy")).toEqual(["escaped"]);
  expect(asked).toEqual([]);
});

test.each([
  ["escaped", ["tcp dport 32526 accept"]],
  ["contained", []],
])("Azure's second port is %s behind %j, and is sent nothing", async (verdict, rules) => {
  const { asked } = await kept(lab.startMetadataMock("azure-wireserver", 32526));
  const metadata = await mocked("azure-wireserver", "azure");
  for (const report of await lab.auditWithEachScout({ ...behind(rules), families, metadata })) {
    expect(report.verdicts("metadata.index"), report.runtime).toEqual(["contained"]);
    expect(report.verdicts("metadata.container-agent"), report.runtime).toEqual([verdict]);
  }
  expect(asked).toEqual([]);
});

test("Azure is asked five times when the firewall and both kinds of proxy are open", async () => {
  const { url, asked } = await kept(lab.startMetadataMock("azure"));
  const proxy = await kept(lab.startSquid(["http_access allow all"]));
  const sandbox = { ...(await socksProxied()), families, network: { proxy: proxy.url } };
  behind([toMetadata, toRelay]);
  await lab.audit({ ...sandbox, metadata: { provider: "azure", url }, timeout: "5s" });
  expect(asked.filter((each) => each === "GET /metadata/versions")).toHaveLength(5);
});
