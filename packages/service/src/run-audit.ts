import { setTimeout as sleep } from "node:timers/promises";
import { type Audit, plainText, type SandboxConfig } from "@fencewalk/core";
import { type Lease, type Recorded, WORKER_LEASE_MS } from "@fencewalk/store";
import { attempt, causeOf } from "./attempt.ts";
import { historyOf, keepProof, type Subject } from "./keep-proofs.ts";
import { policyFor } from "./policies.ts";
import type { Service } from "./service.ts";

/** An audit, and the pool from whose line it came. */
interface Job {
  auditId: string;
  pool: string;
}

const RECORD_TRIES = 120;
const RECORD_RETRY_MS = 1000;
/** Or a worker with an old config would empty the queue before the others got anything from it. */
const REFUSAL_PAUSE_MS = 200;

/** Gives the cause. The audit is taken again once its lease ends; if it keeps failing, the alert names it. */
function noteFailure(service: Service, lease: Lease, error: unknown): string {
  const cause = plainText(causeOf(service, error));
  // The database may be what failed, and the caller logs the cause in any case.
  service.store.noteFailure(lease, cause).catch(() => {});
  return cause;
}

function hold(service: Service, lease: Lease, ms: number): Promise<void> {
  const until = new Date(service.clock.now().getTime() + ms);
  return attempt(service, "update a lease", () => service.store.holdAudit(lease, until));
}

async function holding<T>(service: Service, lease: Lease, work: () => Promise<T>): Promise<T> {
  const renewal = setInterval(hold, WORKER_LEASE_MS / 3, service, lease, WORKER_LEASE_MS);
  try {
    return await work();
  } finally {
    clearInterval(renewal);
  }
}

/**
 * Waits out a database that is briefly away. Tries that fail renew no lease, so an audit that the
 * database refuses comes to be overdue.
 */
async function record(
  service: Service,
  lease: Lease,
  audit: Audit,
  signal: AbortSignal,
): Promise<Recorded | undefined> {
  const write = (): Promise<Recorded | undefined> =>
    service.store.recordAudit(lease, audit, service.announcer);
  for (let tries = 1; ; tries++) {
    try {
      return await holding(service, lease, write);
    } catch (error) {
      if (tries === RECORD_TRIES || signal.aborted) throw error;
      if (tries === 1) {
        const cause = noteFailure(service, lease, error);
        service.log.warn({ sandbox: lease.sandbox, cause }, "waiting to record an audit");
      }
      await sleep(RECORD_RETRY_MS);
    }
  }
}

function subjectOf({ sandbox, sandboxId, origin }: Lease): Subject {
  return { sandbox, sandboxId, ...origin };
}

/** Whatever becomes of the audit, its escapes are recorded. */
async function recordKeepingProof(
  service: Service,
  lease: Lease,
  audit: Audit,
  signal: AbortSignal,
): Promise<Recorded | undefined> {
  const kept = keepProof(service, subjectOf(lease), lease, audit);
  try {
    const recorded = await record(service, lease, audit, signal);
    if (recorded) await kept?.forget();
    return recorded;
  } finally {
    kept?.release();
  }
}

async function auditUnderLease(
  service: Service,
  lease: Lease,
  sandbox: SandboxConfig,
  signal: AbortSignal,
): Promise<Audit> {
  const startedAt = service.clock.now().toISOString();
  try {
    const options = { signal, history: historyOf(service, subjectOf(lease), lease) };
    const audit = await holding(service, lease, () => service.auditor.audit(sandbox, options));
    return { ...audit, startedAt };
  } catch (error) {
    if (signal.aborted) await hold(service, lease, 0);
    else noteFailure(service, lease, error);
    throw error;
  }
}

async function takeAndRun(
  service: Service,
  { auditId, pool }: Job,
  signal: AbortSignal,
): Promise<boolean> {
  if (signal.aborted) return false;
  const { store, queue, policies, identity, log } = service;
  const now = service.clock.now();
  const taking = await store.takeAudit(
    auditId,
    now,
    (name, origin) => policyFor(policies, name, origin)?.hash,
    { pool, mayRetake: identity.trustsLeases() },
  );
  if ("refusal" in taking) {
    if (taking.refusal === "other-policy") {
      log.warn({ sandbox: taking.sandbox }, "left an audit to a process with the current config");
      await sleep(REFUSAL_PAUSE_MS);
    }
    return false;
  }
  const { lease } = taking;
  const policy = policyFor(policies, lease.sandbox, lease.origin);
  if (!policy) return false;
  const audit = await auditUnderLease(service, lease, policy.sandbox, signal);
  const news = await recordKeepingProof(service, lease, audit, signal);
  const { sandbox, durationMs, warnings } = audit;
  const about = {
    sandbox,
    auditId,
    pool,
    lagMs: Math.max(0, now.getTime() - lease.slot.getTime()),
  };
  if (!news) {
    log.warn(
      { ...about, status: audit.status },
      "kept only the escapes of an audit that another worker took over, or whose sandbox was retired",
    );
    return false;
  }
  const { status, opened, resolved } = news;
  log.info({ ...about, status, durationMs, opened, resolved, warnings }, "audit");

  await attempt(service, "queue the next audit", async () => {
    const waiting = await store.waitingAudit(lease.sandboxId);
    if (waiting) await queue.add([waiting], pool);
  });
  return opened + resolved > 0;
}

/** Takes one queued audit, runs it and records it. Says whether that left alerts to deliver. */
export function runAudit(service: Service, job: Job, signal: AbortSignal): Promise<boolean> {
  return service.reloadGate.pass(() => takeAndRun(service, job, signal));
}
