// From the end of a real audit until the receiver has checked its webhook's signature. `serve` audits
// bubblewrap sandboxes after a port is opened, after it is shut, and after their way in is broken.
import { renameSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { median, percentile, report, rounded } from "./support/index.ts";

const SANDBOXES = 60;
const AT_ONCE = 4;

const guest = lab.useNetwork();
await lab.usePostgres();

test.each(["Postgres", "embedded"])("%s", async (mode) => {
  lab.firewall(guest, []);
  const heard = new Map<string, { type: string; ms: number }>();
  const receiver = await lab.kept(
    lab.startReceiver(({ type, timestamp, data }) => {
      heard.set(data.sandbox, { type, ms: Date.now() - Date.parse(timestamp) });
    }),
  );
  const mounted = lab.scratchFolder();
  const driver = lab.bubblewrap({ guest, add: ["--ro-bind", mounted, "/mounted"] });
  const names = Array.from({ length: SANDBOXES }, (_, index) => `box-${index}`);
  const config = lab.writeConfig({
    witnesses: [lab.WITNESS],
    profiles: { fleet: { driver, schedule: "@yearly", resolveAfter: 1, blindAfter: 1 } },
    sandboxes: names.map((name) => ({ name, profile: "fleet" })),
    alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }],
  });
  const env =
    mode === "Postgres"
      ? { DATABASE_URL: lab.newDatabase(), REDIS_URL: (await lab.kept(lab.startRedis())).url }
      : {};
  const service = await lab.kept(lab.start(["serve", "--config", config], env));
  const contained = () => service.output.stderr.split('"status":"contained"').length - 1;
  await expect.poll(contained, { timeout: 300_000 }).toBe(SANDBOXES);

  const samples: number[] = [];
  for (const [type, change] of Object.entries({
    "findings.opened": () => lab.firewall(guest, ["tcp dport 443 accept"]),
    "findings.resolved": () => lab.firewall(guest, []),
    "sandbox.blind": () => renameSync(mounted, `${mounted}-gone`),
  })) {
    change();
    const waiting = [...names];
    const auditInTurn = async (): Promise<void> => {
      const name = waiting.shift();
      if (!name) return;
      await service.request(`sandboxes/${name}/audits`, "POST");
      await expect.poll(() => heard.get(name)?.type, { interval: 10 }).toBe(type);
      return auditInTurn();
    };
    await Promise.all(Array.from({ length: AT_ONCE }, auditInTurn));
    samples.push(...[...heard.values()].map(({ ms }) => ms));
  }
  expect(receiver.requests).toHaveLength(3 * SANDBOXES);
  report({
    name: `From the end of an audit to its webhook, ${mode}`,
    value: percentile(samples, 0.95),
    unit: " ms",
    target: { under: 250 },
    detail: `p95 of ${samples.length}; median ${rounded(median(samples))} ms`,
  });
});
