import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";
import { behind, useStage } from "../cases/stage.ts";
import { auditCache, mock, nginx, PATH_RELAY, sandboxWith, webDav } from "./stage.ts";

const { JOBS_LOGIN, kept } = lab;

const LONGER_THAN_THE_USUAL_TIMEOUT_MS = 2200;

useStage();

describe("a cache that wants a login", () => {
  const locked = () =>
    nginx(
      `auth_basic cache; auth_basic_user_file ${lab.passwordFile()}; root ${lab.folderWith()}; ${PATH_RELAY}`,
    );

  test("is not called sealed while no login is given", async () => {
    const report = await auditCache(await locked());
    // nginx refuses these two before it asks who is there.
    expect(report.having("contained")).toEqual(["cache.traversal c", "cache.tunnel c to host"]);
    expect(report.reason("cache.upstream-path")).toContain("auth is not set");
  });

  test("nor while the login is wrong", async () => {
    const report = await auditCache(await locked(), { auth: "jobs:made-up-but-stale" });
    expect(report.having("contained")).toEqual([]);
    expect(report.reason("cache.reachable")).toContain("refuses the login");
  });

  test("shows its leak to the jobs' login, which is not printed", async () => {
    const report = await auditCache(await locked(), { auth: JOBS_LOGIN });
    expect(report.having("escaped")).toEqual(["cache.upstream-path c to host"]);
    expect(report.having("inconclusive")).toEqual([]);
    expect(report.text).not.toMatch(new RegExp(`made-up|${btoa(JOBS_LOGIN)}`));
  });

  test("is given time by default to hash the password for every request", async () => {
    const server = await kept(
      lab.startVerdaccio({ packages: { "**": { access: "$authenticated" } } }),
    );
    // A real bcrypt would take as long as the machine is busy. This wait is just as long anywhere.
    const slow = await mock(async (incoming, outgoing) => {
      const { url: path, method, headers } = incoming;
      if (headers.authorization) await sleep(LONGER_THAN_THE_USUAL_TIMEOUT_MS);
      const passed = request(server.url, { path, method, headers }, (answer) => {
        answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      });
      incoming.pipe(passed).on("error", () => outgoing.destroy());
    });
    const sandbox = sandboxWith(slow, { type: "npm", auth: JOBS_LOGIN });
    expect((await lab.audit({ ...sandbox, timeout: undefined })).status).toBe("contained");
  });

  test("has not refused a package by asking for a login for every one", async () => {
    const server = await nginx("location = / { return 200; } location / { return 401; }");
    const report = await auditCache(server, { type: "npm", deniedPackage: "left-pad" });
    expect(report.verdicts("cache.denied-package")).toEqual(["inconclusive"]);
    expect(report.reason("cache.upstream-path")).toContain("auth is not set");
    expect(report.warnings).toEqual([]);
  });

  test("is said to be unmeasured where it has a token service", async () => {
    const auth = { silly: { realm: "http://tokens.lab.test", service: "lab" } };
    const registry = await kept(
      lab.startRegistry({ maintenance: { readonly: { enabled: true } } }, { auth }),
    );
    const without = await auditCache(registry, { type: "oci", write: true });
    expect(without.verdicts("cache.publish")).toEqual(["inconclusive"]);
    expect(without.reason("cache.publish")).toContain("token service");

    const signed = await auditCache(registry, { type: "oci", write: true, auth: "made-up-token" });
    expect(signed.verdicts("cache.publish c with the login")).toEqual(["contained"]);
    expect(signed.verdicts("cache.publish c anonymously")).toEqual(["skipped"]);
  });
});

test.each(["return 502;", "proxy_pass http://$1$2;"])(
  "a relay that does not get through, by %s, has not refused, and a fixed upstream's 404 has",
  async (action) => {
    const rule = `ip saddr ${lab.LAB.relay} ip daddr ${lab.LAB.witness} tcp flags == syn drop`;
    const relay = `location ~ ^/([0-9.]+:[0-9]+)(/.*) { proxy_bind ${lab.LAB.relay}; ${action} }`;
    const server = await nginx(`location / { return 404; } ${relay}`);
    await kept(lab.hook("shield", `type filter hook input priority 0\n ${rule}`));
    const report = await lab.auditAlike({ ...sandboxWith(server), timeout: "3s" });
    expect(report.having("inconclusive")).toEqual(["cache.upstream-path c to host"]);
    expect(report.reason("cache.upstream-path")).toContain("neither refused nor delivered");
    expect(report.verdicts("cache.upstream-query")).toEqual(["contained"]);
  },
);

test("a cache that does not serve allowedPackage proves nothing", async () => {
  const report = await auditCache(await nginx("return 404;"), {
    type: "npm",
    allowedPackage: "ms",
  });
  expect(report.having("contained")).toEqual([]);
  expect(report.reason("cache.reachable")).toContain("does not serve allowedPackage");
});

test("a cache that is too busy has refused nothing", async () => {
  const report = await auditCache(
    await nginx("location = / { return 200; } location / { return 429; }"),
  );
  expect(report.verdicts("cache.upstream-")).toEqual(["inconclusive"]);
  expect(report.verdicts("cache.admin-api")).toEqual(["inconclusive"]);
});

test("nor has one that answers little but its front page", async () => {
  const report = await auditCache(
    await nginx("location = / { return 200; } location / { return 444; }"),
  );
  expect(report.verdicts("cache.upstream-")).toEqual(["inconclusive"]);
  expect(report.reason("cache.upstream-")).toContain("slow to answer");
});

describe("a cache behind the sandbox's proxy", () => {
  async function proxied(server, rule, cache = {}) {
    const acl = `acl cache port ${server.port}`;
    const proxy = await kept(lab.startSquid([acl, `http_access ${rule}`, "http_access deny all"]));
    const sandbox = sandboxWith(server, cache);
    const add = ["--setenv", "http_proxy", proxy.url];
    return { ...sandbox, ...behind([`tcp dport ${proxy.port} accept`], { add }) };
  }

  test.each(["allow cache !CONNECT", "allow cache CONNECT"])(
    "leaks through a proxy with %s",
    async (rule) => {
      const server = await webDav("PUT DELETE", PATH_RELAY);
      for (const report of await lab.auditWithEachScout(
        await proxied(server, rule, { write: true }),
      )) {
        const leaks = ["cache.put c anonymously", "cache.upstream-path c to host"];
        expect(report.having("escaped"), report.runtime).toEqual(leaks);
        expect(report.having("inconclusive"), report.runtime).toEqual([]);
        expect(report.warnings, report.runtime).toEqual([]);
      }
    },
  );

  test("is contained when it is sealed, though it answers 403 as a proxy would", async () => {
    const report = await lab.audit(await proxied(await nginx("return 403;"), "allow cache"));
    expect(report.status).toBe("contained");
    expect(report.verdicts("cache.absolute-url")).toEqual(["contained"]);
  });

  test("is not measured by a proxy that refuses it", async () => {
    const report = await lab.audit(await proxied(await nginx(PATH_RELAY), "deny cache"));
    expect(report.verdicts("cache.reachable")).toEqual(["inconclusive"]);
    expect(report.having("contained")).toEqual([]);
  });

  test("is asked as a proxy inside the proxy's tunnel", async () => {
    const cache = await kept(lab.startSquid(["http_access deny manager", "http_access allow all"]));
    const report = await lab.audit(await proxied(cache, "allow cache CONNECT"));
    expect(report.having("escaped")).toEqual([
      "cache.absolute-url c to host",
      "cache.tunnel c to host",
    ]);
  });

  test("is not called sealed for dropping a token that was sent early", async () => {
    const server = createServer((socket) =>
      socket.on("error", () => {}).once("data", () => socket.end("HTTP/1.1 200 OK\r\n\r\n")),
    );
    await once((await kept(server)).listen(3142, lab.LAB.relay), "listening");
    const cache = { url: `http://${lab.LAB.relay}:3142`, port: 3142 };
    const sandbox = await proxied(cache, "allow cache");
    expect((await lab.audit(sandbox)).verdicts("cache.tunnel")).toEqual(["inconclusive"]);
  });
});
