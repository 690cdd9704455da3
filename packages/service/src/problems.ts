// What is wrong with a fleet, and what to do about it.
import {
  type DestinationView,
  MAX_WAIT_MS,
  type PoolView,
  type WitnessView,
} from "@fencewalk/core";
import type { Arrears, ConfigRow, ProcessRow, WriteFault } from "@fencewalk/store";
import { alertProblem } from "./alert-problems.ts";

const MAX_SKEW_S = 5;
const MAX_NAMED = 5;
/** Until every process has reported again, and the leases that could not be renewed have passed on. */
const CATCH_UP_MS = 15_000;

interface Fleet {
  now: Date;
  live: ProcessRow[];
  pools: PoolView[];
  arrears: Arrears;
  adopted: ConfigRow | undefined;
  witnesses: WitnessView[];
  destinations: DestinationView[];
  writeFault: WriteFault | undefined;
  /** How long the database has been taking writes. */
  soundForMs: number;
}

const sandboxesIn = (count: number): string => (count === 1 ? "1 sandbox" : `${count} sandboxes`);

/** One problem for all the processes that have it, or none. */
function among(rows: ProcessRow[], fault: string, remedy: string): string[] {
  if (rows.length === 0) return [];
  const names = rows
    .slice(0, MAX_NAMED)
    .map((row) => `${row.role} on ${row.host} (pid ${row.pid})`);
  const more = rows.length > MAX_NAMED ? ` and ${rows.length - MAX_NAMED} more` : "";
  return [`${fault}: ${names.join(", ")}${more}. ${remedy}`];
}

function schedulingProblems({ live, arrears }: Fleet): string[] {
  if (!live.some(({ role }) => role === "scheduler")) {
    return ["No scheduler is running, so no audit comes due. Start fencewalk scheduler."];
  }
  const { unclaimed, overdue } = arrears;
  return [
    unclaimed > 0 &&
      `Audits of ${sandboxesIn(unclaimed)} are due, and no scheduler has queued them. See the schedulers' logs.`,
    overdue > 0 && `Audits of ${sandboxesIn(overdue)} are overdue. See the workers' logs.`,
  ].filter((each) => each !== false);
}

function poolProblems({ pools, soundForMs }: Fleet): string[] {
  return pools.flatMap(({ name, sandboxes, workers, waiting, lagMs }) => {
    if (workers === 0) {
      return `The pool ${name} has no worker with the queue in reach, so nothing audits its ${sandboxesIn(sandboxes)}. Start fencewalk worker --pool ${name}.`;
    }
    if (Math.min(lagMs, soundForMs) <= MAX_WAIT_MS) return [];
    return `The pool ${name} is ${Math.round(lagMs / 1000)} s behind, with ${sandboxesIn(waiting)} waiting. Add workers, raise --concurrency, or audit less often.`;
  });
}

function processProblems({ live, adopted }: Fleet): string[] {
  return [
    ...among(
      live.filter(({ reachesQueue }) => !reachesQueue),
      "The queue is out of reach",
      "Check Redis, and REDIS_URL.",
    ),
    ...among(
      live.filter(({ configHash }) => adopted && configHash !== adopted.hash),
      `The config differs from the one in use, ${adopted?.hash} from ${adopted?.adoptedBy}`,
      "Give every process the same file, probes and version, and send it SIGHUP.",
    ),
    ...among(
      live.filter(({ clockAheadS }) => Math.abs(clockAheadS) > MAX_SKEW_S),
      `The clock is more than ${MAX_SKEW_S} s from the database's`,
      "Audits go by the database's, so set whichever is wrong.",
    ),
  ];
}

function witnessProblems({ witnesses }: Fleet): string[] {
  return witnesses.flatMap(({ state, detail }) => (state === "down" && detail) || []);
}

function alertProblems({ destinations, now }: Fleet): string[] {
  return destinations.flatMap((destination) => alertProblem(destination, now) ?? []);
}

function storageProblem({ writeFault, soundForMs }: Fleet): string | undefined {
  if (writeFault) {
    return `${writeFault.detail} Audits and alerts may not be recorded. ${writeFault.fix} The service then goes on by itself.`;
  }
  if (soundForMs > CATCH_UP_MS) return undefined;
  return "The database takes writes again. Give the service a few seconds to catch up.";
}

export function problemsOf(fleet: Fleet): string[] {
  // Without writes, processes seem to be down and pools behind. The advice for that would mislead.
  const storage = storageProblem(fleet);
  if (storage) return [storage, ...alertProblems(fleet)];
  return [
    schedulingProblems,
    poolProblems,
    witnessProblems,
    processProblems,
    alertProblems,
  ].flatMap((find) => find(fleet));
}
