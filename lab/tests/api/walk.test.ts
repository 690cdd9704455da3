import { readFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { createApp } from "../../../apps/api/src/app.ts";
import { expectProblem, newToken, send, signIn } from "./client.ts";
import { useStage } from "./stage.ts";

const stage = await useStage();

const ROLES = ["anyone", "viewer", "operator", "admin", "runner"];

/** Written apart from the routes, so that a new or loosened one fails until it is entered here. */
const LEAST_ROLES = {
  anyone: ["GET /healthz", "GET /readyz"],
  viewer: [
    "GET /acceptances",
    "GET /acceptances/{id}",
    "GET /audits/{id}",
    "GET /causes",
    "GET /causes/{number}",
    "GET /changes",
    "GET /configured-acceptances",
    "GET /deliveries",
    "GET /destinations",
    "GET /drift",
    "GET /exports/findings",
    "GET /exports/history",
    "GET /exposure",
    "GET /findings",
    "GET /findings/{id}",
    "GET /health",
    "GET /metrics",
    "GET /openapi.json",
    "GET /overview",
    "GET /probes",
    "GET /probes/{id}/coverage",
    "GET /profiles",
    "GET /sandboxes",
    "GET /sandboxes/{name}",
    "GET /sandboxes/{name}/audits",
    "GET /sandboxes/{name}/instances",
    "GET /sandboxes/{name}/timeline",
    "GET /trend",
    "GET /session",
    "POST /session",
    "DELETE /session",
  ],
  operator: [
    "POST /acceptances",
    "DELETE /acceptances/{id}",
    "POST /deliveries/retry",
    "POST /findings/{id}/close",
    "POST /causes/{number}/close",
    "POST /sandboxes/{name}/findings/close",
    "POST /deliveries/replay",
    "POST /deliveries/{id}/replay",
    "POST /sandboxes",
    "DELETE /sandboxes/{name}",
    "POST /sandboxes/{name}/audits",
    "POST /sandboxes/{name}/pause",
    "POST /sandboxes/{name}/resume",
  ],
  admin: ["GET /actions", "GET /tokens", "POST /tokens", "DELETE /tokens/{id}"],
  runner: ["POST /uploads"],
};

const shortName = ({ name }) => name.replace("/api/v1", "");
const leastRole = (operation) =>
  ROLES.find((role) => LEAST_ROLES[role].includes(shortName(operation)));
const ALLOWED = {
  viewer: ["anyone", "viewer"],
  operator: ["anyone", "viewer", "operator"],
  admin: ROLES,
  runner: ["anyone", "runner"],
};
const lastAction = async () => (await stage.service.get("actions?limit=1")).items[0];

test("the document is valid OpenAPI 3.1, and gives each operation the expected role", async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(stage.document))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
  const { operations } = stage;
  expect(operations.map(shortName).sort()).toEqual(Object.values(LEAST_ROLES).flat().sort());
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  for (const operation of operations) {
    expect(operation.security[0]?.token[0] ?? "anyone", operation.name).toBe(leastRole(operation));
  }
});

test("the manual lists each operation", () => {
  const manual = readFileSync("docs/api-reference.md", "utf8");
  expect(stage.operations.map(shortName).filter((name) => !manual.includes(`\`${name}\``))).toEqual(
    [],
  );
});

test("whatever the app serves outside the document is the dashboard's page or its files", async () => {
  const { routes } = createApp({}, { dashboardFolder: "." });
  const declared = stage.operations.map(({ name }) => name.replace(/{(\w+)}/g, ":$1"));
  const names = routes.map(({ method, path }) => `${method} ${path}`);
  const others = names.filter((name) => !declared.includes(name));
  const files = ["GET /favicon.svg", "GET /assets/:file{[\\w.-]+}"];
  const pages = new Set(others.filter((name) => ![...files, "ALL /*"].includes(name)));
  expect(
    others.filter((name) => name === "ALL /*"),
    "the headers' middleware",
  ).toHaveLength(2);
  expect(pages).toContain("GET /sandboxes/:name");
  const built = readFileSync("apps/dashboard/dist/index.html", "utf8");
  for (const name of pages) {
    const { text } = await send(stage.service, name.replace(/:\w+/, "agent.1"), { token: null });
    expect(text.replace(/<base href="[./]+" \/>/, ""), name).toBe(built);
  }
});

test("every operation but the health routes refuses a request without a valid token", async () => {
  const revoked = await newToken(stage.service, "revoked", "admin");
  const endedSession = await signIn(stage.service, revoked.token);
  await send(stage.service, `DELETE /api/v1/tokens/${revoked.id}`);
  const strangers = [
    { token: null },
    { token: "wrong" },
    { token: revoked.token },
    { token: null, headers: { authorization: "Basic YTpi" } },
    endedSession,
  ];
  for (const [index, operation] of stage.operations.entries()) {
    const { line, body } = await stage.goodRequest(operation);
    const before = await lastAction();
    for (const stranger of strangers) {
      const from = `127.0.1.${index + 1}`;
      const answer = await send(stage.service, line, { ...stranger, body, from });
      expect(answer.status, line).toBe(leastRole(operation) === "anyone" ? 200 : 401);
      stage.expectDeclared(operation, answer);
    }
    expect(await lastAction()).toEqual(before);
  }
});

test.each(ROLES.slice(1))(
  "the role %s may do what it allows and no more, and each change is logged",
  async (role) => {
    const { token, id } = await newToken(stage.service, role, role);
    for (const operation of stage.operations) {
      const isAllowed = ALLOWED[role].includes(leastRole(operation));
      const takesSession = role !== "runner" && operation.security.some((each) => each.session);
      const callers = [{ token }, ...(takesSession ? [await signIn(stage.service, token)] : [])];
      for (const caller of callers) {
        const { line, body } = await stage.goodRequest(operation);
        const before = await lastAction();
        const answer = await send(stage.service, line, { ...caller, body });
        stage.expectDeclared(operation, answer);
        if (isAllowed) expect(answer.status, `${line}: ${answer.text}`).toBeLessThan(300);
        else expectProblem(answer, 403, `needs the role ${leastRole(operation)}`);
        const logged = { id: String(Number(before.id) + 1), actor: role, tokenId: id };
        const isChange = isAllowed && !line.startsWith("GET") && !line.endsWith("/uploads");
        expect(await lastAction(), line).toMatchObject(isChange ? logged : before);
      }
    }
  },
);

test("an audit that is asked for appears where the answer says", async () => {
  const { headers } = await send(stage.service, "POST /api/v1/sandboxes/agent.1/audits");
  await expect
    .poll(async () => (await send(stage.service, `GET ${headers.location}`)).json)
    .toMatchObject({
      state: "done",
      sandbox: "agent.1",
      runtime: "python",
      notCovered: expect.arrayContaining(["no witness at lan, internet"]),
    });
});

test("every list can be read in pages, which together hold the whole list", async () => {
  const isList = ({ parameters }) => parameters.some(({ name }) => name === "cursor");
  const keyOf = (item) => item.number ?? item.id ?? item.name ?? item.sandbox;
  for (const operation of stage.operations.filter(isList)) {
    const { line } = await stage.goodRequest(operation);
    const whole = (await send(stage.service, `${line}?limit=500`)).json.items;
    const paged = [];
    const limit = Math.ceil((whole.length + 1) / 3);
    for (let after = ""; after !== null; ) {
      const { json } = await send(stage.service, `${line}?limit=${limit}${after}`);
      paged.push(...json.items);
      after = json.next && `&cursor=${json.next}`;
    }
    // Audits and alerts may have been added meanwhile.
    const keys = whole.map(keyOf);
    expect(
      paged.map(keyOf).filter((key) => keys.includes(key)),
      line,
    ).toEqual(keys);
  }
});

test("a change that cannot be logged is not made", async () => {
  const { service, databaseUrl } = stage;
  lab.sqlOn(
    databaseUrl,
    "alter table fencewalk.actions add constraint shut check (false) not valid",
  );
  const answers = [
    await send(service, "POST /api/v1/tokens", { body: { name: "unlogged", role: "admin" } }),
    await send(service, "POST /api/v1/sandboxes/agent.1/pause"),
  ];
  lab.sqlOn(databaseUrl, "alter table fencewalk.actions drop constraint shut");
  expect(answers.map(({ status }) => status)).toEqual([500, 500]);
  expect((await service.get("tokens")).items.map(({ name }) => name)).not.toContain("unlogged");
  expect((await service.get("sandboxes/agent.1")).paused).toBe(false);
});
