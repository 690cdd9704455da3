import { plainText } from "@fencewalk/core";
import { answers } from "./answers.ts";
import type { Service } from "./service.ts";

/** The pools whose audits this process takes. */
export function poolsOf({ identity, config }: Service): string[] {
  if (!identity.is("worker")) return [];
  return [...new Set(identity.pools ?? config.sandboxIndex.entries.map(({ pool }) => pool))].sort();
}

/** Shows in the database that this process is there. Throws a UsageError at a newer schema. */
export async function reportIn(service: Service): Promise<void> {
  const { store, clock, identity } = service;
  await clock.setBy(service.checkIn);
  const common = {
    // The queue logs its own errors.
    reachesQueue: await answers(service.queue),
    host: identity.host,
    pid: process.pid,
    version: identity.version,
    startedAt: new Date(clock.now().getTime() - performance.now()),
    seenAt: clock.now(),
    configHash: service.configHash,
    clockAheadS: Math.round(clock.aheadMs / 1000),
  };
  for (const [role, id] of identity.ids) {
    const work =
      role === "worker"
        ? {
            pools: poolsOf(service),
            concurrency: identity.concurrency,
            witnesses: identity.witnesses,
          }
        : { pools: [], concurrency: null, witnesses: [] };
    await store.noteProcess({ id, role, ...common, ...work });
  }
  // Only now: while the database refuses writes, no lease can be renewed.
  identity.noteContact();
}

export async function signOff({ store, identity, clock }: Service): Promise<void> {
  for (const id of identity.ids.values()) await store.removeProcess(id, clock.now());
}

/** Finds how the witnesses are, for the next report, and logs what has changed. */
export async function lookAtWitnesses(service: Service): Promise<void> {
  const { identity, clock, log } = service;
  const found = await service.reloadGate.pass(() => service.auditor.witnessStates());
  const shown = (text: string): string => plainText(service.config.redact(text), 500);
  const before = identity.witnesses;
  identity.witnesses = found.map(({ witness, trouble }) => ({
    name: witness.name,
    trouble: trouble ? shown(`${trouble.detail} ${trouble.fix}`) : null,
    checkedAt: clock.now().toISOString(),
  }));
  for (const { name: witness, trouble: cause } of identity.witnesses) {
    const wasDown = before.some(({ name, trouble }) => name === witness && trouble);
    if (cause && !wasDown) log.error({ witness, cause }, "a witness is down");
    if (!cause && wasDown) log.info({ witness }, "a witness is up again");
  }
}
