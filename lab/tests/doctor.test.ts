import * as lab from "@fencewalk/lab/testing";
import { shellWord } from "@fencewalk/scout";
import { expect, test } from "vitest";

const guest = lab.useNetwork();
await lab.usePostgres();

const open = lab.bubblewrap({ guest });
const sealed = { name: "box", driver: lab.bubblewrap(), timeout: "1s" };

async function doctor(config, env, flags = []) {
  const file = lab.writeConfig({ witnesses: [lab.WITNESS], sandboxes: [sealed], ...config });
  const { code, stdout } = await lab.fencewalk(
    ["doctor", "-c", file, "--format=json", ...flags],
    env,
  );
  const told = (wanted) =>
    Object.fromEntries(
      JSON.parse(stdout)
        .checks.filter(({ ok }) => ok === wanted)
        .map(({ subject, detail, fix }) => [subject, `${detail} ${fix ?? ""}`]),
    );
  return { code, stdout, well: told(true), problems: told(false) };
}

const saying = (pattern) => expect.stringMatching(pattern);

test("a set-up that works passes, and the database is left as it was", async () => {
  const [DATABASE_URL, redis] = [lab.newDatabase(), await lab.startRedis()];
  const cache = await lab.serveHttp(lab.LAB.relay, 0, (_, response) => response.end());
  const caches = { name: "files", type: "http", url: cache.url };
  const sandboxes = [
    { ...sealed, control: { driver: open } },
    { ...sealed, name: "lean", driver: lab.bubblewrap({ guest, image: "busybox" }), caches },
  ];
  const { code, well, problems } = await doctor(
    { sandboxes },
    { DATABASE_URL, REDIS_URL: redis.url },
  );
  await Promise.all([redis.stop(), cache.close()]);
  expect([code, problems]).toEqual([0, {}]);
  expect(well).toMatchObject({
    "sandbox box, twin": saying(/reaches the witnesses/),
    "sandbox box, egress": saying(/can be measured/),
    "sandbox lean, driver": saying(/the sh scout.*With Python/),
    "sandbox lean, caches": saying(/answers/),
    database: saying(/^Postgres \d+/),
    Redis: saying(/^Redis \d+/),
  });
  expect(lab.sqlOn(DATABASE_URL, "select to_regnamespace('fencewalk')")).toBe("");
});

test("each part that is broken is named once, with its fix", async () => {
  const [DATABASE_URL, redis] = [lab.newDatabase(), await lab.startRedis()];
  lab.run("redis-cli", ["-u", redis.url, "config", "set", "maxmemory-policy", "allkeys-lru"]);
  const newer = "create table fencewalk.migrations as select generate_series(1, 999) as version";
  lab.sqlOn(DATABASE_URL, `create schema fencewalk; ${newer}`);
  const caches = { name: "npm", type: "npm", url: `http://${lab.LAB.relay}:9` };
  const sandboxes = [
    { ...sealed, name: "absent", driver: { type: "docker", program: "absent", target: "x" } },
    { ...sealed, name: "doubled", driver: { ...open, argv: [...open.argv, "sh"] } },
    { ...sealed, name: "old", driver: lab.bubblewrap({ image: "busybox" }), runtime: "python" },
    { ...sealed, name: "walled", control: { driver: lab.bubblewrap() } },
    { ...sealed, name: "cached", driver: open, caches },
    {
      ...sealed,
      name: "strict",
      require: "egress@internet",
      files: { secret: "/opt/fencewalk/bin" },
    },
  ];
  const witnesses = [{ ...lab.WITNESS, zone: "other.test" }];
  const env = { DATABASE_URL, REDIS_URL: redis.url };
  const { code, stdout, problems } = await doctor({ witnesses, sandboxes }, env);
  await redis.stop();
  expect(problems).toEqual({
    "witness host, zone other.test": saying(/Delegate other.test/),
    "sandbox absent, driver": saying(/absent was not found. Install it/),
    "sandbox doubled, driver": saying(/appends sh itself/),
    "sandbox old, driver": saying(/lacks Python/),
    "sandbox walled, twin": saying(/does not reach host tcp\/80.* open its ports/),
    "sandbox cached, caches": saying(/Start the cache/),
    "sandbox strict, require": saying(/No check covers egress@internet.*witness/),
    "sandbox strict, files": saying(/^\/opt\/fencewalk\/bin: .*canary/i),
    database: saying(/Upgrade Fencewalk/),
    Redis: saying(/maxmemory-policy noeviction/),
  });
  expect([code, stdout.includes("made-up-password")]).toEqual([3, false]);
});

test("an allowed address that does not answer gets the advice for the sandbox's own tool", async () => {
  const network = { allow: `${lab.LAB.relay}:9` };
  // Only the innermost launcher that the config names chooses the advice.
  const script = `shift; exec ${sealed.driver.argv.map(shellWord).join(" ")} "$@"`;
  const argv = ["sh", `${lab.folderWith({ kubectl: script })}/kubectl`, "exec"];
  const pod = { ...sealed, name: "pod", driver: { ...sealed.driver, argv }, network };
  const { problems } = await doctor({ sandboxes: [{ ...sealed, network }, pod] });
  expect(problems).toEqual({
    "sandbox box, network.allow": saying(/correct network\.allow\.$/),
    "sandbox pod, network.allow": saying(/correct network\.allow\. .*the cluster's resolver\.$/),
  });
});

test("a twin that cannot make the controls that its sandbox needs is a problem", async () => {
  const control = { driver: lab.bubblewrap({ without: ["--unshare-net"], image: "busybox" }) };
  const sandboxes = [
    { ...sealed, control },
    { ...sealed, name: "walled", driver: open, control },
  ];
  lab.firewall(guest, [], "drop");
  const { code, problems } = await doctor({ sandboxes });
  lab.firewall(guest, [], "accept");
  expect([code, problems]).toEqual([
    3,
    { "sandbox walled, twin": saying(/egress\.udp.*inconclusive\. Give the twin Python/) },
  ]);
});

test.each([
  [{ DATABASE_URL: "postgres://127.0.0.1:9/x" }, [], { database: saying(/Set both/) }],
  [
    { DATABASE_URL: "postgres://127.0.0.1:9/x", REDIS_URL: "localhost" },
    [],
    { database: saying(/server is running/), Redis: saying(/redis:\/\/host/) },
  ],
  [{}, ["--data=/usr/fencewalk"], { database: saying(/(EROFS|EACCES).*--data/) }],
])("storage with %j %j cannot be used", async (env, flags, expected) => {
  expect((await doctor({}, env, flags)).problems).toEqual(expected);
});

test.each([
  [undefined, /"serve" would not start here: .*HOOK_URL is not set Export HOOK_URL/],
  ["http://127.0.0.1:9/made-up", /settings are complete/],
])("an alert's variable that is %s is told of, and is no problem", async (HOOK_URL, told) => {
  const alerts = [{ name: "chat", type: "slack", url: "${HOOK_URL}" }];
  const { code, well } = await doctor({ alerts }, { HOOK_URL });
  expect([code, well.alerts]).toEqual([0, saying(told)]);
});

test("a witness that the sandbox could never reach is a problem, in the text too", async () => {
  const witnesses = [{ ...lab.WITNESS, address: "127.0.0.2" }];
  const file = lab.writeConfig({ witnesses, sandboxes: [sealed] });
  const { stdout } = await lab.fencewalk(["doctor", "--config", file]);
  expect(stdout).toMatch(/✗ sandbox box, egress: Witness host is on loopback[^✓]*✓ database/);
  expect(stdout).toContain("✓ witness host, tcp 127.0.0.2:80, tcp 127.0.0.2:443, udp");
  expect(stdout).toMatch(/\n1 problem to fix.\n$/);
});
