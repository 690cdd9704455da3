// No label names a sandbox or a check, so the number of series does not grow with the fleet.
import { type DestinationView, FAMILIES, type HealthView, SEVERITIES } from "@fencewalk/core";
import { alertProblem, healthOf, type Service } from "@fencewalk/service";
import { Counter, Gauge, Registry } from "prom-client";

type Totals = Awaited<ReturnType<Service["store"]["getTotals"]>>;
type Sample = [labels: Record<string, string>, value: number];
type Measure = [name: string, help: string, samples: Sample[]];

const only = (value: number): Sample[] => [[{}, value]];

/** No series at all if there is no such time, since zero would read as 1970. */
const moment = (time: string | null): Sample[] => (time ? only(Date.parse(time) / 1000) : []);

function sandboxMeasures({ sandboxes, findings }: Totals): Measure[] {
  const byStatus = Object.entries(sandboxes.byStatus).map(
    ([status, count]): Sample => [{ status }, count],
  );
  const open = (accepted: boolean): Sample[] =>
    SEVERITIES.flatMap((severity) =>
      FAMILIES.map((family): Sample => {
        const own = findings.find(
          (each) =>
            each.accepted === accepted && each.severity === severity && each.family === family,
        );
        return [{ severity, family }, own?.count ?? 0];
      }),
    );
  return [
    [
      "sandboxes",
      "Sandboxes by status. A retired one counts while it has an open finding.",
      byStatus,
    ],
    ["sandboxes_blind", "Sandboxes that cannot be measured.", only(sandboxes.blind)],
    ["sandboxes_overdue", "Sandboxes that are stale, and not paused.", only(sandboxes.overdue)],
    ["sandboxes_paused", "Sandboxes whose schedule is suspended.", only(sandboxes.paused)],
    ["findings_open", "Open findings that are not accepted.", open(false)],
    ["findings_accepted", "Open findings that are accepted.", open(true)],
    [
      "newest_audit_timestamp_seconds",
      "The newest of the sandboxes' last audits.",
      moment(sandboxes.newestAuditAt),
    ],
    [
      "oldest_audit_timestamp_seconds",
      "The oldest of the sandboxes' last audits, but for idle ones.",
      moment(sandboxes.oldestAuditAt),
    ],
  ];
}

function instanceMeasures({ instances: { running, lastDay } }: Totals): Measure[] {
  const byStatus = Object.entries(lastDay).map(([status, count]): Sample => [{ status }, count]);
  return [
    ["instances_running", "Containers and pods of watched sandboxes that run.", only(running)],
    ["instances_last_day", "Those that ran in the last 24 hours, by status.", byStatus],
  ];
}

function deliveryMeasures(
  { undelivered }: Totals,
  destinations: DestinationView[],
  now: Date,
): Measure[] {
  const configured = destinations.map(({ name }) => name);
  const up = destinations.map(
    (each): Sample => [{ destination: each.name }, Number(!alertProblem(each, now))],
  );
  const names = [...new Set([...configured, ...undelivered.map((each) => each.destination)])];
  const inState = (state: string): Sample[] =>
    names.map((destination) => {
      const own = undelivered.find(
        (each) => each.destination === destination && each.state === state,
      );
      return [{ destination }, own?.count ?? 0];
    });
  const oldest = undelivered.flatMap(({ destination, state, oldest }): Sample[] =>
    state === "pending" && oldest ? [[{ destination }, oldest.getTime() / 1000]] : [],
  );
  return [
    ["destination_up", "0 if alerts to it have been failing, or it is disabled.", up],
    ["deliveries_pending", "Alerts that are still to be delivered.", inState("pending")],
    ["deliveries_parked", "Alerts that were given up, and wait for a replay.", inState("parked")],
    [
      "oldest_pending_delivery_timestamp_seconds",
      "When the oldest pending alert was made.",
      oldest,
    ],
  ];
}

function serviceMeasures({ processes, pools, witnesses, problems }: HealthView): Measure[] {
  const byRole = ["scheduler", "worker", "api"].map(
    (role): Sample => [
      { role },
      processes.filter((each) => each.alive && each.role === role).length,
    ],
  );
  const byPool = (read: (pool: HealthView["pools"][number]) => number): Sample[] =>
    pools.map((each) => [{ pool: each.name }, read(each)]);
  const up = witnesses.map(
    ({ name, state }): Sample => [{ witness: name }, Number(state === "up")],
  );
  return [
    ["processes", "Processes that are alive, by role.", byRole],
    [
      "pool_workers",
      "Workers that are alive, with the queue in reach.",
      byPool((each) => each.workers),
    ],
    ["pool_sandboxes", "Sandboxes that a pool is to audit.", byPool((each) => each.sandboxes)],
    ["audits_waiting", "Audits that are queued.", byPool((each) => each.waiting)],
    ["audits_running", "Audits that a worker has taken.", byPool((each) => each.running)],
    [
      "queue_lag_seconds",
      "How long the oldest waiting audit has been due.",
      byPool((each) => each.lagMs / 1000),
    ],
    ["witness_up", "1 if a worker has lately found the witness up, and none down.", up],
    ["health_problems", "How many problems /api/v1/health lists.", only(problems.length)],
  ];
}

/** A new registry for each scrape, so that a value which could not be read is never shown. */
export async function readMetrics(service: Service): Promise<Registry> {
  const now = service.clock.now();
  const [totals, destinations, health] = await Promise.all([
    service.store.getTotals(now),
    service.store.listDestinations(service.config.sandboxIndex.routes),
    healthOf(service),
  ]);
  const measures = [
    ...sandboxMeasures(totals),
    ...instanceMeasures(totals),
    ...deliveryMeasures(totals, destinations, now),
    ...serviceMeasures(health),
  ];
  const registry = new Registry();
  const registers = [registry];
  for (const [name, help, samples] of measures) {
    if (!samples[0]) continue;
    const labelNames = Object.keys(samples[0][0]);
    const gauge = new Gauge({ name: `fencewalk_${name}`, help, labelNames, registers });
    for (const [labels, value] of samples) gauge.set(labels, value);
  }
  const help = "Audits that have been recorded, pruned ones included.";
  new Counter({ name: "fencewalk_audits_recorded_total", help, registers }).inc(
    totals.auditsRecorded,
  );
  return registry;
}
