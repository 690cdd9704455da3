import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { build } from "esbuild";
import { test } from "vitest";
import { environmentOf, fleetOf, MODES } from "./alerting-stage.ts";

/** The last first, so that what one death leaves behind is not cleared up before the next. */
const STEPS = ["settled", "answered", "taken", "recorded", "recording"];

await lab.usePostgres();
const folder = lab.scratchFolder();
symlinkSync("/opt/fencewalk/node_modules", `${folder}/node_modules`);
await build({
  entryPoints: ["lab/faults/die-at-step.ts"],
  outfile: `${folder}/die-at-step.mjs`,
  ...{ bundle: true, format: "esm", platform: "node", external: ["@electric-sql/pglite"] },
  // The engine finds its probes and scouts from where the command's bundle is.
  define: { "import.meta.url": '"file:///opt/fencewalk/apps/cli/dist/main.js"' },
  banner: {
    js: 'import { createRequire as newRequire } from "node:module"; const require = newRequire(import.meta.url);',
  },
});

test.concurrent.for(MODES)(
  "%s: kill -9 at each step loses no event, makes none twice, and keeps their order",
  { timeout: 400_000 },
  async (mode, { expect, onTestFinished }) => {
    const keep = lab.keeper(onTestFinished);
    const env = await environmentOf(mode, keep);
    const starting = [lab.startReceiver(), lab.startSlack(), lab.startPagerDuty()];
    const [hook, slack, pager] = await Promise.all(starting.map(keep));
    const fleet = fleetOf(STEPS);
    const data = lab.scratchFolder();
    const config = lab.writeConfig({
      sandboxes: fleet.sandboxes,
      alerts: [
        { name: "hook", type: "webhook", url: hook.url, secret: hook.secret },
        { name: "chat", type: "slack", url: slack.url, group: false },
        {
          name: "pager",
          type: "pagerduty",
          url: pager.url,
          secret: pager.routingKey,
          group: false,
        },
      ],
    });

    async function dieAtEachStepAndRecover(change, events) {
      for (const step of STEPS) {
        change(step);
        const words = [...lab.NODE_FLAGS, `${folder}/die-at-step.mjs`, config, data, step];
        const child = spawn("node", words, { env: { ...process.env, ...env }, stdio: "inherit" });
        expect([step, ...(await once(child, "exit"))]).toEqual([step, null, "SIGKILL"]);
      }
      const service = await keep(lab.start(["serve", "--config", config, "--data", data], env));
      await Promise.all(STEPS.map((step) => service.audit(step)));
      const states = async () => (await service.get("deliveries")).items.map(({ state }) => state);
      await expect.poll(states, { timeout: 90_000 }).toEqual(Array(3 * events).fill("delivered"));
      await service.stop();
    }

    await dieAtEachStepAndRecover(fleet.open, STEPS.length);
    expect(pager.incidents.map(({ isOpen }) => isOpen)).toEqual(STEPS.map(() => true));
    await dieAtEachStepAndRecover(fleet.shut, 2 * STEPS.length);
    expect(pager.incidents.map(({ isOpen }) => isOpen)).toEqual(STEPS.map(() => false));

    for (const step of STEPS) {
      // Only an answer that died with the process makes a repeat, and that has the same id.
      const times = (text) => Array(step === "answered" ? 2 : 1).fill(text);
      const requests = hook.requests.filter(({ event }) => event.data.sandbox === step);
      expect(requests.map(({ event }) => event.type)).toEqual(
        ["findings.opened", "findings.resolved"].flatMap(times),
      );
      expect(new Set(requests.map(({ id }) => id)).size).toBe(2);
      const said = slack.messages.map(({ text }) => text.split(":")[0]);
      expect([...new Set(said.filter((text) => text.endsWith(step)))]).toEqual([
        `Opened in ${step}`,
        `Resolved in ${step}`,
      ]);
    }
  },
);
