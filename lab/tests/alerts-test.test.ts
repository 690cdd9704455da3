import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";

test("alerts test says how each alert went, and leaves no incident open", async () => {
  const starting = [lab.startReceiver(), lab.startSlack(), lab.startPagerDuty()];
  const [hook, slack, pager] = await Promise.all(starting.map(lab.kept));
  const config = lab.writeConfig({
    sandboxes: [{ name: "agent", driver: { type: "command", argv: ["${NOT_SET}"] } }],
    alerts: [
      {
        name: "hook",
        type: "webhook",
        url: hook.url,
        secret: [`whsec_${"A".repeat(32)}`, hook.secret],
      },
      { name: "chat", type: "slack", url: slack.url },
      { name: "pager", type: "pagerduty", url: pager.url, routingKey: pager.routingKey },
      { name: "typo", type: "slack", url: `${slack.url}x` },
    ],
  });
  const run = (...names) => lab.fencewalk(["alerts", "test", ...names, "--config", config]);

  const { code, stdout } = await run();
  expect(stdout.match(/^[✓✗].*/gm)).toEqual([
    "✓ hook (webhook): Delivered: HTTP 204.",
    "✓ chat (slack): Delivered: HTTP 200.",
    "✓ pager (pagerduty): A test incident was opened and resolved: HTTP 202.",
    "✗ typo (slack): Not delivered: HTTP 404: no_service.",
  ]);
  expect(code).toBe(3);
  expect(pager.incidents).toMatchObject([{ isOpen: false }]);

  expect(await run("hook")).toMatchObject({ code: 0 });
  expect(hook.requests.map(({ event }) => event.type)).toEqual(["alert.test", "alert.test"]);
  expect(slack.messages).toHaveLength(1);
  expect(await run("pagr")).toMatchObject({ code: 2, stderr: expect.stringContaining('"pager"') });
});
