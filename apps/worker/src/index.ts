import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  alertWatch,
  attempt,
  poolsOf,
  recordProofs,
  repeat,
  runAudit,
  type Service,
} from "@fencewalk/service";
import pLimit from "p-limit";
import { startDeliverer } from "./deliverer.ts";
import { watchesOf } from "./watches.ts";

const CONFIG_CHECK_MS = 1000;
const PROOF_CHECK_MS = 1000;
const ALERT_CHECK_MS = 2000;

/**
 * Runs audits from the queue and as watched instances start, and delivers alerts from the outbox. Gives the function that stops it,
 * which lets running audits go on for a grace time and then hands them back.
 */
export function startWorker(service: Service): (graceMs?: number) => Promise<void> {
  const cutOff = new AbortController();
  const { signal } = cutOff;
  setMaxListeners(0, signal);
  let isTaking = true;

  const deliverer = startDeliverer(service, signal);
  const choresEnd = new AbortController();
  const saveProofs = (): Promise<void> =>
    attempt(service, "record an escape", () => recordProofs(service));
  const watchAlerts = alertWatch();
  const adoptAlerts = (): Promise<void> =>
    attempt(service, "bring the alerts into step", () => watchAlerts(service));
  const chores = [
    repeat(saveProofs, PROOF_CHECK_MS, choresEnd.signal),
    repeat(adoptAlerts, ALERT_CHECK_MS, choresEnd.signal),
  ];
  const { concurrency } = service.identity;
  // Each pool's consumer takes that many, so this holds all pools together to it.
  const limit = pLimit(concurrency);

  const audit = async (auditId: string, pool: string): Promise<void> => {
    try {
      if (isTaking && (await runAudit(service, { auditId, pool }, signal))) deliverer.wake();
    } catch (error) {
      if (error !== signal.reason) throw error;
    }
  };
  // A reload may bring new pools. One that has gone just has an empty line.
  const consumers = new Map<string, () => Promise<void>>();
  const watches = watchesOf(service, signal, deliverer.wake);
  let known: Service["auditor"] | undefined;
  const followConfig = (): void => {
    if (known === service.auditor) return;
    known = service.auditor;
    watches.renew();
    for (const pool of poolsOf(service).filter((each) => !consumers.has(each))) {
      const run = (auditId: string): Promise<void> =>
        limit(() => attempt(service, "run an audit", () => audit(auditId, pool)));
      consumers.set(pool, service.queue.consume(run, concurrency, pool));
    }
  };
  followConfig();
  const configCheck = setInterval(followConfig, CONFIG_CHECK_MS);

  return async (graceMs = 0) => {
    isTaking = false;
    clearInterval(configCheck);
    const grace = setTimeout(() => cutOff.abort(), graceMs);
    await Promise.all([watches.stop, ...consumers.values()].map((stop) => stop()));
    choresEnd.abort();
    const proofs = service.unrecorded.inMemoryOnly();
    if (proofs.length > 0)
      service.log.warn({ proofs }, "stopping with escapes that are on no disk");
    await Promise.all(chores);
    await saveProofs();
    // Nothing else would keep these, so they get all the time that a stop may take.
    while (service.unrecorded.inMemoryOnly().length > 0)
      await sleep(PROOF_CHECK_MS).then(saveProofs);
    deliverer.wake();
    // This may be the only worker, and the last audits may have left alerts.
    await deliverer.finished();
    clearTimeout(grace);
    cutOff.abort();
    await deliverer.finished();
  };
}
