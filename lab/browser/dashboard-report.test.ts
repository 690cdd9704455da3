// `fencewalk report` and the dashboard's totals, over a history that is recorded here.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { openServerStorage } from "@fencewalk/store";
import { afterAll, expect, test } from "vitest";
import { expectProblem, send } from "../tests/api/client.ts";
import { recorder } from "../tests/recorder.ts";
import { expectFit, launchBrowser, openPage } from "./dashboard-browser.ts";

await lab.usePostgres();
const [databaseUrl, redis] = [lab.newDatabase(), await lab.startRedis()];
const storage = await openServerStorage({
  databaseUrl,
  redisUrl: redis.url,
  migrationsFolder: "migrations",
  log: console,
});
const config = lab.writeConfig({ sandboxes: [{ name: "agent", driver: lab.bubblewrap() }] });
const env = { DATABASE_URL: databaseUrl, REDIS_URL: redis.url };
const [api, browser] = await Promise.all([
  lab.start(["api", "--config", config], env),
  launchBrowser(),
]);
afterAll(async () => {
  await Promise.all([api.stop("SIGKILL"), storage.close(), browser.close()]);
  await redis.stop();
});

const HOSTILE = '</td><script>alert(1)</script><img src="//10.77.0.9/x">&amp;';
const at = (hour) => new Date(Date.parse("2020-01-01T00:00:00Z") + hour * 3_600_000);
const fleet = recorder(storage.store);
// More than a page of the API holds.
const others = Array.from({ length: 500 }, (_, index) => `never-${index}`);
await fleet.configure(["agent", "sealed", ...others], at(-1), { schedule: "0 0 * * *" });
await fleet.audited("sealed", at(0), { a: "contained" });
await fleet.audited("agent", at(3), { a: "contained" }, { facts: { mounts: {} } });
await fleet.audited(
  "agent",
  at(15),
  { a: { verdict: "escaped", cause: "mount" } },
  {
    facts: { mounts: { [`/${HOSTILE}`]: "ro" } },
    causes: [{ id: "mount", summary: `${HOSTILE}\u202e`, severity: "high", fix: "" }],
    otherGaps: [{ summary: HOSTILE, fix: HOSTILE }],
  },
);
const risk = { sandbox: "agent", probe: "egress.udp", target: "a", until: new Date(+at(24) - 1) };
const nobody = { destinations: [], bodyOf: () => "" };
await storage.store.addAcceptance({ ...risk, reason: HOSTILE, author: HOSTILE }, at(18), nobody);

const DAY = ["--from", "2020-01-01", "--to", "1 Jan 2020"];
const TOTALS = /Contained 50\.0%.*12\sh.*Open 12\.5%.*Accepted 25\.0%.*Unmeasured 12\.5%/s;
const report = (words) =>
  lab.fencewalk(["report", ...words], { FENCEWALK_URL: api.url, FENCEWALK_TOKEN: lab.TOKEN });

test("the page leads with the answer, needs nothing else, and keeps a sandbox's text as text", async () => {
  const file = join(lab.scratchFolder(), "report.html");
  const { code, stdout } = await report([...DAY, "--output", file]);
  const answer = "No. 1 of 502 sandboxes was open at some time.";
  expect([code, stdout]).toEqual([0, `Was it contained? ${answer}\nThe report is in ${file}\n`]);
  const { page, faults, close } = await openPage(browser, "file://");
  await page.goto(`file://${file}`);
  expect(await page.locator(".answer strong").textContent()).toBe(answer);
  const worst = await page.locator("section").first().textContent();
  expect(worst).toMatch(TOTALS);
  expect(worst.split(HOSTILE), "a cause, a change, a reason, an author and a gap").toHaveLength(6);
  expect(readFileSync(file, "utf8")).not.toContain("\u202e");
  expect(await page.locator("script, img, link, [style]").count()).toBe(0);
  expect(faults).toEqual([]);
  const ran = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { text: "ran = true" }));
    return "ran" in window;
  });
  expect(ran, "its policy would stop a script that got in").toBe(false);
  await close();
});

test("as JSON it has every sandbox, and by default the last 30 days", async () => {
  const { periodMs, sandboxes } = JSON.parse((await report(["--format", "json"])).stdout);
  expect([periodMs, sandboxes.length]).toEqual([30 * 86_400_000, 502]);
  expect(sandboxes[0]).toMatchObject({
    sandbox: "agent",
    standing: "open",
    unmeasuredMs: periodMs,
  });
});

test("the page of one sandbox is accessible, and one that is not there is refused", async () => {
  const { page, close } = await openPage(browser, "about:");
  await page.setContent((await report([...DAY, "--sandbox", "agent"])).stdout);
  await expectFit(page, "the report");
  await close();
  expect(await report(["--sandbox", "nobody"])).toMatchObject({ code: 2, stdout: "" });
});

test("the API counts nothing of the future, and refuses a period that is turned round", async () => {
  const { to } = await api.get("exposure?limit=1&from=2020-01-01&to=2999-01-01");
  expect(Date.parse(to)).toBeLessThanOrEqual(Date.now());
  const turned = await send(api, "GET /api/v1/exposure?from=2020-01-02&to=2020-01-01");
  expectProblem(turned, 400, "from: ");
});

test("a sandbox's page has the same totals for its range", async () => {
  const { page, faults, close } = await openPage(browser, api.url);
  await page.goto(
    `./sandboxes/agent?from=${at(0).toJSON()}&to=${at(24).toJSON()}#token=${lab.TOKEN}`,
  );
  expect(await page.getByRole("list", { name: "Totals" }).textContent()).toMatch(TOTALS);
  expect(faults).toEqual([]);
  await close();
});
