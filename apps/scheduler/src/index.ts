import {
  attempt,
  configWatch,
  forgetSilentProcesses,
  heartbeat,
  overdueWatch,
  pruneEndedInstances,
  pruner,
  queueDueAudits,
  queueStrandedAudits,
  type Service,
} from "@fencewalk/service";
import cron from "node-cron";

const choresUntil = (stop: AbortSignal) => [
  { what: "queue due audits", everyMs: 0, run: queueDueAudits },
  {
    what: "alert on expired acceptances",
    everyMs: 0,
    run: ({ store, announcer, clock }: Service) => store.expireAcceptances(clock.now(), announcer),
  },
  { what: "sweep for stranded audits", everyMs: 5000, run: queueStrandedAudits },
  { what: "look for overdue audits", everyMs: 5000, run: overdueWatch() },
  { what: "finish a change of config", everyMs: 5000, run: configWatch() },
  { what: "forget silent processes", everyMs: 5 * 60_000, run: forgetSilentProcesses },
  {
    what: "forget the ids of old uploads",
    everyMs: 5 * 60_000,
    run: ({ store, clock }: Service) => store.forgetUploads(clock.now()),
  },
  { what: "send the heartbeat", everyMs: 3000, run: heartbeat(stop) },
  { what: "prune unchanged audits", everyMs: 0, run: pruner() },
  { what: "prune ended instances", everyMs: 60_000, run: pruneEndedInstances },
  {
    what: "maintain the database",
    everyMs: 5 * 60_000,
    run: (service: Service) => service.maintain(),
  },
];

const silent = (): void => {};

/** One tick a second. What is due stands in Postgres, so a missed tick loses nothing. */
export function startScheduler(service: Service): () => Promise<void> {
  const stopping = new AbortController();
  const chores = choresUntil(stopping.signal).map((chore) => ({ ...chore, dueAt: 0 }));
  // Side by side: one that waits for the queue must not hold up the one that would tell of it.
  const running = new Map<string, Promise<void>>();
  const tick = (): void => {
    for (const chore of chores) {
      if (running.has(chore.what) || performance.now() < chore.dueAt) continue;
      chore.dueAt = performance.now() + chore.everyMs;
      const round = attempt(service, chore.what, () => chore.run(service));
      running.set(
        chore.what,
        round.finally(() => running.delete(chore.what)),
      );
    }
  };
  // node-cron would warn of each missed tick, on standard output.
  const logger = { info: silent, warn: silent, error: silent, debug: silent };
  const task = cron.schedule("* * * * * *", tick, { timezone: "UTC", logger });
  tick();
  return async () => {
    await task.destroy();
    stopping.abort();
    await Promise.all(running.values());
  };
}
