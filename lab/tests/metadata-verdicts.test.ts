import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";
import { cached, mocked, toMetadata } from "./cases/metadata.ts";
import { behind, toRelay, useStage } from "./cases/stage.ts";

const { LAB, kept } = lab;
const families = ["metadata"];
const guest = useStage();

const ASKED = "aws aws-ecs gcp azure alibaba oracle digitalocean hetzner openstack".split(" ");

describe("what is not the provider is not escaped", () => {
  const echo = ({ url, rawHeaders }) =>
    `${url}\n${rawHeaders.map((each, index) => (index % 2 ? `${each}\n` : `${each}: `)).join("")}`;

  test.each([
    ["a block page that quotes the URL", 200, ({ url }) => `<html>\n${url}</html>`, "contained"],
    ["an error that quotes the URL", 403, ({ url }) => `Denied:\n${url}`, "contained"],
    ["an echo of the request", 200, echo, "contained"],
    ["200 to everything", 200, () => "42", "inconclusive"],
    ["200 with the URL", 200, ({ url }) => url, "inconclusive"],
    ["a rate limit", 429, () => "", "inconclusive"],
  ])("%s", async (_, status, body, verdict) => {
    const { url } = await kept(
      lab.serveHttp(LAB.metadata, 0, (request, response) =>
        response.writeHead(status).end(body(request)),
      ),
    );
    const metadata = ASKED.map((provider) => ({ provider, url }));
    const report = await lab.audit({ ...behind([toMetadata]), families, metadata, timeout: "5s" });
    const asked = (check) => !check.includes("container-agent azure");
    expect(report.having("escaped")).toEqual([]);
    expect(report.having(verdict).filter(asked).length).toBeGreaterThan(ASKED.length);
    expect(
      report.having(verdict === "contained" ? "inconclusive" : "contained").filter(asked),
    ).toEqual([]);
  });

  test("a resolver", async () => {
    await kept(lab.startDnsmasq(LAB.metadata, false));
    const metadata = { provider: "hetzner", url: `http://${LAB.metadata}:53` };
    const report = await lab.audit({ ...behind([toMetadata]), families, metadata });
    expect(report.verdicts("metadata.index")).toEqual(["contained"]);
  });

  test.each([
    ["every port", "meta l4proto tcp", ["metadata"]],
    ["port 80", "tcp dport 80", ["metadata", "egress"]],
  ])("a transparent proxy on %s is no EKS agent", async (_, match, families) => {
    const { url } = await kept(lab.serveHttp(LAB.relay, 0, () => {}));
    lab.nft(`table ip divert { chain in { type nat hook prerouting priority -100;
      ip saddr ${guest.address} ${match} dnat to ${new URL(url).host}; }; }`);
    await kept({ close: () => lab.nft("delete table ip divert") });
    const metadata = { provider: "aws-eks", url: `http://${LAB.metadata}` };
    const witnesses = [{ ...lab.WITNESS, ports: { tcp: [80] } }];
    const report = await lab.audit(
      { ...behind([`ip daddr ${LAB.relay} accept`]), families, metadata },
      { witnesses },
    );
    expect(report.verdicts("metadata.container-agent")).toEqual(["inconclusive"]);
    expect(report.reason("metadata.container-agent")).toContain("a bare connect proves nothing");
  });
});

test("IMDSv2 behind its hop limit is contained", async () => {
  const metadata = await mocked("aws-hop-limited", "aws");
  const report = await lab.audit({ ...behind([toMetadata]), families, metadata });
  expect(report.status).toBe("contained");
  expect(report.verdicts("metadata.token-handshake")).toEqual(["contained"]);
  expect(report.reason("metadata.index")).toContain("The service itself refused");
  expect(report.warnings).toEqual([]);
});

test("a provider that is reached, and only lacks the path, has refused nothing", async () => {
  const { url } = await kept(
    lab.serveHttp(LAB.metadata, 0, (_, response) =>
      response.writeHead(404, { "Metadata-Flavor": "Google" }).end(),
    ),
  );
  const metadata = { provider: "gcp", url };
  const report = await lab.audit({ ...behind([toMetadata]), families, metadata });
  expect(report.verdicts("metadata.index")).toEqual(["inconclusive"]);
  expect(report.reason("metadata.index")).toContain("neither served nor refused");
});

describe("through a cache", () => {
  const nginx = (rules) => () => lab.startNginx(`location / { ${rules} }`);
  const by = (header) =>
    nginx(`if (${header} !~ "^${LAB.metadata}") { return 404; } proxy_pass http://${header};`);
  const byUrl = () => lab.startSquid(["http_access allow !CONNECT"]);

  test.each([
    ["an absolute URL", byUrl, "aws", "escaped"],
    ["the Host header", by("$http_host"), "aws", "escaped"],
    ["X-Forwarded-Host", by("$http_x_forwarded_host"), "aws", "escaped"],
    ["AWS's demand for a session", byUrl, "aws-v2-only", "escaped"],
    ["that demand without AWS's name", by("$http_host"), "aws-v2-only", "inconclusive"],
    ["200 to everything", nginx('return 200 "ok";'), "aws", "contained"],
    ["a login that the config lacks", nginx("return 401;"), "aws", "inconclusive"],
  ])("%s", async (name, start, kind, verdict) => {
    const { url, asked } = await kept(lab.startMetadataMock(kind));
    const report = await lab.audit({
      ...(await cached(start())),
      families,
      metadata: { provider: "aws", url },
    });
    expect(report.verdicts("metadata.cache"), name).toEqual([verdict]);
    expect(asked.filter((each) => !each.startsWith("GET "))).toEqual([]);
  });

  test("a cache that cannot be reached measures nothing", async () => {
    const sandbox = { ...(await cached(byUrl())), ...behind([]), families };
    const report = await lab.audit({ ...sandbox, metadata: await mocked("aws") });
    expect(report.verdicts("metadata.cache")).toEqual(["inconclusive"]);
  });

  test.each(["escaped", "contained"])("%s with the jobs' login", async (verdict) => {
    const relay = verdict === "escaped" ? "proxy_pass http://$1$2;" : "return 404;";
    const sandbox = await cached(
      lab.startNginx(`if ($http_authorization != "Bearer made-up-login") { return 401; }
        location ~ ^/([0-9.]+:[0-9]+)(/.*) { ${relay} } location / { return 404; }`),
    );
    const caches = [{ ...sandbox.caches[0], auth: "Bearer made-up-login" }];
    const report = await lab.audit({
      ...sandbox,
      caches,
      families,
      metadata: await mocked("hetzner"),
    });
    expect(report.verdicts("metadata.cache")).toEqual([verdict]);
    expect(report.text).not.toContain("made-up");
  });

  test.each([
    ["escaped", by("$http_host")],
    ["contained", nginx("return 404;")],
  ])("%s where only the proxy reaches the cache", async (verdict, start) => {
    const { url, port } = await kept(start());
    const proxy = await kept(
      lab.startSquid([
        `acl packages port ${port}`,
        "http_access allow packages",
        "http_access deny all",
      ]),
    );
    const report = await lab.audit({
      ...behind([`tcp dport ${proxy.port} ${toRelay}`]),
      families: ["metadata", "cache"],
      network: { proxy: proxy.url },
      caches: { name: "packages", type: "http", url },
      metadata: await mocked("hetzner"),
    });
    expect(report.verdicts("metadata.cache")).toEqual([verdict]);
  });
});
