import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { expectProblem, newToken, send, signIn } from "./client.ts";
import { useServices } from "./services.ts";

const serve = await useServices();
const [service, unconfigured] = await Promise.all([
  serve(),
  serve(undefined, { FENCEWALK_TOKEN: undefined }),
]);
const twin = await serve(service.databaseUrl);

const WHO = "GET /api/v1/session";
const statusOf = async (at, caller) => (await send(at, WHO, caller)).status;
const revoke = (at, { id }, token) => send(at, `DELETE /api/v1/tokens/${id}`, { token });

test("a token and its session work in every process until it is revoked, which frees its name", async () => {
  const made = await newToken(service, "ci", "operator");
  const session = await signIn(service, made.token);
  for (const caller of [made, session]) {
    expect((await send(twin, WHO, caller)).json).toEqual({ name: "ci", role: "operator" });
  }
  expect((await revoke(service, made)).json).toMatchObject({
    lastUsedAt: expect.any(String),
    revokedAt: expect.any(String),
  });
  const successor = await newToken(service, "ci", "viewer");
  const statuses = [made, session, successor].map((caller) => statusOf(twin, caller));
  expect(await Promise.all(statuses)).toEqual([401, 401, 200]);
});

test("a name that is in use, or that the service gives its own tokens, is refused", async () => {
  await newToken(service, "taken", "viewer");
  for (const name of ["taken", "FENCEWALK_TOKEN", "First Admin"]) {
    const body = { name, role: "admin" };
    expectProblem(await send(service, "POST /api/v1/tokens", { body }), 409, "taken");
  }
});

test("no token, cookie or key is in the database, the log or a list", async () => {
  const { token } = await newToken(service, "secret", "admin");
  const cookies = [await signIn(service, token), await signIn(service)];
  const secrets = [
    token,
    lab.TOKEN,
    ...cookies.flatMap(({ headers }) => [
      headers.cookie.split("=")[1],
      headers["x-fencewalk-session"],
    ]),
  ];
  const lists = JSON.stringify([await service.get("tokens"), await service.get("actions")]);
  const kept = lab.dumpOf(service.databaseUrl) + service.output.stderr + lists;
  expect(kept).toContain("secret");
  expect(secrets.filter((secret) => kept.includes(secret))).toEqual([]);
});

test("neither half of a session gives access alone, or with a half of another", async () => {
  const [{ headers }, other] = [await signIn(service), await signIn(service)];
  const { cookie, "x-fencewalk-session": key } = headers;
  const halves = [
    { cookie },
    { "x-fencewalk-session": key },
    { ...other.headers, cookie },
    { cookie: `${cookie}.${key}` },
  ];
  for (const half of halves)
    expect(await statusOf(service, { token: null, headers: half })).toBe(401);
  expect(await statusOf(service, { token: null, headers })).toBe(200);
});

test("a session ends on signing out and when it expires, and cannot renew itself", async () => {
  const [left, kept] = [await signIn(service), await signIn(service)];
  const signedOut = await send(twin, "DELETE /api/v1/session", left);
  expect(signedOut.headers["set-cookie"][0]).toContain("=; Max-Age=0");
  expect([await statusOf(service, left), await statusOf(twin, kept)]).toEqual([401, 200]);
  expectProblem(await send(service, "POST /api/v1/session", kept), 401, "Send a token");
  const aWeekOn = "update fencewalk.sessions set expires_at = expires_at - interval '7 days'";
  lab.sqlOn(service.databaseUrl, aWeekOn);
  expectProblem(await send(service, WHO, kept), 401, "Sign in again");
  await signIn(service);
  expect(lab.sqlOn(service.databaseUrl, "select count(*) from fencewalk.sessions")).toBe("1");
});

test("a new FENCEWALK_TOKEN ends the old one's sessions and no others", async () => {
  const ofStored = await signIn(service, (await newToken(service, "stays", "viewer")).token);
  const ofConfigured = await signIn(service);
  const changed = await serve(service.databaseUrl, { FENCEWALK_TOKEN: `another-${lab.TOKEN}` });
  expect([await statusOf(changed, ofConfigured), await statusOf(changed, ofStored)]).toEqual([
    401, 200,
  ]);
});

test.each([
  ["serve", "admin"],
  ["api", "adminadminadminadmin"],
])("%s does not start with FENCEWALK_TOKEN=%s", async (verb, FENCEWALK_TOKEN) => {
  const env = {
    FENCEWALK_TOKEN,
    DATABASE_URL: service.databaseUrl,
    REDIS_URL: "redis://127.0.0.1:9",
  };
  const { code, stderr } = await lab.fencewalk([verb], env);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/easy to guess.*openssl rand/s)]);
});

test("an acceptance and the log name the token, whatever author is given", async () => {
  const { token, id } = await newToken(service, "night shift", "operator");
  const risk = { sandbox: "agent", probe: "egress.udp", reason: "NTP", until: "2999-01-01" };
  const authorOf = async (author) =>
    (await send(service, "POST /api/v1/acceptances", { token, body: { ...risk, author } })).json
      .author;
  expect(await authorOf(undefined)).toBe("night shift");
  expect(await authorOf("security")).toBe("security (token night shift)");
  const entry = {
    tokenId: id,
    action: "acceptance.add",
    subject: "agent",
    detail: expect.stringMatching(/egress\.udp.*NTP/),
  };
  expect((await twin.get("actions?actor=night+shift")).items).toMatchObject([entry, entry]);
});

test("two services on one host keep their cookies apart", async () => {
  const token = unconfigured.link.split("#token=")[1];
  const sessions = [await signIn(service), await signIn(unconfigured, token)];
  const cookie = sessions.map((each) => each.headers.cookie).join("; ");
  const nameAt = async (at, { headers }) =>
    (await send(at, WHO, { token: null, headers: { ...headers, cookie } })).json.name;
  expect([await nameAt(service, sessions[0]), await nameAt(unconfigured, sessions[1])]).toEqual([
    "FENCEWALK_TOKEN",
    "first admin",
  ]);
});

test("the last admin stays, even if two revoke each other at once, and FENCEWALK_TOKEN is the way back", async () => {
  let admin = { id: "1", token: unconfigured.link.split("#token=")[1] };
  expectProblem(await revoke(unconfigured, admin, admin.token), 409, "last admin");
  for (let round = 0; round < 10; round++) {
    const rival = await newToken(unconfigured, `rival ${round}`, "admin", admin.token);
    const [first, second] = await Promise.all([
      revoke(unconfigured, rival, admin.token),
      revoke(unconfigured, admin, rival.token),
    ]);
    expect([first, second].filter(({ status }) => status === 200)).toHaveLength(1);
    if (second.status === 200) admin = rival;
  }
  const rescuer = await serve(unconfigured.databaseUrl);
  expect((await revoke(rescuer, admin)).status).toBe(200);
});
