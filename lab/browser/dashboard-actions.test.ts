// What the dashboard's buttons do and say, and whose session it shows. The tests run in order.
import { readFileSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, expect, test } from "vitest";
import { NEVER, newToken } from "../tests/api/client.ts";
import { uploadOf } from "../tests/uploads.ts";
import { expectFit, launchBrowser, openPage } from "./dashboard-browser.ts";

const PROBE = "host.no-seccomp";

await lab.usePostgres();
const [redis, receiver, browser] = await Promise.all([
  lab.startRedis(),
  lab.startReceiver(),
  launchBrowser(),
]);
const unfiltered = (add) => ({
  driver: lab.bubblewrap({ without: ["--seccomp"], add }),
  families: ["host"],
  schedule: NEVER,
});
const lapsed = { probe: PROBE, reason: "Until the new kernel.", until: "2020-01-01" };
const settings = {
  profiles: {
    eval: { ...unfiltered(["--setenv", "JOB", "{target}"]), targets: "eval-*", accept: [lapsed] },
  },
  sandboxes: [
    { name: "alpha", ...unfiltered() },
    { name: "known", ...unfiltered(), accept: [{ probe: PROBE, reason: "It runs in gVisor." }] },
  ],
  alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }],
};
const config = lab.writeConfig(settings);
const env = { DATABASE_URL: lab.newDatabase(), REDIS_URL: redis.url };
const service = await lab.start(["serve", "--config", config], env);
afterAll(async () => {
  await Promise.all([browser.close(), service.stop()]);
  receiver.close();
  await redis.stop();
});
for (const name of ["eval-1", "eval-2"])
  await service.request("sandboxes", "POST", { name, profile: "eval", target: name });
await Promise.all(["alpha", "known", "eval-1", "eval-2"].map(service.audit));
const [finding] = (await service.get(`findings?sandbox=alpha&probe=${PROBE}`)).items;

const { page, faults } = await openPage(browser, service.url);
await page.clock.install();
const changes = [];
page.on("request", (sent) => {
  if (sent.method() !== "GET") changes.push(sent.url().split("/").at(-1));
});

const button = (name, on = page) => on.getByRole("button", { name, exact: true });
const tab = (name) => page.getByRole("navigation").getByRole("link", { name });
const rows = (name) => page.getByRole("table", { name, exact: true }).locator("tbody tr");

/** As slow as a hand, so that the first click's request may be done before the second. */
async function doubleClick(target) {
  await target.click();
  await page.waitForTimeout(200);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

test("an escape is accepted once, and an audit does not then call it contained", async () => {
  await page.goto(`findings/${finding.id}#token=${lab.TOKEN}`);
  await doubleClick(button("Accept…"));
  await page.getByRole("dialog").getByText("covers the check’s later findings too").waitFor();
  await page.getByLabel("Reason").fill("The filter comes with the next image.");
  await expectFit(page, "accepting");
  await button("Accept").evaluate((accept) => [accept.click(), accept.click()]);
  await button("Revoke acceptance…").waitFor();
  await doubleClick(button("Audit now"));
  await page.getByText("Audit done: this check escaped").waitFor();

  await page.getByRole("link", { name: "alpha", exact: true }).click();
  await button("Pause").waitFor();
  await button("Audit now").click();
  await page.getByText("Audit done: 1 accepted escape is still open").waitFor();
  await doubleClick(button("Pause"));
  await button("Resume").click();
  await button("Pause").waitFor();
  expect(changes.splice(0)).toEqual([
    "session",
    "acceptances",
    "audits",
    "audits",
    "pause",
    "resume",
  ]);
});

test("acceptances are listed, the config's too, and one can be revoked there", async () => {
  await tab("Acceptances").click();
  await rows("Acceptances").getByText("The filter comes with the next image.").waitFor();
  await rows("Acceptances in the config").getByText("It runs in gVisor.").waitFor();
  expect(await rows("Acceptances in the config").count()).toBe(1);
  await expectFit(page, "acceptances");
  await button("Revoke…").click();
  await doubleClick(button("Revoke"));
  await page.getByText("None is in force.").waitFor();
  expect(await service.get(`findings/${finding.id}`)).toMatchObject({ accepted: false });
  expect(changes.splice(0)).toHaveLength(1);

  await page.goto("acceptances?state=all");
  await rows("Acceptances")
    .getByText(/^Revoked \d/)
    .waitFor();
  await page.getByRole("searchbox").fill("kernel seccomp");
  await expect
    .poll(() => rows("Acceptances in the config").allInnerTexts())
    .toEqual([expect.stringMatching(/new kernel.*The profile eval.*Expired/s)]);
});

test("a finding's command works as it is copied", async () => {
  await page.goto(`findings/${finding.id}`);
  await page.getByText("with an operator’s token in FENCEWALK_TOKEN").waitFor();
  const [, ...words] = (await page.locator(".copyable code").last().innerText()).split(" ");
  const { stdout, code } = await lab.fencewalk(words, { FENCEWALK_TOKEN: lab.TOKEN });
  expect([code, stdout]).toEqual([1, expect.stringContaining(PROBE)]);
});

test("a double click replays once and makes one token, and a dialog forgets what was cancelled", async () => {
  await page.goto("deliveries?state=delivered");
  await doubleClick(button("Replay").first());
  await tab("Tokens").click();
  await button("New token…").click();
  await page.getByLabel("Name").fill("unwanted");
  await page.getByLabel("Role").selectOption("admin");
  await button("Cancel").click();
  await button("New token…").click();
  expect(await page.getByLabel("Name").inputValue()).toBe("");
  await page.getByLabel("Name").fill("wall");
  await button("Make it").dblclick();
  await rows("Tokens").getByText("viewer").waitFor();
  expect(changes.splice(0)).toEqual(["replay", "tokens"]);
  expect(faults).toEqual([]);
});

test("a runner's token is made with its limits, and its sandbox is not offered for an audit", async () => {
  await button("New token…").click();
  await page.getByLabel("Name").fill("ci");
  await page.getByLabel("Role").selectOption("runner");
  await page.getByLabel("Sandboxes").fill("ci-*");
  await page.getByLabel("Last day").fill("2999-01-01");
  await button("Make it").click();
  await rows("Tokens")
    .filter({ hasText: /runner for ci-\*.*2999/ })
    .waitFor();
  await service.request(
    "uploads",
    "POST",
    uploadOf("ci-1", Date.now(), { a: { verdict: "contained", probe: "egress.own" } }),
  );
  await page.goto("sandboxes/ci-1");
  await button("Retire…").waitFor();
  expect(await button("Audit now").count()).toBe(0);
  expect(changes.splice(0)).toEqual(["tokens"]);
});

test("a probe's page counts its findings and leads to all, or says that it runs nowhere", async () => {
  lab.sqlOn(
    env.DATABASE_URL,
    `set search_path = fencewalk;
    with more as (
      insert into checks (sandbox_id, probe, target, family)
      select id, '${PROBE}', 'copy ' || n, 'host' from sandboxes, generate_series(1, 24) n
      where name = 'eval-1' returning id, sandbox_id)
    insert into findings (check_id, cause_number, audit_id, opened_at, severity, reason, accepted, family, search_text)
    select id, (select max(number) from causes where sandbox_id = more.sandbox_id),
      gen_random_uuid(), now(), 'low', 'made up', false, 'host', E'\\n${PROBE}' from more`,
  );
  await page.goto(`probes/${PROBE}`);
  await page.getByText("measured this in 4 sandboxes").waitFor();
  await page.getByText("25 of 28").waitFor();
  await button("Next page").click();
  await page.getByText("3 of 28").waitFor();
  await page.goto("probes/egress.udp");
  await page.getByText("This probe runs in no sandbox.").waitFor();
  await expectFit(page, "idle probe");
});

test("an open page learns of a new probe, which can be found by its fix", async () => {
  await page.goto("probes?q=portcullis+lower");
  await page.getByText("No probe matches.").waitFor();
  const own = readFileSync("probes/egress/udp.yaml", "utf8")
    .replace("UDP datagram out", "A new door")
    .replace("Filter every", "Lower the portcullis on every");
  const probes = lab.folderWith({ "egress/own.yaml": own });
  writeFileSync(config, JSON.stringify({ ...settings, probes }));
  service.child.kill("SIGHUP");
  await expect.poll(() => service.output.stderr).toContain("reloaded the config");
  await page.clock.fastForward(30_000);
  await page.getByRole("link", { name: "A new door" }).waitFor();
});

test("two words are a search of the changes, and a refused target is told why", async () => {
  await page.goto("changes");
  await page.getByRole("searchbox").fill("two words");
  await page.getByText("No change matches.").waitFor();
  expect(faults).toEqual([]);

  await page.goto("register");
  await page.getByLabel("Name").fill("eval-3");
  for (const [target, cause] of [
    ["eval-3/app", 'target: the * in eval-* does not stand for "/"'],
    [`eval-${"3".repeat(250)}`, "target: give at most 253 characters"],
  ]) {
    await page.getByLabel("Target").fill(target);
    await button("Register").click();
    await page.getByRole("alert").getByText(cause).waitFor();
  }
});

test("the page shows the session that it has, and says why one ended", async () => {
  const [old, guest] = await Promise.all(
    ["old", "guest"].map((name) => newToken(service, name, "viewer")),
  );
  await service.request(`tokens/${old.id}`, "DELETE");
  const isShown = (who) => page.getByRole("banner").getByText(who).waitFor();
  // First as a change of the fragment, and then as a new page.
  for (const path of ["register", "changes"]) {
    await page.goto(`${path}#token=${old.token}`);
    await page.getByText("not valid. You are still logged in as FENCEWALK_TOKEN.").waitFor();
    await isShown("FENCEWALK_TOKEN · admin");
  }
  await expectFit(page, "refused link");
  await button("Dismiss").click();

  const second = await page.context().newPage();
  await second.goto(`./#token=${guest.token}`);
  await isShown("guest · viewer");
  expect(await tab("Tokens").count()).toBe(0);
  await button("Log out", second).click();
  await page.getByText("You logged out in another tab.").waitFor();
  await second.close();

  changes.length = 0;
  await page.getByLabel("Token").fill(guest.token);
  await button("Log in").dblclick();
  await isShown("guest · viewer");
  expect(changes).toEqual(["session"]);
  await service.request(`tokens/${guest.id}`, "DELETE");
  await page.getByText("Your session has ended.").waitFor();
  await expectFit(page, "ended session");
});
