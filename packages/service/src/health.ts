import type { HealthView, WitnessView } from "@fencewalk/core";
import type { ProcessRow } from "@fencewalk/store";
import { problemsOf } from "./problems.ts";
import type { Service } from "./service.ts";

/** A worker looks every few seconds, unless a reload or a witness that hangs holds it up. */
const MAX_REPORT_AGE_MS = 45_000;

/** A witness is up only if a worker has lately found it so, and none has found it down. */
function witnessesOf({ config }: Service, live: ProcessRow[], now: Date): WitnessView[] {
  const reports = live
    .flatMap(({ host, witnesses }) => witnesses.map((each) => ({ ...each, host })))
    .filter(({ checkedAt }) => now.getTime() - Date.parse(checkedAt) < MAX_REPORT_AGE_MS)
    .sort((a, b) => b.checkedAt.localeCompare(a.checkedAt));
  return config.sandboxIndex.witnesses.map((witness): WitnessView => {
    const own = reports.filter(({ name }) => name === witness.name);
    const report = own.find(({ trouble }) => trouble) ?? own[0];
    if (!report) {
      const detail = "No worker has lately looked at it.";
      return { ...witness, state: "unknown", detail, checkedAt: null };
    }
    const { trouble, host, checkedAt } = report;
    const detail = trouble && `Seen from the worker on ${host}: ${trouble}`;
    return { ...witness, state: trouble ? "down" : "up", detail, checkedAt };
  });
}

/** How the whole service is, in whichever processes it runs. */
export async function healthOf(service: Service): Promise<HealthView> {
  const { store, clock } = service;
  const now = clock.now();
  const [rows, pools, arrears, adopted, destinations, writeFault] = await Promise.all([
    store.listProcesses(now),
    store.listPools(now),
    store.countArrears(now),
    store.currentConfig(),
    store.listDestinations(service.config.sandboxIndex.routes),
    service.writes.findFault(),
  ]);
  const live = rows.filter(({ alive }) => alive);
  const witnesses = witnessesOf(service, live, now);
  return {
    asOf: now.toISOString(),
    storage: service.isEmbedded ? "embedded" : "postgres",
    writable: !writeFault,
    problems: problemsOf({
      now,
      live,
      pools,
      arrears,
      adopted,
      witnesses,
      destinations,
      writeFault,
      soundForMs: service.writes.soundForMs,
    }),
    config: adopted ? { ...adopted, adoptedAt: adopted.adoptedAt.toISOString() } : null,
    processes: rows.map(({ witnesses: _, startedAt, seenAt, ...row }) => ({
      ...row,
      startedAt: startedAt.toISOString(),
      seenAt: seenAt.toISOString(),
    })),
    pools,
    witnesses,
  };
}
