// A receiver fails and is mended, as the dashboard, the health, the heartbeat and the metrics show it.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { fleetOf } from "../faults/alerting-stage.ts";
import { greenThings, launchBrowser, openPage } from "./dashboard-browser.ts";

const { kept } = lab;
await lab.usePostgres();

test("a failing receiver is a problem everywhere, until it is mended and tried", async () => {
  const [answers, beats] = [[], []];
  const receiver = { status: 503, headers: { "retry-after": "3600" } };
  const { url } = await kept(
    lab.serveHttp("127.0.0.1", 0, (request, response) => {
      if (request.method === "GET") return beats.push(1) && response.end();
      answers.push(receiver.status);
      response.writeHead(receiver.status, receiver.headers).end("Down for <b>repairs</b>");
    }),
  );
  const fleet = fleetOf(["a"]);
  const secret = `whsec_${"A".repeat(44)}`;
  const config = {
    sandboxes: fleet.sandboxes,
    alerts: [{ name: "ops", type: "webhook", url, secret }],
  };
  const env = await lab.newServers();
  const serve = (more) =>
    kept(lab.start(["serve", "--config", lab.writeConfig({ ...config, ...more })], env));
  const first = await serve();
  for (const change of [fleet.open, fleet.shut]) {
    change("a");
    await first.audit("a");
  }
  await expect
    .poll(() => first.get("destinations"))
    .toMatchObject({ items: [{ state: "failing" }] });
  await first.stop();
  const dayAgo = "failing_since - interval '26 hours'";
  lab.sqlOn(env.DATABASE_URL, `update fencewalk.deliveries set failing_since = ${dayAgo}`);

  const service = await serve({ service: { heartbeat: `${url}/beat` } });
  const client = { FENCEWALK_URL: service.url, FENCEWALK_TOKEN: lab.TOKEN };
  const isUp = async () => {
    const headers = { authorization: `Bearer ${lab.TOKEN}` };
    const text = await (await fetch(`${service.url}/metrics`, { headers })).text();
    return /^fencewalk_destination_up{destination="ops"} (\d)/m.exec(text)[1];
  };
  expect(await lab.fencewalk(["status"], client)).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/ops has been failing since.*HTTP\s+503/s),
  });
  expect(await isUp()).toBe("0");
  await expect
    .poll(() => service.output.stderr)
    .toMatch(/ops has been failing.*withheld the heartbeat/);
  expect(beats).toEqual([]);

  const browser = await launchBrowser();
  const { page, faults } = await openPage(browser, service.url);
  try {
    await page.goto(`./#token=${lab.TOKEN}`);
    await page.getByText("ops has been failing").first().waitFor();
    await page.goto("deliveries");
    await page.getByText("The receiver asked for a pause").waitFor();
    const text = await page.locator("main").innerText();
    expect(text).toMatch(/Began to fail.*HTTP 503.*Down for <b>repairs<\/b>/);
    expect(text).toContain("Waits behind an earlier alert");
    expect(text).not.toContain("overdue");
    expect(await greenThings(page, "main")).toEqual([]);

    Object.assign(receiver, { status: 200, headers: {} });
    await page.getByRole("button", { name: "Try now" }).click();
    await page.getByText("Active").waitFor();
    await expect.poll(() => answers).toEqual([503, 200, 200]);
    await page.getByRole("link", { name: "#1" }).first().click();
    await page.waitForURL("**/findings/1");
    expect(faults).toEqual([]);
  } finally {
    await browser.close();
  }
  expect([await isUp(), (await service.get("health")).problems]).toEqual(["1", []]);
  await expect.poll(() => beats).toHaveLength(1);
}, 180_000);
