import { attempt } from "./attempt.ts";
import type { Service } from "./service.ts";

async function enqueue({ store, queue }: Service, ids: readonly string[]): Promise<void> {
  for (const { auditIds, pool, wereBegun } of await store.linesOf(ids)) {
    await queue.add(auditIds, pool, wereBegun);
  }
}

export async function queueDueAudits(service: Service): Promise<void> {
  await enqueue(service, await service.store.claimDueAudits(service.clock.now()));
}

export async function queueStrandedAudits(service: Service): Promise<void> {
  await enqueue(service, await service.store.strandedAudits(service.clock.now()));
}

/** The request is safe in Postgres: if the queue is down, a sweep picks it up. */
export function queueRequestedAudit(service: Service, id: string): Promise<void> {
  return attempt(service, "queue an audit", () => enqueue(service, [id]));
}
