// Sandboxes come and go through the API and its verbs, on a service whose config has only a profile.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, beforeAll, expect, test } from "vitest";

await lab.usePostgres();
const databaseUrl = lab.newDatabase();
const homes = lab.scratchFolder();
const secret = lab.scratchFolder();
const HOSTILE = "=1+1<b>\u001b[2J##[error]";
let redis, receiver, service, configFile;

/** A target is a script that starts a sandbox, and notes that it was entered. */
function makeTarget(name, loosening) {
  const words = lab.bubblewrap(loosening).argv.map((word) => `'${word}'`);
  writeFileSync(join(homes, name), `echo >>"$0.entered"\nexec ${words.join(" ")} "$@"\n`);
}

const config = (targets) => ({
  profiles: {
    eval: {
      driver: { type: "command", argv: ["sh", `${homes}/{target}`] },
      targets,
      schedule: "0 0 29 2 *",
      families: ["filesystem"],
      files: { secret: [secret] },
      labels: { team: "red" },
    },
    closed: { driver: { type: "docker" } },
  },
  alerts: [
    {
      name: "red",
      type: "webhook",
      url: receiver.url,
      secret: receiver.secret,
      labels: { team: "red" },
    },
  ],
});

beforeAll(async () => {
  makeTarget("eval-sealed");
  makeTarget("eval-leaky", { add: ["--bind", secret, `/mnt/${HOSTILE}`] });
  makeTarget("prod-1");
  [redis, receiver] = await Promise.all([lab.startRedis(), lab.startReceiver()]);
  configFile = lab.writeConfig(config("eval-*"));
  const env = { DATABASE_URL: databaseUrl, REDIS_URL: redis.url };
  service = await lab.start(["serve", "--config", configFile], env);
});

afterAll(async () => {
  await service?.stop();
  await Promise.all([redis.stop(), receiver.close()]);
});

const cli = (words, env = {}) =>
  lab.fencewalk(words.split(" "), {
    FENCEWALK_URL: service.url,
    FENCEWALK_TOKEN: lab.TOKEN,
    ...env,
  });

const register = (body) =>
  service.request("sandboxes", "POST", {
    name: "new",
    profile: "eval",
    target: "eval-sealed",
    ...body,
  });

const statusOf = async (name) => (await service.get(`sandboxes/${name}`)).status;

async function reload(content) {
  const reloads = () => service.output.stderr.split("reloaded the config").length;
  const before = reloads();
  writeFileSync(configFile, JSON.stringify(content));
  service.child.kill("SIGHUP");
  await expect.poll(reloads).toBe(before + 1);
}

test("with no sandbox, the status is not green", async () => {
  expect(await cli("status")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("no sandbox"),
  });
});

test.each([
  [{ target: "prod-1" }, "target: it is outside the profile's targets, which are eval-*"],
  [{ target: "eval-x/../prod-1" }, 'target: it may not contain ".."'],
  ...["eval-a b", "eval-$(id)", "eval-a;b", "-eval-a", "eval-a\n", "", 7, undefined].map(
    (target) => [{ target }, "target: "],
  ),
  [{ profile: "evall" }, 'Did you mean "eval"?'],
  [{ profile: "closed" }, "profile: no profile of that name has targets"],
  [{ profile: "__proto__" }, "profile: no profile"],
  [{ name: "../x" }, "name: give"],
  [{ argv: ["sh"] }, "argv"],
])("registering %j is refused", async (body, cause) => {
  const answer = await register(body);
  expect([answer.status, (await answer.json()).detail]).toEqual([
    400,
    expect.stringContaining(cause),
  ]);
  expect((await service.get("sandboxes")).items).toEqual([]);
});

test("of those who register one name at once, one gets it, and it is audited", async () => {
  const answers = await Promise.all([1, 2, 3, 4].map(() => register({ name: "sealed" })));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409]);
  const made = await answers.find(({ ok }) => ok).json();
  expect(made).toMatchObject({ status: "unaudited", source: "api", target: "eval-sealed" });
  await expect.poll(() => statusOf("sealed")).toBe("contained");
  expect((await service.request("changes?sandbox=seal")).status).toBe(404);
  expect((await service.get("profiles")).items).toMatchObject([{ name: "eval", sandboxes: 1 }]);
  expect((await cli("status")).code).toBe(0);
  lab.sqlOn(
    databaseUrl,
    `create temp table other as select * from fencewalk.processes limit 1;
    update other set id = gen_random_uuid(), host = 'elsewhere', reaches_queue = false;
    insert into fencewalk.processes select * from other`,
  );
  expect(await cli("status")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("has a problem"),
  });
  lab.sqlOn(databaseUrl, "delete from fencewalk.processes where host = 'elsewhere'");
});

test("a leak is routed by the profile's labels, and what it quotes stays text in each verb", async () => {
  expect((await cli("sandboxes add eval-leaky --profile eval")).code).toBe(0);
  await expect
    .poll(() => receiver.requests.map(({ event }) => event?.type))
    .toEqual(["findings.opened"]);
  const [{ id, reason, cause, causeNumber }] = (await service.get("findings")).items;
  expect(reason).toContain("=1+1<b>");
  const verbs = [
    "status",
    "findings",
    `findings ${id}`,
    "sandboxes audit eval-leaky",
    `findings --cause ${causeNumber}`,
    "findings --format csv",
  ];
  const runs = await Promise.all(verbs.map((words) => cli(words)));
  expect(runs.map(({ code }) => code)).toEqual([1, 0, 0, 1, 0, 0]);
  for (const { stdout } of runs) {
    expect(stdout).toContain("eval-leaky");
    expect(stdout).not.toContain("\u001b");
  }
  for (const { stdout } of runs.slice(2, 4)) {
    expect(stdout).toContain("=1+1<b>");
    expect(stdout).not.toContain("##[");
  }
  const [status, list, finding, , whole] = runs.map(({ stdout }) => stdout.replace(/\s+/g, " "));
  const { fix, summary } = await service.get(`causes/${causeNumber}`);
  const printed = (text) => text.replace(/\s+/g, " ").replaceAll("##[", "# #[");
  expect(status).toMatch(/^✗ 1 cause open, with \d findings?,/);
  for (const text of [status, list, whole])
    expect(text).toContain(printed(`✗ Cause ${causeNumber} in eval-leaky: ${cause} (critical`));
  expect(list).toContain(`(${id})`);
  expect(finding).toContain(printed(`Cause ${cause}: ${summary}`));
  for (const text of [finding, whole])
    expect(text).toContain(printed(`Fix ${fix} Audit again fencewalk sandboxes audit eval-leaky`));
});

test("a mistyped verb or name is refused, and a reader that has had enough is no failure", async () => {
  const env = { FENCEWALK_URL: service.url, FENCEWALK_TOKEN: lab.TOKEN };
  const csv = lab.launch(["findings", "--format", "csv", "--sandbox", "eval-leaky"], env);
  csv.child.stdout.destroy();
  const runs = await Promise.all([cli("sandboxes pasue sealed"), cli("findings --sandbox leaky")]);
  expect(runs).toMatchObject([
    { code: 2, stderr: expect.stringContaining("add, remove, pause") },
    { code: 2, stderr: expect.stringContaining("no sandbox of that name") },
  ]);
  expect([await csv.exitCode, csv.output.stderr]).toEqual([0, ""]);
});

test("one that its profile no longer allows is blind and not entered, until it is allowed again", async () => {
  const entries = () => readFileSync(join(homes, "eval-sealed.entered"), "utf8").length;
  const before = entries();
  await reload(config("eval-leaky"));
  expect(await service.get("sandboxes/sealed")).toMatchObject({
    status: "stale",
    nextAuditAt: null,
    blindReason: expect.stringContaining("no profile eval whose targets allow eval-sealed"),
  });
  expect((await service.request("sandboxes/sealed/audits", "POST")).status).toBe(409);
  expect(entries()).toBe(before);
  await reload(config("eval-*"));
  await expect
    .poll(() => service.get("sandboxes/sealed"))
    .toMatchObject({ status: "contained", blind: false });
});

test("a sandbox that is retired with an escape looks fixed nowhere, until a person closes it", async () => {
  await register({ name: "job", target: "eval-leaky" });
  await expect.poll(() => statusOf("job")).toBe("escaped");
  const told = () =>
    receiver.requests.flatMap(({ event }) => (event.data.sandbox === "job" ? event.type : []));
  expect((await cli("sandboxes remove job")).stdout).toContain("fencewalk close --sandbox job");
  const status = await cli("status");
  expect(status).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/in job: .*sandbox\sretired/s),
  });
  const headers = { authorization: `Bearer ${lab.TOKEN}` };
  const metrics = await (await fetch(`${service.url}/metrics`, { headers })).text();
  expect(metrics).toContain('fencewalk_sandboxes{status="escaped"} 2');
  expect(metrics).toContain("fencewalk_sandboxes_overdue 0");
  const [{ id }] = (await service.get("findings?sandbox=job")).items;
  const acceptance = { findingId: id, reason: "known", until: "2999-01-01" };
  expect((await service.request("acceptances", "POST", acceptance)).status).toBe(409);
  await expect.poll(told).toEqual(["findings.opened"]);

  expect((await cli("close --sandbox job --reason over")).stdout).toMatch(
    /^Closed \d+ findings? in job/,
  );
  await expect.poll(told).toEqual(["findings.opened", "findings.resolved"]);
  expect(await service.get("sandboxes/job")).toMatchObject({ state: "retired" });
});

test("a retired name comes back with its history, but not its verdict or acceptances", async () => {
  const [finding] = (await service.get("findings?state=open")).items;
  const acceptance = { causeNumber: finding.causeNumber, reason: "known", until: "2999-01-01" };
  await service.request("acceptances", "POST", acceptance);
  expect((await cli("sandboxes remove eval-leaky")).code).toBe(0);
  expect((await service.request("sandboxes/eval-leaky", "DELETE")).status).toBe(200);
  expect((await service.get(`findings/${finding.id}`)).resolution).toBe("retired");
  expect((await cli(`findings --cause ${finding.causeNumber}`)).stdout).toMatch(
    /^- Cause .*retired/s,
  );
  expect((await service.get("acceptances")).items).toMatchObject([{ state: "revoked" }]);
  const again = await register({ name: "eval-leaky", target: "eval-leaky" });
  expect(await again.json()).toMatchObject({ status: "unaudited", families: {}, retiredAt: null });
  await expect.poll(() => statusOf("eval-leaky")).toBe("escaped");
  expect((await service.get("sandboxes/eval-leaky/audits")).items.length).toBeGreaterThan(2);
});

test("add --wait reports the one audit of this registration, whatever had the name before", async () => {
  const output = join(lab.scratchFolder(), "report.json");
  const gate = (target) =>
    cli(`sandboxes add gated --profile eval --target ${target} --wait -o ${output}`);
  const reported = () => JSON.parse(readFileSync(output, "utf8")).audits;
  expect(await cli("sandboxes add gated --profile eval --fail-on high")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Add --wait"),
  });
  expect((await gate("eval-sealed")).code).toBe(0);
  const [first] = reported();
  await service.request("sandboxes/gated", "DELETE");
  expect((await gate("eval-leaky")).code).toBe(1);
  expect(reported()).toMatchObject([{ sandbox: "gated", status: "escaped" }]);

  const own = "sandbox_id = (select id from fencewalk.sandboxes where name = 'gated')";
  const made = lab.sqlOn(databaseUrl, `select id from fencewalk.audits where ${own} order by slot`);
  expect(made.match(/[\da-f-]{36}/g)).toEqual([first.id, reported()[0].id]);
  expect((await service.get("sandboxes/gated")).nextAuditAt).toContain("-02-29T");
  await service.request("sandboxes/gated", "DELETE");
  await service.request("sandboxes/gated/findings/close", "POST", { reason: "It is over." });

  writeFileSync(join(homes, "eval-slow"), "sleep 3");
  const waiting = gate("eval-slow");
  await expect.poll(async () => (await service.get("sandboxes/gated")).target).toBe("eval-slow");
  await service.request("sandboxes/gated", "DELETE");
  expect(await waiting).toMatchObject({ code: 3, stderr: expect.stringContaining("dropped") });
  expect(readFileSync(output, "utf8")).toBe("");
});

test("the config takes over a name, and the API cannot retire that sandbox", async () => {
  await reload({
    ...config("eval-*"),
    sandboxes: [{ name: "sealed", profile: "eval", target: "prod-1" }],
  });
  expect(await service.get("sandboxes/sealed")).toMatchObject({ source: "config", target: null });
  expect(await cli("sandboxes remove sealed")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("409"),
  });
});

test("a token from the verb does what its role allows, until it is revoked", async () => {
  const FENCEWALK_TOKEN = (await cli("tokens create wall --role viewer")).stdout.trim();
  const [list, pause] = await Promise.all(
    ["sandboxes --format json", "sandboxes pause sealed"].map((words) =>
      cli(words, { FENCEWALK_TOKEN }),
    ),
  );
  expect(JSON.parse(list.stdout).items).toHaveLength(2);
  expect(pause).toMatchObject({ code: 2, stderr: expect.stringContaining("403") });
  expect((await cli("tokens revoke wall")).code).toBe(0);
  expect(await cli("status", { FENCEWALK_TOKEN })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("401"),
  });
});

test("a service that is gone, or is something else, is exit 3", async () => {
  await service.stop();
  const [gone, other] = await Promise.all([cli("status"), cli(`status --url ${receiver.url}`)]);
  expect(gone).toMatchObject({ code: 3, stderr: expect.stringContaining("ECONNREFUSED") });
  expect(other).toMatchObject({ code: 3, stderr: expect.stringContaining("answered with") });
});
