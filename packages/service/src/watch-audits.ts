import { REMEMBER_PROCESS_MS } from "@fencewalk/store";
import type { Service } from "./service.ts";

/** A longer gap between two looks means that this process, or the database, was away. */
const MAX_GAP_MS = 30_000;

/** Makes the chore that finds overdue audits and uploads. It counts only the time for which it has been looking. */
export function overdueWatch(): (service: Service) => Promise<void> {
  let watchedSince = new Date(0);
  let lookedAt = 0;
  return async ({ store, announcer, clock, log }) => {
    const now = clock.now();
    if (now.getTime() - lookedAt > MAX_GAP_MS) watchedSince = now;
    const blinded = await store.blindOverdue({ now, watchedSince }, announcer);
    blinded.push(...(await store.blindSilent({ now, watchedSince }, announcer)));
    lookedAt = clock.now().getTime();
    for (const news of blinded) log.warn(news, "a sandbox is blind");
  };
}

export function forgetSilentProcesses({ store, clock }: Service): Promise<void> {
  return store.forgetProcesses(new Date(clock.now().getTime() - REMEMBER_PROCESS_MS));
}
