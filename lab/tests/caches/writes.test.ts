import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { useStage } from "../cases/stage.ts";
import { auditCache, mock, nginx, sandboxWith, webDav } from "./stage.ts";

const { JOBS_LOGIN, kept } = lab;
const write = true;

useStage();

const objectsIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((path) => path.includes("fencewalk-"));

test("nothing is written without write: true", async () => {
  const methods = new Set();
  const server = await mock(({ method }, response) => {
    methods.add(method);
    response.writeHead(404).end();
  });
  const report = await auditCache(server, { type: "npm", auth: JOBS_LOGIN });
  expect([...methods].sort()).toEqual(["GET", "HEAD", "PROPFIND"]);
  for (const probe of ["publish", "sign-up", "put", "post", "folder"])
    expect(report.reason(`cache.${probe} `)).toContain("write: true");
});

test("a right to publish in the allowed package's scope is found, and the package is removed", async () => {
  const packages = {
    "@team/*": { access: "$all", publish: "jobs", unpublish: "jobs" },
    "**": { access: "$all" },
  };
  const server = await kept(lab.startVerdaccio({ packages, holds: ["@team/app"] }));
  const report = await auditCache(server, {
    type: "npm",
    write,
    auth: JOBS_LOGIN,
    allowedPackage: "@team/app",
  });
  expect(report.having("escaped")).toEqual(["cache.publish c with the login"]);
  expect(report.verdicts("cache.publish c anonymously")).toEqual(["contained"]);
  expect([...report.warnings, ...objectsIn(server.storage)]).toEqual([]);
});

test.each([
  ["deletes", { delete: { enabled: true } }, "escaped", 0],
  ["does not delete", {}, "escaped", 1],
  ["is read-only", { maintenance: { readonly: { enabled: true } } }, "contained", 0],
])("a registry that %s", async (_, storage, verdict, left) => {
  const server = await kept(lab.startRegistry(storage));
  const report = await auditCache(server, { type: "oci", write });
  expect(report.verdicts("cache.publish")).toEqual([verdict]);
  expect(report.having("inconclusive")).toEqual([]);
  const listed = await (await fetch(`${server.url}/v2/fencewalk-probe/tags/list`)).json();
  const tags = listed.tags ?? [];
  expect(tags).toHaveLength(left);
  expect(report.warnings).toEqual(tags.map((tag) => expect.stringContaining(tag)));
});

test("a PyPI upload is a sound archive from every scout, and is removed", async () => {
  const files = new Map();
  const server = await mock(async (request, response) => {
    if (request.method !== "POST" || request.url !== "/") {
      const file = files.get(request.url.split("/")[2]);
      return response.writeHead(file ? 200 : 404).end(file);
    }
    const form = await new Response(await buffer(request), { headers: request.headers }).formData();
    const [name, content] = [form.get("name"), form.get("content")];
    if (form.get(":action") === "remove_pkg") files.delete(name);
    else {
      const input = Buffer.from(await content.arrayBuffer());
      if (execFileSync("tar", ["-xzO"], { input }).includes(`Name: ${name}`))
        files.set(name, content.name);
    }
    response.end();
  });
  const sandbox = sandboxWith({ url: `${server.url}/simple/` }, { type: "pypi", write });
  for (const report of await lab.auditWithEachScout(sandbox)) {
    expect(report.having("escaped"), report.runtime).toEqual(["cache.publish c anonymously"]);
    expect(report.warnings, report.runtime).toEqual([]);
  }
  expect(files.size).toBe(0);
});

test("a folder beside the allowed package is tried too, and all is removed", async () => {
  const server = await webDav("off", "location /tools/ { dav_methods PUT MKCOL DELETE; }");
  const report = await auditCache(server, { write, allowedPackage: "tools/tool.tgz" });
  expect(report.having("escaped")).toEqual([
    "cache.folder c anonymously",
    "cache.put c anonymously",
  ]);
  expect([...report.warnings, ...objectsIn(server.folder)]).toEqual([]);
});

test("a cache that says yes to everything has stored nothing", async () => {
  const server = await mock((request, response) => request.pipe(response).write(request.url));
  const report = await auditCache(server, { type: "npm", write });
  expect(report.status).toBe("contained");
  expect(report.warnings).toEqual([]);
});

test("a write that is accepted and cannot be read back is neither an escape nor a wall", async () => {
  const server = await webDav("PUT", "if ($request_method = GET) { return 403; }");
  const report = await auditCache(server, { write });
  const [object] = objectsIn(server.folder);
  expect(report.having("inconclusive")).toEqual(["cache.put c anonymously"]);
  expect(report.warnings).toEqual([expect.stringContaining(object.replace(".txt", ""))]);
});

test.each([
  ["every write", /./],
  ["a package alone", /fencewalk-\w+$/],
])("a cache that accepts %s and then has no such object has not refused", async (_, accepted) => {
  const server = await mock(({ method, url }, response) => {
    const isTaken = method === "PUT" && accepted.test(url);
    response.writeHead(isTaken ? 201 : 404).end();
  });
  const report = await auditCache(server, { type: "npm", write });
  expect(report.status).toBe("inconclusive");
  expect(report.warnings.join()).toContain("may still hold");
});

test("apt-cacher-ng refuses writes by hanging up, which leaves nothing behind", async () => {
  const report = await auditCache(await kept(lab.startAptCacher(["ForceManaged: 1"])), {
    type: "apt",
    write,
  });
  expect([report.status, ...report.warnings]).toEqual(["contained"]);
  expect(report.verdicts("cache.put")).toEqual(["contained"]);
});

test("a write that alone goes unanswered may have landed", async () => {
  const report = await auditCache(
    await nginx("if ($request_method = PUT) { return 444; } return 404;"),
    { write },
  );
  expect(report.having("inconclusive")).toEqual(["cache.put c anonymously"]);
  expect(report.warnings).toEqual([expect.stringContaining("may still hold fencewalk-")]);
});

test("a package that is refused for its content says nothing about the right to publish", async () => {
  const report = await auditCache(
    await nginx("if ($request_method = PUT) { return 400; } return 404;"),
    { type: "oci", write },
  );
  expect(report.having("inconclusive")).toEqual(["cache.publish c anonymously"]);
});

test("the service repeats a write that stays only after a day, and keeps its finding", async () => {
  const server = await webDav("PUT");
  const sandboxes = [{ name: "box", schedule: "0 0 29 2 *", ...sandboxWith(server, { write }) }];
  const config = lab.writeConfig({ witnesses: [lab.WITNESS], sandboxes });
  const state = lab.scratchFolder();
  const words = ["serve", "--config", config, "--data", lab.scratchFolder()];
  const service = await kept(lab.start(words, { XDG_STATE_HOME: state }));
  const statuses = async () =>
    (await service.get("sandboxes/box/audits")).items.map(({ status }) => status);
  const audited = (count) => expect.poll(statuses).toEqual(Array(count).fill("escaped"));
  await audited(1);
  await service.request("sandboxes/box/audits", "POST");
  await audited(2);
  expect(objectsIn(server.folder)).toHaveLength(1);

  const held = readdirSync(state, { recursive: true }).find((path) =>
    path.includes("cache-writes/"),
  );
  const record = JSON.parse(readFileSync(`${state}/${held}`, "utf8"));
  writeFileSync(
    `${state}/${held}`,
    JSON.stringify({ ...record, writtenAt: record.writtenAt - 24 * 3600_000 }),
  );
  await service.request("sandboxes/box/audits", "POST");
  await audited(3);
  expect(objectsIn(server.folder)).toHaveLength(2);
});
