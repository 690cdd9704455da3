// What the dashboard paints as acceptances and pauses come and go: live, and over several days.
import * as lab from "@fencewalk/lab/testing";
import { openServerStorage } from "@fencewalk/store";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { HOUR_MS, playAcceptanceStory, TRUTH } from "../tests/acceptance-story.ts";
import { NEVER } from "../tests/api/client.ts";
import { recorder } from "../tests/recorder.ts";
import { expectFit, greenThings, launchBrowser, openPage } from "./dashboard-browser.ts";

await lab.usePostgres();
const [redis, browser] = await Promise.all([lab.startRedis(), launchBrowser()]);
afterAll(() => Promise.all([browser.close(), redis.stop()]));

// No audit comes by itself, so whatever changes on a page did so without one.
const common = { families: ["host"], schedule: NEVER };
const config = lab.writeConfig({
  sandboxes: [
    { ...common, name: "agent", driver: lab.bubblewrap({ without: ["--seccomp"] }) },
    { ...common, name: "sealed", driver: lab.bubblewrap() },
  ],
});

async function startDashboard(role, databaseUrl = lab.newDatabase()) {
  const env = { DATABASE_URL: databaseUrl, REDIS_URL: redis.url };
  const service = await lab.start([role, "--config", config], env);
  const { page, faults, close } = await openPage(browser, service.url);
  // An open page keeps asking, so it is open only during its group's tests.
  beforeAll(async () => void (await page.goto(`./#token=${lab.TOKEN}`)));
  afterAll(() => close().then(() => service.stop()));
  return {
    ...{ service, page, faults },
    visit: (path) => page.evaluate((to) => history.pushState(null, "", `/${to}`), path),
    click: (name) => page.getByRole("button", { name, exact: true }).click(),
    banner: (name) => page.locator(".banner").getByRole("img", { name, exact: true }).waitFor(),
    lane: (name) => page.getByRole("slider", { name }),
    row: (name) => page.getByRole("row").filter({ has: page.getByRole("link", { name }) }),
  };
}

/** The states that a lane has painted, in order and without its gaps. */
function painted(lane) {
  return lane
    .locator(".span:not(.gap)")
    .evaluateAll((spans) => spans.map(({ classList }) => classList[1]).join(" "));
}

function isViolet(locator, property) {
  return locator.evaluate((element, name) => {
    const [red, green, blue] = getComputedStyle(element)[name].match(/\d+/g).map(Number);
    return blue > red && red > green;
  }, property);
}

describe("between audits", async () => {
  const { service, page, faults, visit, click, banner, lane, row } = await startDashboard("serve");
  const headline = page.getByRole("heading", { level: 1 });
  const status = () =>
    lab.fencewalk(["status"], { FENCEWALK_URL: service.url, FENCEWALK_TOKEN: lab.TOKEN });
  const expectLanes = async (last) => {
    for (const name of ["Whole sandbox", "All of host", "seccomp"]) {
      await expect.poll(() => painted(lane(name)), { message: name }).toMatch(last);
    }
  };
  let finding;

  test("an escape that is accepted turns violet everywhere", async () => {
    await headline.getByText("1 cause is open in agent").waitFor();
    [finding] = (await service.get("findings")).items;
    await visit(`findings/${finding.id}`);
    await click("Accept…");
    await page.getByLabel("Reason").fill("It runs inside gVisor.");
    await click("Accept");
    await banner("Accepted");

    await visit("");
    await headline.getByText("apart from 1 accepted cause").waitFor();
    await banner("Accepted");
    expect(await isViolet(page.locator(".emblem"), "color")).toBe(true);
    await expect.poll(() => row("agent").getByText("Accepted", { exact: true }).count()).toBe(2);
    await expect.poll(() => painted(lane("History of agent"))).toMatch(/accepted$/);
    expect(await greenThings(page, "tr:has-text('agent')")).toEqual([]);
    await expectFit(page, "accepted");
    expect(await status()).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^~ Every open/),
    });

    await visit("sandboxes/agent");
    await expectLanes(/accepted$/);
    await banner("Accepted");
    expect(await isViolet(lane("Whole sandbox").locator(".accepted"), "borderColor")).toBe(true);
    expect(await greenThings(page, ".timeline")).toEqual([]);
    await page.getByRole("table", { name: "Audits" }).getByText("Escaped").waitFor();
  });

  test("a paused sandbox is not green, even after an audit, and the headline says so", async () => {
    await visit("sandboxes/sealed");
    await banner("Contained");
    await click("Pause");
    await banner("Paused");
    await click("Audit now");
    await page.getByText("Audit done").waitFor();
    expect(await service.get("sandboxes/sealed")).toMatchObject({ state: "paused" });
    expect(await greenThings(page, ".banner")).toEqual([]);
    await expect
      .poll(() => lane("Whole sandbox").getAttribute("aria-valuetext"))
      .toMatch(/^No audit/);

    await visit("");
    await headline.getByText("1 of 2 sandboxes is paused.").waitFor();
    await expect.poll(() => row("sealed").getByText("Paused", { exact: true }).count()).toBe(2);
    expect(await greenThings(page, ".banner")).toEqual([]);
    expect(await row("sealed").locator(".badge.good").count()).toBe(0);
    expect(await status()).toMatchObject({ code: 3, stdout: expect.stringContaining("is paused") });
  });

  test("revoked, the escape is red at once, and its accepted time stays violet", async () => {
    await visit(`findings/${finding.id}`);
    await click("Revoke acceptance…");
    await click("Revoke");
    await banner("Open");
    await visit("sandboxes/agent");
    await expectLanes(/accepted escaped$/);
    await banner("Escaped");
    expect((await service.get("sandboxes/agent/audits")).items).toHaveLength(1);
    expect(faults).toEqual([]);
  });
});

describe("over several days", async () => {
  const databaseUrl = lab.newDatabase();
  const startMs = (Math.floor(Date.now() / HOUR_MS) - 126) * HOUR_MS;
  const { store, close } = await openServerStorage({
    ...{ databaseUrl, redisUrl: redis.url, migrationsFolder: "migrations", log: console },
  });
  const fleet = recorder(store);
  const ago = (seconds) => new Date(Date.now() - seconds * 1000);
  const resolver = (address) => ({ facts: { resolvers: { resolver: address } } });

  await fleet.configure(["former"], new Date(startMs - 9 * HOUR_MS));
  await fleet.audited("former", new Date(startMs - 9 * HOUR_MS), { a: "contained" });
  const others = ["alpha", "beta", "dark", "mended"].map((name) => {
    return { name, schedule: NEVER, policyHash: "v1", blindAfter: 1 };
  });
  await playAcceptanceStory(store, startMs, others);
  for (const [place, a] of ["escaped", "contained", "contained"].entries())
    await fleet.audited("alpha", ago(12_000 - place * 100), { a }, resolver("10.0.0.9"));
  for (const [name, seconds, address] of [
    ["alpha", 100, "10.0.0.1"],
    ["beta", 60, "10.0.0.2"],
  ]) {
    await fleet.audited(name, ago(9000), { a: "contained" }, resolver("10.0.0.9"));
    await fleet.audited(name, ago(seconds), { a: "escaped" }, resolver(address));
  }
  await fleet.audited("dark", ago(9000), { a: { verdict: "inconclusive", reason: "No entry." } });
  await fleet.audited("mended", ago(90_000), { a: "escaped" });
  await fleet.audited("mended", ago(30_000), { a: "contained" });
  await close();
  const { service, page, faults, visit, click, banner, lane, row } = await startDashboard(
    "api",
    databaseUrl,
  );
  const statesOf = (name) => TRUTH[name].replace(/ \d+,?/g, "");

  test("every lane has each stretch, at its true length", async () => {
    await visit("sandboxes?range=7d");
    for (const name of Object.keys(TRUTH)) {
      await expect.poll(() => painted(lane(`History of ${name}`))).toBe(statesOf(name));
    }
    await visit("sandboxes/api?range=7d");
    for (const name of ["Whole sandbox", "All of egress", "UDP datagram out, a"]) {
      await expect.poll(() => painted(lane(name))).toBe(statesOf("api"));
      const hours = await lane(name)
        .locator(".accepted")
        .evaluateAll((spans) => spans.map(({ style }) => (parseFloat(style.width) / 100) * 168));
      expect(hours.map(Math.round)).toEqual([24, 22]);
    }
    await page.getByRole("row").filter({ hasText: "Accepted" }).getByRole("link").first().click();
    await page.getByRole("heading", { name: "Audit of api" }).waitFor();
    await banner("Accepted");
  });

  test("a contained audit is not green while its finding is open", async () => {
    await visit("sandboxes/mended?range=7d");
    await banner("Open");
    await expect.poll(() => painted(lane("Whole sandbox"))).toBe("escaped open");
    await expectFit(page, "open");
  });

  test("one cause in two sandboxes is told once, and each has its own change and time", async () => {
    await visit("?range=7d");
    const times = [];
    for (const [name, address] of [
      ["alpha", "10.0.0.1"],
      ["beta", "10.0.0.2"],
    ]) {
      const group = page.locator(".places > li").filter({ hasText: name });
      expect(await group.locator("code").first().innerText()).toMatch(`10.0.0.9 to ${address}`);
      times.push(Date.parse(await group.locator("time").getAttribute("datetime")));
    }
    expect(await page.locator(".entry").count()).toBe(1);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(40_000);
  });

  test("a cause that was fixed is not green once it is back, and leads to the new one", async () => {
    const [back, fixed] = (await service.get("causes?sandbox=alpha")).items;
    expect(fixed.resolution).toBe("fixed");
    await visit(`causes/${fixed.number}`);
    const link = page.getByRole("link", { name: "It has opened again since." });
    await link.waitFor();
    await banner("Stale");
    await link.click();
    await page.getByRole("heading", { name: `Cause ${back.number}` }).waitFor();
    await banner("Open");
  });

  test("the list says why a sandbox is blind, and finds a retired one", async () => {
    await visit("sandboxes?range=7d");
    await page.getByRole("cell", { name: "No entry." }).waitFor();
    await lane("History of former").waitFor();
    await expectFit(page, "sandboxes");
    await visit("sandboxes?range=1h");
    await row("former").waitFor({ state: "detached" });
    await page.getByRole("link", { name: /1\sretired/ }).click();
    await row("former").getByText("Retired").first().waitFor();
    await visit("sandboxes?q=r");
    await row("dark").waitFor();
    await row("former").getByRole("link").click();
    await banner("Retired");
    await expect.poll(() => painted(lane("Whole sandbox"))).toBe("contained");
    expect(faults).toEqual([]);
  });

  test("one that is retired with an escape is not clean, until its findings are closed", async () => {
    lab.sqlOn(
      databaseUrl,
      "update fencewalk.sandboxes set profile = 'job', target = name where name = 'beta'",
    );
    await service.request("sandboxes/beta", "DELETE");
    await visit("sandboxes/beta");
    await page.getByText("its findings stay open until a person closes them").waitFor();
    await banner("Escaped");
    await expect.poll(() => painted(lane("Whole sandbox"))).toMatch(/escaped open$/);
    await click("Close findings…");
    await page.getByLabel("Reason").fill("The job is over.");
    await click("Close");
    await page.getByText("Closed 1 finding.").waitFor();
    await page
      .locator(".banner")
      .getByRole("img", { name: "Escaped" })
      .waitFor({ state: "detached" });
    expect(faults).toEqual([]);
  });
});
