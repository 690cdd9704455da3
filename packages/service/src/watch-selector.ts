// Audits a selector's instances as they start. That cannot wait for the queue, or for the audit before.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Audit } from "@fencewalk/core";
import type { WatchOptions } from "@fencewalk/engine";
import type { Claim, Watched } from "@fencewalk/store";
import pLimit from "p-limit";
import { attempt, causeOf } from "./attempt.ts";
import { historyOf, keepProof, type Subject } from "./keep-proofs.ts";
import type { Policy } from "./policies.ts";
import { poolsOf } from "./presence.ts";
import { queueRequestedAudit } from "./queue-audits.ts";
import type { Service } from "./service.ts";

/** A job does not wait for the database, so after this it is audited unclaimed. */
const CLAIM_WAIT_MS = 500;
/** How long a record waits in memory for the database. The escapes in it are kept for good. */
const RECORD_WAIT_MS = 10 * 60_000;
const RECORD_RETRY_MS = 1000;

export interface WatchSignals extends Pick<WatchOptions, "signal"> {
  cutOff: AbortSignal;
  /** An audit has left alerts to deliver. */
  onAlerts(): void;
}

/** The sandboxes that this process is to watch. */
export function watchedPolicies(service: Service): Policy[] {
  const pools = poolsOf(service);
  return [...service.policies.values()].filter(
    ({ sandbox }) => sandbox.watch && pools.includes(sandbox.pool),
  );
}

/** Writes one after the other, in order, and waits out a database that is away. */
function writerOf(cutOff: AbortSignal): <Answer>(write: () => Promise<Answer>) => Promise<Answer> {
  const inTurn = pLimit(1);
  return (write) => {
    const giveUpAtMs = performance.now() + RECORD_WAIT_MS;
    return inTurn(async () => {
      for (;;) {
        try {
          return await write();
        } catch (error) {
          if (cutOff.aborted || performance.now() > giveUpAtMs) throw error;
          await sleep(RECORD_RETRY_MS);
        }
      }
    });
  };
}

/** Ends once the watch has, and all that it saw is recorded. */
export async function watchSelector(
  service: Service,
  { sandbox, hash: policyHash }: Policy,
  { signal, cutOff, onAlerts }: WatchSignals,
): Promise<void> {
  const { store, auditor, clock, log } = service;
  const watched: Watched = { name: sandbox.name, policyHash };
  const write = writerOf(cutOff);
  let last: Claim | undefined;
  const begun = store.readWatch(sandbox.name).catch(() => undefined);

  const subjectOf = ({ sandboxId }: Claim): Subject => ({
    sandbox: sandbox.name,
    sandboxId,
    target: null,
  });
  const record = async (claim: Claim, audit: Audit): Promise<void> => {
    const auditId = randomUUID();
    const kept = keepProof(service, subjectOf(claim), { ...claim, auditId, take: 0 }, audit);
    try {
      const news = await write(() =>
        store.recordStartAudit(watched, auditId, audit, service.announcer),
      );
      if (!news) return;
      await kept?.forget();
      const { instances, durationMs, warnings } = audit;
      log.info(
        { sandbox: sandbox.name, auditId, instances, ...news, durationMs, warnings },
        "audit",
      );
      if (news.opened + news.resolved > 0) onAlerts();
    } finally {
      kept?.release();
    }
  };
  const recordings = new Set<Promise<void>>();
  const inBackground = (what: string, work: () => Promise<unknown>): void => {
    const done = attempt(service, what, work).finally(() => recordings.delete(done));
    recordings.add(done);
  };
  const auditStart: WatchOptions["onStarted"] = async (start, audit) => {
    // After a reload, the new config's watch catches up.
    if (service.auditor !== auditor) return;
    last ??= (await begun)?.claim;
    const claiming = store.claimStart(watched, start).catch(() => last);
    const claim = await (last ? Promise.race([claiming, sleep(CLAIM_WAIT_MS, last)]) : claiming);
    if (!claim) return;
    last = claim;
    const startedAt = clock.now().toISOString();
    const done = await audit(historyOf(service, subjectOf(claim), claim));
    if (done) inBackground("record an audit", () => record(claim, { ...done, startedAt }));
  };
  const onFault = (fault: string | undefined): void => {
    if (fault)
      log.error(
        { sandbox: sandbox.name, cause: causeOf(service, fault) },
        "could not watch a selector",
      );
    else log.info({ sandbox: sandbox.name }, "watching a selector again");
    // An audit tells of it, and the next may be a day away.
    inBackground("request an audit", async () => {
      const id = await store.requestAudit(sandbox.name, clock.now());
      if (id) await queueRequestedAudit(service, id);
    });
  };

  await auditor.watch(sandbox, {
    ...{ signal, cutOff, onFault, hasOwnRecord: true },
    since: begun.then((row) => row?.since),
    onStarted: (start, audit) =>
      attempt(service, "audit an instance", () =>
        service.reloadGate
          .pass(() => auditStart(start, audit))
          .catch((error) => (error === cutOff.reason ? undefined : Promise.reject(error))),
      ),
    onNews: (news) =>
      inBackground("record an instance", () => write(() => store.recordWatchNews(watched, news))),
  });
  await Promise.all(recordings);
}
