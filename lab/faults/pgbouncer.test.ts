// Every command that uses Postgres, each a process of its own, behind one PgBouncer.
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { startRole } from "./fleet-stage.ts";

lab.useNetwork();
await lab.usePostgres();

const driver = lab.bubblewrap({ without: ["--seccomp"] });
const sandboxes = ["a", "b", "c"].map((name) => ({ name, driver, families: "host" }));
const READS = ["overview", "sandboxes", "findings", "drift", "deliveries", "health", "changes"];

test.each(["session", "transaction"])("the service runs in %s mode", async (mode) => {
  const servers = await lab.newServers();
  const { url } = await lab.kept(lab.startPgBouncer(servers.DATABASE_URL, mode));
  const env = { ...servers, DATABASE_URL: url };
  const receiver = await lab.kept(lab.startReceiver());
  const alerts = [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }];
  const config = ["--config", lab.writeConfig({ sandboxes, alerts })];

  // They race to migrate.
  const [api, ...roles] = await Promise.all([
    lab.kept(lab.start(["api", ...config], env)),
    ...["scheduler", "worker"].map((role) => lab.kept(startRole([role, ...config], env))),
  ]);
  await expect.poll(() => receiver.requests).toHaveLength(sandboxes.length);
  const reads = Array(10)
    .fill(READS)
    .flat()
    .map(async (path) => (await api.request(path)).status);
  expect(new Set(await Promise.all(reads))).toEqual(new Set([200]));
  expect(await api.audit("a")).toMatchObject({ status: "escaped" });

  const file = join(lab.scratchFolder(), "backup");
  const [doctor, backup] = await Promise.all([
    lab.fencewalk(["doctor", "a", ...config], env),
    lab.fencewalk(["backup", file], env),
  ]);
  expect(doctor.stdout).toContain("answers through a pooler. The schema is current.");
  const copy = new URL(new URL(lab.newDatabase()).pathname, url).href;
  const restore = await lab.fencewalk(["restore", file], { DATABASE_URL: copy });
  expect([backup, restore]).toMatchObject(Array(2).fill({ code: 0, stderr: "" }));
  const count = "select count(*) from fencewalk.findings";
  expect(lab.sqlOn(copy, count)).toBe(lab.sqlOn(url, count));
  for (const { output } of [api, ...roles])
    expect(output.stderr).not.toMatch(/"level":"(warn|error)"/);
});
