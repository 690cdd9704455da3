import { setMaxListeners } from "node:events";
import { attempt, type Service, watchedPolicies, watchSelector } from "@fencewalk/service";

export interface Watches {
  /** Watches the selectors of the service's present config, in place of any before. */
  renew(): void;
  /** Resolves once the running audits are recorded, or cut off. */
  stop(): Promise<void>;
}

export function watchesOf(service: Service, cutOff: AbortSignal, onAlerts: () => void): Watches {
  const running = new Set<Promise<void>>();
  let end = new AbortController();
  return {
    renew: () => {
      end.abort();
      end = new AbortController();
      const { signal } = end;
      setMaxListeners(0, signal);
      for (const policy of watchedPolicies(service)) {
        const watch = attempt(service, "watch a selector", () =>
          watchSelector(service, policy, { signal, cutOff, onAlerts }),
        ).finally(() => running.delete(watch));
        running.add(watch);
      }
    },
    stop: async () => {
      end.abort();
      await Promise.all(running);
    },
  };
}
