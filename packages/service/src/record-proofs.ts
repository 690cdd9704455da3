import { queueRequestedAudit } from "./queue-audits.ts";
import type { Service } from "./service.ts";

/** Records the escapes that no recorded audit holds, and has their sandboxes audited again. */
export function recordProofs(service: Service): Promise<void> {
  return service.unrecorded.drain(async (proof) => {
    const { store, clock, announcer, log } = service;
    if (!(await store.recordProof(proof, clock.now(), announcer))) return;
    const { sandbox, provedAt, escapes } = proof;
    log.warn({ sandbox, provedAt, escapes: escapes.length }, "recorded an escape after its audit");
    const id = await store.requestAudit(sandbox, clock.now());
    if (id) await queueRequestedAudit(service, id);
  });
}
