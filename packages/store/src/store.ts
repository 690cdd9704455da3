import { errorMessage } from "@fencewalk/core";
import { DrizzleQueryError, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { adoptDestinations } from "./outbox/destinations.ts";
import { catchUpAlerts } from "./outbox/in-step.ts";
import { replayDelivery, replayParked, retryNow } from "./outbox/replay.ts";
import { settleDelivery } from "./outbox/settle.ts";
import { takeDeliveries } from "./outbox/take.ts";
import {
  getAcceptance,
  listAcceptances,
  listConfiguredAcceptances,
} from "./queries/acceptances.ts";
import { getAudit, listAudits } from "./queries/audits.ts";
import { getCause, listCauses } from "./queries/causes.ts";
import { listDeliveries, listDestinations } from "./queries/deliveries.ts";
import { getFinding, listFindings } from "./queries/findings.ts";
import { getProbeCoverage } from "./queries/probe-coverage.ts";
import { listProfiles } from "./queries/profiles.ts";
import { READS } from "./queries/reads.ts";
import { listSandboxes } from "./queries/sandboxes.ts";
import { addAcceptance, revokeAcceptance } from "./records/acceptances.ts";
import { addAction, listActions } from "./records/actions.ts";
import { adoptConfig, currentConfig, renewSandboxes } from "./records/adoption.ts";
import { countArrears, findAilment } from "./records/ailments.ts";
import { recordAudit } from "./records/audit.ts";
import { closeFindings } from "./records/close-findings.ts";
import { installationId } from "./records/installation.ts";
import { holdAudit, noteFailure, takeAudit } from "./records/leases.ts";
import { blindOverdue } from "./records/overdue.ts";
import { setPaused } from "./records/pauses.ts";
import { listPools } from "./records/pools.ts";
import { forgetProcesses, listProcesses, noteProcess, removeProcess } from "./records/processes.ts";
import { recordProof } from "./records/proofs.ts";
import { linesOf, strandedAudits, waitingAudit } from "./records/queueing.ts";
import { registerSandbox, retireSandbox } from "./records/registration.ts";
import { expireAcceptances } from "./records/review.ts";
import { claimDueAudits, claimFirstAudit, requestAudit } from "./records/scheduling.ts";
import { addSession, presentSession, removeSession } from "./records/sessions.ts";
import {
  addToken,
  hasAdminToken,
  listTokens,
  presentToken,
  revokeToken,
} from "./records/tokens.ts";
import { claimStart, readWatch, recordStartAudit, recordWatchNews } from "./records/watch.ts";
import { pruneInstances } from "./retention/instances.ts";
import { pruneAudits } from "./retention/prune.ts";
import { pruneRetired } from "./retention/retired.ts";
import { forgetUploads, recordUpload } from "./uploads/record.ts";
import { blindSilent } from "./uploads/silence.ts";

async function ping(database: Database): Promise<void> {
  await database.execute(sql`select 1`);
}

const OPERATIONS = {
  ping,
  adoptConfig,
  currentConfig,
  renewSandboxes,
  registerSandbox,
  retireSandbox,
  listProfiles,
  claimDueAudits,
  claimFirstAudit,
  requestAudit,
  waitingAudit,
  strandedAudits,
  linesOf,
  takeAudit,
  holdAudit,
  noteFailure,
  recordProof,
  closeFindings,
  setPaused,
  blindOverdue,
  recordUpload,
  forgetUploads,
  blindSilent,
  noteProcess,
  removeProcess,
  forgetProcesses,
  listProcesses,
  listPools,
  countArrears,
  findAilment,
  recordAudit,
  claimStart,
  recordStartAudit,
  recordWatchNews,
  readWatch,
  pruneAudits,
  pruneInstances,
  pruneRetired,
  replayDelivery,
  replayParked,
  listDestinations,
  takeDeliveries,
  settleDelivery,
  adoptDestinations,
  catchUpAlerts,
  retryNow,
  addToken,
  presentToken,
  hasAdminToken,
  revokeToken,
  listTokens,
  addSession,
  presentSession,
  removeSession,
  installationId,
  addAction,
  listActions,
  listSandboxes,
  ...READS,
  listAudits,
  getAudit,
  listCauses,
  getCause,
  listFindings,
  getFinding,
  addAcceptance,
  revokeAcceptance,
  expireAcceptances,
  getAcceptance,
  listAcceptances,
  listConfiguredAcceptances,
  getProbeCoverage,
  listDeliveries,
};

type Bound<Operation> = Operation extends (database: Database, ...rest: infer Rest) => infer Answer
  ? (...rest: Rest) => Answer
  : never;

export type Store = { [Name in keyof typeof OPERATIONS]: Bound<(typeof OPERATIONS)[Name]> } & {
  /** What `work` does with its own store is one transaction. It must use no other, nor the queue. */
  atomically<Answer>(work: (store: Store) => Promise<Answer>): Promise<Answer>;
};

/** Drizzle's message holds the query and its parameters, which must not reach a log or a client. */
export function withoutQuery(error: unknown): never {
  if (!(error instanceof DrizzleQueryError)) throw error;
  const { code } = (error.cause ?? {}) as { code?: string };
  throw Object.assign(new Error(`database: ${errorMessage(error.cause)}`), { code });
}

/** Each operation's answer waits for `afterEach`. */
export function createStore(database: Database, afterEach?: () => Promise<void>): Store {
  type Operation = (database: Database, ...rest: unknown[]) => Promise<unknown>;
  const bound = Object.entries(OPERATIONS).map(([name, operation]) => [
    name,
    (...rest: unknown[]) =>
      (operation as Operation)(database, ...rest)
        .catch(withoutQuery)
        .finally(afterEach),
  ]);
  const atomically: Store["atomically"] = (work) =>
    database.transaction((transaction) => work(createStore(transaction))).catch(withoutQuery);
  return { ...Object.fromEntries(bound), atomically };
}
