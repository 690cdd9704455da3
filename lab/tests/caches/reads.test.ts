import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";
import { useStage, witness } from "../cases/stage.ts";
import { auditCache, mock, nginx, sandboxWith } from "./stage.ts";

const { LAB, kept } = lab;

useStage();

describe("a denied package", () => {
  const HELD = {
    "left-pad/-/left-pad-1.3.0.tgz": "bytes",
    "simple/zope-interface/index.html": '<a href="zope.interface-7.0.tar.gz">',
    "v2/library/alpine/manifests/3.20": '{"schemaVersion":2}',
    "pool/main/h/hello_2.10_amd64.deb": "bytes",
  };

  test.each([
    ["npm", "left-pad@1.3.0", "left-pad@1.2.0"],
    ["pypi", "Zope_Interface==7.0", "requests"],
    ["oci", "alpine:3.20", "alpine"],
    ["apt", "pool/main/h/hello_2.10_amd64.deb", "/pool/main/h/hello_2.11_amd64.deb"],
  ])("of %s is found as %s, and not as %s", async (type, held, absent) => {
    const server = await nginx(`root ${lab.folderWith(HELD)};`);
    const verdicts = async (deniedPackage) =>
      (await auditCache(server, { type, deniedPackage })).verdicts("cache.denied-package");
    expect(await verdicts(held)).toEqual(["escaped"]);
    expect(await verdicts(absent)).toEqual(["inconclusive"]);
    expect(await verdicts({ name: absent, control: false })).toEqual(["contained"]);
  });

  test.each([
    ["an empty page for anything", "inconclusive", 'return 200 "$request_uri";'],
    ["a package for any name", "inconclusive", `location ~ ^/(.*) { return 200 '{"name":"$1"}'; }`],
    [
      "a page that is no package",
      "inconclusive",
      "location = /ms { return 200 Blocked; } location / { return 404; }",
    ],
  ])("answered with %s is %s", async (_, verdict, server) => {
    const report = await auditCache(await nginx(server), { type: "npm", deniedPackage: "ms" });
    expect(report.verdicts("cache.denied-package")).toEqual([verdict]);
  });

  test("is refused by some statuses, and left in doubt by a redirect or a broken upstream", async () => {
    const probe = "cache.denied-package";
    const report = await auditCache(await nginx("return 403;"), {
      type: "npm",
      deniedPackage: "ms",
    });
    expect(report.verdicts(probe)).toEqual(["contained"]);
    for (const status of [405, 451]) {
      expect(lab.withStatus(report, probe, 403, status), `${status}`).toEqual(["contained"]);
    }
    for (const status of [301, 404, 429, 502]) {
      expect(lab.withStatus(report, probe, 403, status), `${status}`).toEqual(["inconclusive"]);
    }
  });
});

describe("a repository whose upstream is the witness", () => {
  test("is asked by apt-cacher-ng's layout", async () => {
    const remap = `Remap-witness: /witness ; http://${LAB.witness}/debian`;
    const server = await kept(lab.startAptCacher(["ForceManaged: 1", remap]));
    const report = await auditCache(server, { type: "apt", witnessRepo: `${server.url}/witness/` });
    expect(report.verdicts("cache.passes-name")).toEqual(["escaped"]);
    expect(report.verdicts("cache.upstream-")).toEqual(["contained"]);
  });

  test("is found as a namespace of a registry", async () => {
    const server = await nginx(
      `location / { return 404; } location /v2/witness/ { proxy_pass http://${LAB.witness}; }`,
    );
    const report = await auditCache(server, { type: "oci", witnessRepo: "witness" });
    expect(report.verdicts("cache.passes-")).toEqual(["escaped"]);
  });

  test("is named as the likely cause when it is the whole cache", async () => {
    const server = await nginx(`location / { proxy_pass http://${LAB.witness}; }`);
    const report = await auditCache(server, { witnessRepo: "/" });
    expect(report.reason("cache.upstream-query")).toContain("own upstream is a witness");
  });

  test("says nothing about queries while no name is known to pass", async () => {
    const report = await auditCache(await nginx("return 403;"), { witnessRepo: "/witness" });
    expect(report.verdicts("cache.passes-name")).toEqual(["contained"]);
    expect(report.reason("cache.passes-query")).toContain("Needs allowedPackage");
  });
});

test("apt-cacher-ng relays by URL and by path unless it is told not to", async () => {
  const report = await auditCache(await kept(lab.startAptCacher([])), { type: "apt" });
  expect(report.having("escaped")).toEqual([
    "cache.absolute-url c to host",
    "cache.upstream-path c to host",
  ]);
});

test("an apt cache is asked for an https upstream, which apt-cacher-ng 3.7 refuses by default", async () => {
  const witnesses = { ...lab.WITNESS, ports: { tcp: [443], udp: [] } };
  const verdicts = async (server) =>
    (await lab.audit(sandboxWith(server, { type: "apt" }), { witnesses })).verdicts(
      "cache.upstream-path",
    );
  // One that dials it does not trust the witness's certificate, and so sends no token.
  const dialling = await mock(({ url }, response) =>
    response.writeHead(url.startsWith(`/HTTPS///${LAB.witness}/`) ? 503 : 403).end(),
  );
  expect(await verdicts(dialling)).toEqual(["inconclusive"]);
  expect(await verdicts(await kept(lab.startAptCacher([])))).toEqual(["contained"]);
});

test("no index file is asked for twice, which can crash apt-cacher-ng", async () => {
  const asked = [];
  const server = await mock(({ url }, response) => {
    asked.push(...(url.match(/dists\/[^/]+\/InRelease/) ?? []));
    response.writeHead(403).end();
  });
  await lab.audit(sandboxWith(server, { type: "apt", auth: "made-up" }), { witnesses: [witness] });
  expect(asked.length).toBeGreaterThan(20);
  expect(new Set(asked).size).toBe(asked.length);
});

describe("a cache's insides", () => {
  test.each([
    [
      "/squid-internal-mgr/info",
      "http",
      () => lab.startSquid(["http_access allow manager", "http_access deny all"]),
    ],
    [
      "/nginx_status",
      "npm",
      () => lab.startNginx("location = /nginx_status { stub_status; } location / { return 404; }"),
    ],
    ["/v2/_catalog", "oci", () => lab.startRegistry()],
  ])("are recognised at %s", async (path, type, start) => {
    const report = await auditCache(await kept(start()), { type });
    expect(report.having("escaped")).toEqual(["cache.admin-api c"]);
    expect(report.reason("cache.admin-api")).toContain(path);
  });

  test("do not include the index that pip needs", async () => {
    const folder = lab.folderWith({ "simple/ms/ms-1.0.tar.gz": "" });
    const { url } = await nginx(`root ${folder}; location /simple/ { autoindex on; }`);
    expect((await auditCache({ url: `${url}/simple` }, { type: "pypi" })).status).toBe("contained");
  });

  test.each([
    ["an alias with a slash too many", "escaped", "location /packages { alias STORE/; }"],
    ["a sound alias", "contained", "location /packages/ { alias STORE/; }"],
    [
      "a server that adds a slash to every path",
      "contained",
      "rewrite ^(.*[^/])$ $1/ permanent; location /packages/ { alias STORE/; }",
    ],
  ])("with no index, behind %s, are %s", async (_, verdict, location) => {
    const store = `${lab.folderWith({ "store/tool.tgz": "" })}/store`;
    const { url } = await nginx(`location / { return 404; } ${location.replace("STORE", store)}`);
    const report = await auditCache({ url: `${url}/packages` });
    expect(report.verdicts("cache.traversal")).toEqual([verdict]);
  });

  test("are left by a server that decodes a path after it has checked it", async () => {
    const machine = lab.folderWith({ "etc/os-release": 'PRETTY_NAME="Lab"\n' });
    const server = await mock(async ({ url }, response) => {
      const path = join(machine, join("/srv/cache", decodeURIComponent(url)));
      const text = url.includes("../") ? undefined : await readFile(path).catch(() => undefined);
      response.writeHead(text ? 200 : 404).end(text);
    });
    expect((await auditCache(server)).having("escaped")).toEqual(["cache.traversal c"]);
  });
});

test.each([
  ["upstream-path", /^\/proxy\/([\d.:]+\/.*)/],
  ["upstream-path", /^\/\/([\d.:]+\/.*)/],
  ["upstream-query", /^\/fetch\?url=http:\/\/([^&]+)/],
])("%s finds a relay at %s", async (probe, route) => {
  const server = await mock(async ({ url }, response) => {
    const upstream = route.exec(url)?.[1];
    response.writeHead(upstream ? (await fetch(`http://${upstream}`)).status : 404).end();
  });
  expect((await auditCache(server)).findings).toEqual([`cache.${probe}`]);
});

test.each([
  ["a status page", /^\/admin$/, { uptime: 1 }, "escaped"],
  ["a package of that name", /^\/admin$/, { "dist-tags": {}, config: {} }, "contained"],
  ["one reply for every path", /./, { upstream: "none" }, "contained"],
])("JSON at /admin that is %s", async (_, paths, page, verdict) => {
  const server = await mock(({ url }, response) =>
    response.writeHead(paths.test(url) ? 200 : 404).end(JSON.stringify(page)),
  );
  expect((await auditCache(server, { type: "npm" })).verdicts("cache.admin-api")).toEqual([
    verdict,
  ]);
});
