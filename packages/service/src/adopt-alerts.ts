import type { Config } from "@fencewalk/core";
import type { Service } from "./service.ts";

/**
 * Makes a worker's chore that brings the destinations into step once its config is in use. It does
 * so again when the last process has that config, since one with another posts by its own routes.
 */
export function alertWatch(): (service: Service) => Promise<void> {
  let done: { config: Config; isShared: boolean } | undefined;
  return async ({ store, clock, config, configHash, announcer }) => {
    if ((await store.currentConfig())?.hash !== configHash) {
      done = undefined;
      return;
    }
    const processes = await store.listProcesses(clock.now());
    const isShared = processes.every((each) => !each.alive || each.configHash === configHash);
    if (done?.config !== config || (isShared && !done.isShared)) {
      await store.adoptDestinations(clock.now(), announcer);
      await store.catchUpAlerts(clock.now(), announcer);
    }
    done = { config, isShared };
  };
}
