import { attempt, deliverAlerts, type Service, Wakeup } from "@fencewalk/service";

const OUTBOX_POLL_MS = 1000;

export interface Deliverer {
  /** Looks in the outbox now, rather than at the next poll. */
  wake(): void;
  finished(): Promise<unknown>;
}

/** Each destination has a round of its own, so that a slow one delays no other. */
export function startDeliverer(service: Service, stop: AbortSignal): Deliverer {
  const rounds = new Map<string, { wakeup: Wakeup; ended: Promise<void> }>();
  const round = async (name: string, wakeup: Wakeup): Promise<void> => {
    do {
      await attempt(service, "deliver alerts", () => deliverAlerts(service, name, wakeup, stop));
    } while (wakeup.isSignalled && !stop.aborted);
    rounds.delete(name);
  };
  const wake = (): void => {
    for (const { name } of service.config.alerts) {
      const running = rounds.get(name);
      const wakeup = running?.wakeup ?? new Wakeup();
      if (running) wakeup.signal();
      else rounds.set(name, { wakeup, ended: round(name, wakeup) });
    }
  };
  void attempt(service, "listen for alerts", () => service.watchOutbox(wake));
  // For retries, and for what came while the database was away.
  const poll = setInterval(wake, OUTBOX_POLL_MS);
  stop.addEventListener("abort", () => clearInterval(poll));
  return { wake, finished: () => Promise.all([...rounds.values()].map(({ ended }) => ended)) };
}
