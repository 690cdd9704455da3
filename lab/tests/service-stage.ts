// A service that audits one sandbox every second, behind a firewall, and has a webhook.
import * as lab from "@fencewalk/lab/testing";
import { expect } from "vitest";

const { bubblewrap, firewall, kept } = lab;

export const MODES = {
  embedded: () => ({}),
  "Postgres and Redis": lab.newServers,
};

export async function setUp(guest, mode, sandbox = {}) {
  firewall(guest, []);
  const receiver = await kept(lab.startReceiver());
  const env = await MODES[mode]();
  const gate = lab.turnstile();
  const driver = { type: "command", argv: [...gate.enter, ...bubblewrap({ guest }).argv] };
  const config = lab.writeConfig({
    witnesses: [lab.WITNESS],
    sandboxes: [{ name: "agent", driver, schedule: "* * * * * *", ...sandbox }],
    alerts: [{ name: "ops", type: "webhook", url: receiver.url, secret: "${HOOK_SECRET}" }],
  });
  const words = ["serve", "--config", config, "--data", lab.scratchFolder()];
  const serve = (more) => kept(lab.start(words, { ...env, HOOK_SECRET: receiver.secret, ...more }));
  const setFirewall = (rules) => gate.whileEmpty(() => firewall(guest, rules));
  return { receiver, serve, words, env, setFirewall };
}

export const audits = async (service) => (await service.get("sandboxes/agent/audits")).items;

export async function moreAudits(service, count) {
  const wanted = (await audits(service)).length + count;
  await expect.poll(async () => (await audits(service)).length).toBeGreaterThanOrEqual(wanted);
}
