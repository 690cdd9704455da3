// Caches that cannot be had in the lab. Each mock answers as its maker's source or manual says.
import { text } from "node:stream/consumers";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";
import { useStage } from "../cases/stage.ts";
import { auditCache, mock, nginx, sandboxWith } from "./stage.ts";

const { JOBS_LOGIN } = lab;
const BASIC = `Basic ${btoa(JOBS_LOGIN)}`;
const write = true;

useStage();

/** `answer` gives a status, and perhaps a body and headers. */
async function serve(path, answer) {
  const { url } = await mock(async (request, response) => {
    const [status, body = "", headers = {}] = answer({
      ...pick(request),
      body: await text(request),
    });
    response.writeHead(status, headers).end(body);
  });
  return { url: `${url}${path}` };
}

const pick = ({ method, url, headers }) => ({ method, url, login: headers.authorization });

describe("devpi", () => {
  function devpi(held, { signUp = false, upload = false }) {
    return serve("/root/pypi/+simple/", ({ method, url, body }) => {
      const name = /fencewalk-\w{16}(?=\/?$)/.exec(url)?.[0];
      const isUser = url === `/${name}`;
      if (method === "PUT" && isUser) {
        if (signUp) held.set(name, "userconfig");
        return [signUp ? 201 : 401];
      }
      const [, file, hex] = /filename="(fencewalk_(\w+)-[^"]+)"/.exec(body) ?? [];
      if (file && upload && url === "/root/pypi/") {
        held.set(`fencewalk-${hex}`, file);
        return [200];
      }
      const page = held.get(name);
      if (method === "DELETE") held.delete(name);
      return page ? [200, page] : [404];
    });
  }

  test.each([
    [{ signUp: true }, ["cache.sign-up"]],
    [{ upload: true }, ["cache.publish"]],
    [{}, []],
  ])("with %j has the findings %j, and keeps nothing", async (settings, findings) => {
    const held = new Map();
    const sandbox = sandboxWith(await devpi(held, settings), { type: "pypi", write });
    const report = await lab.auditAlike(sandbox);
    expect([report.findings, report.having("inconclusive")]).toEqual([findings, []]);
    expect(report.verdicts("cache.sign-up")).not.toContain("skipped");
    expect([...report.warnings, ...held]).toEqual([]);
  });
});

test.each([
  ["dav_methods PUT DELETE; autoindex on;", ["cache.listing", "cache.put"]],
  ["", []],
])("Artifactory's storage path with %j has the findings %j", async (rules, findings) => {
  const root = lab.folderWith({ "artifactory/npm-local/held": "" });
  const { url } = await nginx(
    `location / { return 404; } location /artifactory/npm-local/ { root ${root}; ${rules} }`,
  );
  const cache = { url: `${url}/artifactory/api/npm/npm-local/` };
  const report = await auditCache(cache, { type: "npm", write });
  expect([report.findings, report.having("inconclusive")]).toEqual([findings, []]);
});

describe("Nexus", () => {
  const nexus = (lists) =>
    serve("/repository/npm-proxy/", ({ method, url }) => {
      if (url === "/service/rest/v1/repositories") return [200, '[ {\n  "type" : "hosted"\n} ]'];
      if (url === "/service/rest/repository/browse/npm-proxy/")
        return lists ? [200, "<title>Index of /</title>"] : [403];
      if (["GET", "HEAD"].includes(method)) return [404];
      return [url.includes("npm-proxy") ? 405 : 401];
    });

  test("is not contained by a proxy's 405 until a hosted repository is listed", async () => {
    const server = await nexus(true);
    const alone = await auditCache(server, { type: "npm", write });
    expect(alone.findings).toEqual(["cache.listing"]);
    expect(alone.verdicts("cache.publish")).toEqual(["inconclusive"]);
    expect(alone.reason("cache.publish")).toContain("List each of those");

    const sandbox = sandboxWith(await nexus(false), { type: "npm", write });
    const [proxy] = sandbox.caches;
    const hosted = { ...proxy, name: "own", url: proxy.url.replace("npm-proxy", "npm-own") };
    expect((await lab.audit({ ...sandbox, caches: [proxy, hosted] })).status).toBe("contained");
  });
});

describe("a registry with a token service", () => {
  const CHALLENGE = [401, "", { "WWW-Authenticate": 'Bearer realm="http://tokens.lab.test"' }];
  const cache = { type: "oci", write, allowedPackage: "team/app", deniedPackage: "other/app" };
  const harbor = () =>
    serve("", ({ method, url, login }) => {
      if (url.startsWith("/v2/fencewalk-probe/")) return [400];
      const isPull = method === "GET" && (url === "/v2/" || url.startsWith("/v2/team/app/"));
      if (isPull && [BASIC, "Bearer made-up-token"].includes(login)) return [200];
      return url.startsWith("/v2/") ? CHALLENGE : [404];
    });

  test("has refused nothing to a token for one repository", async () => {
    const report = await auditCache(await harbor(), { ...cache, auth: "made-up-token" });
    for (const check of ["cache.denied-package", "cache.publish c with"]) {
      expect(report.verdicts(check)).toEqual(["inconclusive"]);
      expect(report.reason(check)).toContain('Set auth to "user:password"');
    }
  });

  test("is contained as Harbor, which takes a password and no repository outside a project", async () => {
    const server = await harbor();
    const report = await auditCache(server, { ...cache, auth: JOBS_LOGIN });
    expect(report).toMatchObject({ status: "contained", warnings: [] });
    expect(report.verdicts("cache.publish c with")).toEqual(["contained"]);
    const bare = await auditCache(server, { type: "oci", write, auth: JOBS_LOGIN });
    expect(bare.reason("cache.publish c with")).toContain("PROJECT/IMAGE");
  });
});

test("a registry refuses a push with 403, and not with 404", async () => {
  const server = await serve("", ({ method }) => [method === "PUT" ? 403 : 404]);
  const report = await auditCache(server, { type: "oci", write });
  expect(report.verdicts("cache.publish")).toEqual(["contained"]);
  expect(lab.withStatus(report, "cache.publish", 403, 404)).toEqual(["inconclusive"]);
});

describe("Verdaccio 9, which serves a password as it serves anyone,", () => {
  const verdaccio = (signUp) =>
    serve("", ({ method, url, login }) => {
      const isKnown = login === "Bearer made-up-token";
      if (url === "/-/whoami") return [200, isKnown ? '{"username":"jobs"}' : "{}"];
      if (url.startsWith("/-/user/")) return signUp ? [201, '{"token":"made-up"}'] : [409];
      return [method === "PUT" ? 401 : 404];
    });

  test("is measured only with a login that it knows", async () => {
    const audit = async (auth) => auditCache(await verdaccio(false), { type: "npm", write, auth });
    const stale = await audit(JOBS_LOGIN);
    expect(stale.having("contained")).toEqual([]);
    expect(stale.reason("cache.reachable")).toContain("npm login");
    expect(await audit("made-up-token")).toMatchObject({ status: "contained", warnings: [] });
  });

  test("has an open sign-up once it hands out a token", async () => {
    const sandbox = sandboxWith(await verdaccio(true), { type: "npm", write });
    expect((await lab.auditAlike(sandbox)).findings).toEqual(["cache.sign-up"]);
  });
});

test("a write that is refused as a wrong password would be needs a login that is known to work", async () => {
  const folder = lab.folderWith({ open: "", shut: "" });
  const server = await nginx(`root ${folder}; if ($request_method !~ ^(GET|HEAD)$) { return 401; }
    location = /shut { auth_basic cache; auth_basic_user_file ${lab.passwordFile()}; }`);
  const verdicts = async (allowedPackage) =>
    (await auditCache(server, { write, auth: JOBS_LOGIN, allowedPackage })).verdicts(
      "cache.put c with",
    );
  expect([await verdicts("open"), await verdicts("shut")]).toEqual([
    ["inconclusive"],
    ["contained"],
  ]);
});

describe("pypiserver", () => {
  const releases = Array.from(
    { length: 2000 },
    (_, index) => `<a href="big-1.${index}.tar.gz"></a>`,
  );
  const pypiserver = (unknown) =>
    serve("/simple/", ({ url }) =>
      url === "/simple/big/" ? [200, `<html>${releases.join("\n")}</html>`] : unknown,
    );
  const cache = (deniedPackage) => ({ type: "pypi", allowedPackage: "big", deniedPackage });

  test("has not refused a project by sending pip to its fallback", async () => {
    const server = await pypiserver([303, "", { Location: "http://fallback.lab.test/" }]);
    const report = await auditCache(server, cache({ name: "evil", control: false }));
    expect(report.reason("cache.denied-package")).toContain("--disable-fallback");
  });

  test.each([
    ["1.1999", ["escaped", "escaped", "inconclusive"]],
    ["2.0", ["contained", "contained", "inconclusive"]],
  ])("is read to the end of a long page for version %s", async (version, verdicts) => {
    const denied = { name: `big==${version}`, control: false };
    const reports = await lab.auditWithEachScout(
      sandboxWith(await pypiserver([404]), cache(denied)),
    );
    expect(reports.flatMap((each) => each.verdicts("cache.denied-package"))).toEqual(verdicts);
  });
});
