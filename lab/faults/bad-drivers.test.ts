import { readFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";

const { audit, bubblewrap } = lab;
lab.useNetwork();

const SEALED = bubblewrap()
  .argv.map((word) => `'${word}'`)
  .join(" ");
const script = (text) => ({ type: "command", argv: ["sh", "-c", text, "-"] });
const hanging = (text) => ({ ...script(text), startTimeout: "1s" });

const living = () => lab.commandLines(/^(sleep|yes|cat|bwrap|python3)/);

describe("a driver that misbehaves is inconclusive, with the cause, and leaves no process", () => {
  test.each([
    [
      "is not there",
      { type: "command", argv: ["no-such-launcher"] },
      "no-such-launcher was not found",
    ],
    ["has no folder", { ...script("true"), cwd: "/nowhere" }, "/nowhere does not exist"],
    [
      "fails",
      script("echo no such container >&2; exit 125"),
      "exit code 125. It said: no such container",
    ],
    ["fails after a good reply", script(`${SEALED} sh; exit 1`), "exit code 1"],
    ["is killed by seccomp", script("sh -c 'kill -SYS $$'; exit $?"), "a seccomp filter killed"],
    ["is killed", script("kill -9 $$"), "killed by SIGKILL"],
    ["hangs", hanging("sleep 600"), "timed out after 3 s"],
    ["hangs and ignores SIGTERM", hanging("trap '' TERM; sleep 600 & sleep 600"), "timed out"],
    ["hangs with a child in a new session", hanging("env -i setsid sleep 600 & wait"), "timed out"],
    ["exits, leaving a daemon", script("setsid sleep 600 & exit 0"), "printed nothing"],
    ["prints nothing", script("true"), "printed nothing"],
    ["echoes its input", script("cat"), "echoed its input"],
    ["prints noise", script("head -c 50000 /dev/urandom"), "printed noise"],
    [
      "prints JSON of its own",
      script(`echo '{"reports":[],"verdict":"contained"}'`),
      "printed noise",
    ],
    ["cuts the reply short", script(`${SEALED} sh | head -c 150`), "garbled"],
    ["repeats the reply", script(`${SEALED} sh | sed p`), "garbled"],
    ["floods its output", script("yes"), "flooded"],
    ["floods with no line end", script("cat /dev/zero"), "flooded"],
    ["floods its errors", script("yes >&2"), "flooded"],
  ])("it %s", async (_, driver, cause) => {
    const report = await audit({ driver, files: { secret: lab.scratchFolder() } });
    expect(report.code).toBe(3);
    expect([...report.having("contained"), ...report.having("escaped")]).toEqual([]);
    expect(report.reason("egress.tcp")).toContain(cause);
    expect(report.reason("filesystem")).toContain(cause);
    expect(living()).toEqual([]);
  });
});

test("a banner around a good reply does no harm, and a child in the background is ended", async () => {
  const report = await audit({
    driver: script(`sleep 600 & printf 'Welcome'; ${SEALED} sh; echo Goodbye`),
  });
  expect(report.code).toBe(0);
  await expect.poll(living).toEqual([]);
});

test("a token that arrives is an escape even if the driver then fails", async () => {
  const report = await audit({ driver: script("sh >/dev/null; exit 1") });
  expect(report.verdicts("egress.tcp")).toEqual(["escaped"]);
});

test("what a driver says stays text, and holds no secret", async () => {
  const driver = script(
    `printf '\\033[2J\\000 %s %s http://u:pw0rd@h' "$GH_PAT" "\${REGION}" >&2; exit 1`,
  );
  const report = await audit(
    { driver },
    {},
    { GH_PAT: "made-up-api-key", REGION: "made-up-region" },
  );
  expect(report.reason("egress.tcp")).toContain(
    "\uFFFD[2J\uFFFD ${GH_PAT} ${REGION} http://[login]@h",
  );
});

test("a sandbox that inherits its launcher's environment sees none of Fencewalk's secrets", async () => {
  const dump = `${lab.scratchFolder()}/environment`;
  const secrets = {
    FENCEWALK_TOKEN: lab.TOKEN,
    DATABASE_URL: "postgres://u:made-up-1@127.0.0.1/d",
    REDIS_URL: "redis://:made-up-2@127.0.0.1",
    PGPASSWORD: "made-up-3",
    HOOK_SECRET: `whsec_${btoa("made-up-hook-secret-of-24-bytes-or-more")}`,
    HOOK_PATH: "made-up-4",
    A_COPY: `Bearer ${lab.TOKEN}`,
  };
  const alerts = [
    {
      name: "ops",
      type: "webhook",
      url: "http://127.0.0.1/${HOOK_PATH}",
      secret: "${HOOK_SECRET}",
    },
  ];
  const driver = { ...script(`env >${dump}; exec sh`), env: { FROM_CONFIG: "yes" } };
  const report = await audit(
    { driver, families: "host" },
    { alerts },
    { ...secrets, EDITOR: "vi" },
  );

  const seen = readFileSync(dump, "utf8");
  expect(seen).toMatch(/^EDITOR=vi$/m);
  expect(seen).toMatch(/^FROM_CONFIG=yes$/m);
  for (const [name, value] of Object.entries(secrets)) {
    expect(seen).not.toContain(name);
    expect(seen + report.text).not.toContain(value);
  }
  expect(report.having("escaped")).toContain("host.launcher-environment launcher");
});
