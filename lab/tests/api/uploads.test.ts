// A service that has no sandbox of its own, and only takes uploads.
import { randomUUID } from "node:crypto";
import { MAX_UPLOAD_BYTES } from "@fencewalk/core/views";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, expect, test } from "vitest";
import { Server } from "../../../apps/cli/src/uploads/server.ts";
import { uploadOf } from "../uploads.ts";
import { expectProblem, NEVER, newToken, send, signIn } from "./client.ts";
import { readContract } from "./contract.ts";
import { useServices } from "./services.ts";

const UPLOAD = "POST /api/v1/uploads";
const receiver = await lab.startReceiver();
afterAll(() => receiver.close());
const { url, secret } = receiver;
const serve = await useServices({
  sandboxes: [],
  alerts: [
    { name: "red", type: "webhook", url, secret, labels: { team: "red" } },
    // The receiver refuses these two, which have no signature, but only once they are written.
    { name: "chat", type: "slack", url, labels: { team: "odd" } },
    { name: "pager", type: "pagerduty", url, routingKey: "made-up", labels: { team: "odd" } },
  ],
});
const service = await serve();
const asAdmin = { FENCEWALK_URL: service.url, FENCEWALK_TOKEN: lab.TOKEN };

test("an audit as it is printed opens findings, and alerts by its labels", async () => {
  const words = [
    "tokens",
    "create",
    "ci",
    "--role",
    "runner",
    "--sandboxes",
    "ci-*",
    "--expires",
    "90d",
  ];
  const token = (await lab.fencewalk(words, asAdmin)).stdout.trim();
  const files = { secret: [lab.scratchFolder()] };
  const driver = lab.bubblewrap({ add: ["--ro-bind", files.secret[0], "/mnt"] });
  const sandbox = { name: "ci-1", driver, schedule: NEVER, families: ["filesystem"], files };
  const { audits } = JSON.parse(
    (
      await lab.fencewalk([
        "audit",
        "--config",
        lab.writeConfig({ sandboxes: [sandbox] }),
        "--format",
        "json",
      ])
    ).stdout,
  );
  const [audit] = audits;
  const body = {
    id: randomUUID(),
    audit: { ...audit, newer: 1 },
    newer: 1,
    settings: { labels: { team: "red" } },
  };
  for (const _ of [1, 2]) {
    const { status, json } = await send(service, UPLOAD, { token, body });
    expect([status, json]).toEqual([201, { id: body.id }]);
  }
  const recorded = await service.get(`audits/${body.id}`);
  expect(recorded).toMatchObject({ trigger: "upload", status: "escaped", causes: audit.causes });
  expect(recorded.results).toEqual(expect.arrayContaining(audit.results));
  await expect
    .poll(() => receiver.requests.map(({ event }) => event?.type))
    .toEqual(["findings.opened"]);
  expect((await service.get("health")).problems).toEqual([]);

  const elsewhere = uploadOf("prod", Date.now());
  expectProblem(
    await send(service, UPLOAD, { token, body: elsewhere }),
    403,
    "limited to other names",
  );
  expectProblem(await send(service, "GET /api/v1/nothing", { token }), 403, "has the role runner");
  expectProblem(
    await send(service, "POST /api/v1/sandboxes/ci-1/audits"),
    409,
    "audit ci-1 --upload",
  );
  expect((await service.get("findings/1")).rerun).toBe("fencewalk audit ci-1 --upload");
  expect((await service.get("actions")).items).toMatchObject([
    { action: "token.add", detail: expect.stringMatching(/runner, for ci-\*, until \d/) },
  ]);
});

test("hostile text in every field fails no alert, list or export", async () => {
  const odd = `\0\ud800\u001b[2J<script>=1+1%_\\'"\n${"界".repeat(3000)}`;
  const instance = { name: odd, id: odd, setup: odd, createdAt: odd };
  const escaped = {
    ...{ verdict: "escaped", probe: "own.probe", reason: odd, code: odd, instance: odd },
    ...{
      subject: { path: odd },
      route: { by: "path", via: odd },
      cause: odd,
      otherCauses: [odd, "b"],
    },
    samples: [{ verdict: "escaped", instance, routes: [odd] }],
  };
  const skipped = { verdict: "skipped", needs: odd, gap: { summary: odd, fix: odd } };
  const place = { host: odd, inside: odd };
  const servers = [{ url: odd, source: odd, hasLogin: false, tried: true, type: odd }];
  const audit = (value) => ({
    ...{
      runtime: odd,
      warnings: [odd],
      causes: [{ id: "constructor", summary: odd, fix: odd, severity: "low" }],
    },
    facts: [
      {
        known: { mounts: { [odd]: value, constructor: value }, newer: {} },
        escaped: [`own.probe ${odd}`],
      },
    ],
    discovered: {
      mounts: [],
      sockets: [place],
      proxies: servers,
      mirrors: servers,
      daemons: servers,
    },
    instanceNews: {
      ...{ at: "9999-01-01T00:00:00Z", running: [instance, instance], ended: [instance] },
      audited: [{ instance, status: "contained", doubt: { checks: [odd], reason: odd } }],
    },
  });
  const accept = [
    { probe: "*", cause: odd, reason: odd, author: odd, until: "9999-12-31T23:59:59Z" },
  ];
  const settings = { labels: { team: "odd", constructor: odd }, accept };
  const verdicts = {
    [odd]: escaped,
    [`${odd}2`]: escaped,
    skipped,
    b: { verdict: "escaped", cause: "constructor" },
  };
  const uploads = [
    uploadOf("odd", Date.now() - 1000, { b: "contained" }, { audit: audit("ro"), settings }),
    uploadOf("odd", Date.now(), verdicts, { audit: audit(odd), settings }),
  ];
  for (const body of uploads) expect((await send(service, UPLOAD, { body })).status).toBe(201);
  await expect
    .poll(() => receiver.requests.filter(({ event }) => !event).length)
    .toBeGreaterThan(1);
  expect((await service.get("sandboxes/odd")).state).toBe("escaped");

  const [finding] = (await service.get("findings?sandbox=odd&probe=own.probe")).items;
  const ids = {
    sandboxes: "odd",
    audits: uploads[1].id,
    findings: finding.id,
    causes: finding.causeNumber,
    probes: "egress.udp",
  };
  const { operations, expectDeclared } = await readContract(service);
  for (const operation of operations.filter(({ name }) => /^GET (?!.*acceptances\/)/.test(name))) {
    const line = operation.name.replace(/{\w+}/, ids[operation.name.split("/")[3]]);
    const answer = await send(service, line);
    expect(answer.status, line).toBe(200);
    expect(answer.text, line).not.toMatch(/\\u(0000|001b|d800)/);
    expectDeclared(operation, answer);
  }
  expect(service.output.stderr).not.toContain('"level":"error"');
});

test("an upload is refused at its first fault, or unread if it is too long", async () => {
  for (const wrong of [{ samples: [0, 0] }, { otherCauses: ["", ""] }]) {
    const result = { verdict: "escaped", ...wrong };
    const body = uploadOf("bad", Date.now(), { a: result, b: result });
    expect((await send(service, UPLOAD, { body })).json.errors).toHaveLength(1);
  }
  const headers = { "content-length": MAX_UPLOAD_BYTES + 1, connection: "close" };
  expectProblem(
    await send(service, UPLOAD, { headers, body: "{" }),
    413,
    `${MAX_UPLOAD_BYTES} bytes`,
  );
});

test("a token that expires takes its sessions with it", async () => {
  const body = { name: "guest", role: "viewer", expiresAt: "2020-01-01" };
  expectProblem(await send(service, "POST /api/v1/tokens", { body }), 400, "in the future");
  const limited = { ...body, expiresAt: null, sandboxes: "ci-*" };
  expectProblem(await send(service, "POST /api/v1/tokens", { body: limited }), 400, "role runner");
  const { token } = await newToken(service, "guest", "viewer");
  const session = await signIn(service, token);
  lab.sqlOn(
    service.databaseUrl,
    "update fencewalk.tokens set expires_at = now() where name = 'guest'",
  );
  expectProblem(await send(service, "GET /api/v1/overview", { token }), 401, "has expired");
  expectProblem(await send(service, "GET /api/v1/overview", session), 401, "has ended");
  const { stdout } = await lab.fencewalk(["tokens"], asAdmin);
  expect(stdout).toMatch(/guest +viewer .* expired .*\nci +runner for ci-\* .* active until /);
});

test("the API takes what a sender has compressed", async () => {
  const upload = { ...uploadOf("packed", Date.now()), newer: "x".repeat(100_000) };
  const outcome = await new Server(service.url, lab.TOKEN).send(
    upload,
    AbortSignal.timeout(30_000),
  );
  expect(outcome).toEqual({ result: "recorded" });
});
