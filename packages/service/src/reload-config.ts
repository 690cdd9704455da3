import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "@fencewalk/core";
import type { Auditor } from "@fencewalk/engine";
import { adoptConfig, renewChangedSandboxes } from "./adopt-config.ts";
import { attempt, causeOf } from "./attempt.ts";
import { type Service, settingsOf } from "./service.ts";

const QUIET_WAIT_MS = 5000;

async function replace(service: Service, next: Auditor, emptied: Promise<unknown>): Promise<void> {
  // New witnesses need the old ones' ports, on which the running audits still listen.
  if (!service.auditor.hasWitnessesOf(next)) await emptied;
  const settings = settingsOf(next, service);
  // A signal alone, as from a log rotation, must not bring an old file back.
  const mayReturn = settings.configHash === service.configHash ? "never" : "always";
  if (service.identity.is("scheduler")) await adoptConfig({ ...service, ...settings }, mayReturn);
  Object.assign(service, settings);
  await next.takeOver(service.auditor);
  service.auditor = next;
  await attempt(service, "renew changed sandboxes", () => renewChangedSandboxes(service));
}

/** Changes the running service to the config that `read` gives, or logs why not. Never rejects. */
export async function reloadConfig(service: Service, read: () => Promise<Auditor>): Promise<void> {
  const { reloadGate, log } = service;
  try {
    await reloadGate.hold(async (emptied) => {
      // Parsing a large file takes seconds, in which this process's witnesses would not answer.
      await Promise.race([emptied, sleep(QUIET_WAIT_MS, undefined, { ref: false })]);
      await replace(service, await read(), emptied);
    });
    log.info({ config: service.configHash }, "reloaded the config");
  } catch (error) {
    const cause = causeOf(service, error);
    const what = error instanceof UsageError ? "refused the new config" : "could not reload";
    log.error({ cause }, `${what}; the old config keeps running`);
  }
}
