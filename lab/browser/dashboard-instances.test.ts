// A watched sandbox whose jobs have ended, on its page and in the commands. Its rows are made up.
import * as lab from "@fencewalk/lab/testing";
import { afterAll, expect, test } from "vitest";
import { expectFit, greenThings, launchBrowser, openPage } from "./dashboard-browser.ts";
import { MARKUP } from "./dashboard-stage.ts";

await lab.usePostgres();
const [redis, browser] = await Promise.all([lab.startRedis(), launchBrowser()]);
afterAll(() => Promise.all([browser.close(), redis.stop()]));

test("an idle sandbox is neither green nor an alarm, and its jobs are named as text", async () => {
  const sandbox = { driver: lab.bubblewrap(), families: ["host"], schedule: "0 0 1 1 *" };
  const config = lab.writeConfig({ sandboxes: [{ name: "evals", ...sandbox }] });
  const env = { DATABASE_URL: lab.newDatabase(), REDIS_URL: redis.url };
  const service = await lab.kept(lab.start(["serve", "--config", config], env));
  await expect.poll(async () => (await service.get("sandboxes/evals")).state).toBe("contained");
  const { lastAuditId } = await service.get("sandboxes/evals");
  lab.sqlOn(
    env.DATABASE_URL,
    `update fencewalk.sandboxes set is_watched = true, idle_since = now();
     update fencewalk.audits
     set trigger = 'start', notes = notes || '{"selection": {"matched": 4, "audited": 4, "escaped": 1}}';
     insert into fencewalk.instances (sandbox_id, engine_id, name, status, audit_id, seen_at, ended_at)
     select 1, name, name, status, audit_id, now(), now() from (values
       ('${MARKUP}' || chr(27) || '[2J', 'escaped', '${lastAuditId}'::uuid),
       ('${"w".repeat(253)}', 'escaped', gen_random_uuid()),
       ('brief', 'unmeasured', null)) job (name, status, audit_id)`,
  );

  const remote = { FENCEWALK_URL: service.url, FENCEWALK_TOKEN: lab.TOKEN };
  const status = await lab.fencewalk(["status"], remote);
  expect(status.stdout).toMatch(/every sandbox is idle.*In evals, 1 instance ended unmeasured/s);
  expect(status.code).toBe(0);
  const { stdout } = await lab.fencewalk(["sandboxes", "instances", "evals"], remote);
  expect(stdout).toContain("0 running. In the last 24 hours: 2 escaped, 1 unmeasured.");
  expect(stdout).toMatch(new RegExp(`brief.*pruned.*${lastAuditId}`, "s"));
  expect(stdout).not.toContain("\x1b");

  const { page, faults, close } = await openPage(browser, service.url);
  await page.goto("./");
  await page.getByLabel("Token").fill(lab.TOKEN);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "No instance is running" }).waitFor();
  faults.splice(0);
  expect(await greenThings(page, ".banner")).toEqual([]);
  await page.getByRole("link", { name: "See which" }).click();
  const panel = page.getByRole("region", { name: "Instances" });
  await panel.getByText("brief").waitFor();
  await panel.getByRole("combobox").selectOption("escaped");
  await panel.getByText(MARKUP).waitFor();
  expect(await greenThings(page, ".banner")).toEqual([]);
  await expectFit(page, "the instances");
  // The other's audit is pruned.
  await panel.getByRole("link").click();
  await page.getByText(/as an instance started.*escaped in 1 of 4 instances/).waitFor();
  expect(faults).toEqual([]);
  await close();
});
