// No label names a sandbox or a check, so the number of series does not grow with the fleet.
import { type DestinationView, FAMILIES, type HealthView, SEVERITIES } from "@fencewalk/core";
import { alertProblem, healthOf, type Service } from "@fencewalk/service";
import { Counter, Gauge, Registry } from "prom-client";

type Totals = Awaited<ReturnType<Service["store"]["getTotals"]>>;
type Readings = Totals & { destinations: DestinationView[]; health: HealthView; now: Date };

/** The labels' values are in the order of the metric's `labels`. */
type Sample = [labels: string[], value: number];

export interface Metric {
  /** A counter's ends in _total, and any other is a gauge. */
  name: string;
  help: string;
  labels?: string[];
  read(readings: Readings): Sample[];
}

const only = (value: number): Sample[] => [[[], value]];

/** No series at all if there is no such time, since zero would read as 1970. */
const moment = (time: string | null): Sample[] => (time ? only(Date.parse(time) / 1000) : []);

const byKey = (counts: Record<string, number>): Sample[] =>
  Object.entries(counts).map(([key, count]) => [[key], count]);

function openFindings({ findings }: Readings, accepted: boolean): Sample[] {
  return SEVERITIES.flatMap((severity) =>
    FAMILIES.map((family): Sample => {
      const own = findings.find(
        (each) =>
          each.accepted === accepted && each.severity === severity && each.family === family,
      );
      return [[severity, family], own?.count ?? 0];
    }),
  );
}

function deliveries({ destinations, undelivered }: Readings, state: string): Sample[] {
  const names = new Set([
    ...destinations.map(({ name }) => name),
    ...undelivered.map(({ destination }) => destination),
  ]);
  return [...names].map((name) => {
    const own = undelivered.find((each) => each.destination === name && each.state === state);
    return [[name], own?.count ?? 0];
  });
}

function byPool(
  read: (pool: HealthView["pools"][number]) => number,
): Omit<Metric, "name" | "help"> {
  return {
    labels: ["pool"],
    read: ({ health }) => health.pools.map((pool) => [[pool.name], read(pool)]),
  };
}

export const METRICS: Metric[] = [
  {
    name: "fencewalk_audits_recorded_total",
    help: "Audits that have been recorded. Pruning and restarts do not lower it.",
    read: ({ auditsRecorded }) => only(auditsRecorded),
  },
  {
    name: "fencewalk_sandboxes",
    help: "Sandboxes by status. A retired one counts as escaped while it has an open finding.",
    labels: ["status"],
    read: ({ sandboxes }) => byKey(sandboxes.byStatus),
  },
  {
    name: "fencewalk_sandboxes_blind",
    help: "Sandboxes that cannot be measured.",
    read: ({ sandboxes }) => only(sandboxes.blind),
  },
  {
    name: "fencewalk_sandboxes_overdue",
    help: "Sandboxes that are stale, and not paused or retired. Escaped ones count too.",
    read: ({ sandboxes }) => only(sandboxes.overdue),
  },
  {
    name: "fencewalk_sandboxes_paused",
    help: "Sandboxes whose schedule is suspended.",
    read: ({ sandboxes }) => only(sandboxes.paused),
  },
  {
    name: "fencewalk_findings_open",
    help: "Open findings that are not accepted.",
    labels: ["severity", "family"],
    read: (readings) => openFindings(readings, false),
  },
  {
    name: "fencewalk_findings_accepted",
    help: "Open findings that are accepted.",
    labels: ["severity", "family"],
    read: (readings) => openFindings(readings, true),
  },
  {
    name: "fencewalk_newest_audit_timestamp_seconds",
    help: "The newest of the sandboxes' last audits. Absent if there is none.",
    read: ({ sandboxes }) => moment(sandboxes.newestAuditAt),
  },
  {
    name: "fencewalk_oldest_audit_timestamp_seconds",
    help: "The oldest of the sandboxes' last audits, with paused ones but not idle ones. Absent if there is none.",
    read: ({ sandboxes }) => moment(sandboxes.oldestAuditAt),
  },
  {
    name: "fencewalk_instances_running",
    help: "Containers and pods of watched sandboxes that run.",
    read: ({ instances }) => only(instances.running),
  },
  {
    name: "fencewalk_instances_last_day",
    help: "Containers and pods of watched sandboxes that ran in the last 24 hours.",
    labels: ["status"],
    read: ({ instances }) => byKey(instances.lastDay),
  },
  {
    name: "fencewalk_destination_up",
    help: "0 if alerts to it have been failing for 30 s, or it is disabled.",
    labels: ["destination"],
    read: ({ destinations, now }) =>
      destinations.map((each) => [[each.name], Number(!alertProblem(each, now))]),
  },
  {
    name: "fencewalk_deliveries_pending",
    help: "Alerts that are still to be delivered.",
    labels: ["destination"],
    read: (readings) => deliveries(readings, "pending"),
  },
  {
    name: "fencewalk_deliveries_parked",
    help: "Alerts that were given up, and wait for a replay.",
    labels: ["destination"],
    read: (readings) => deliveries(readings, "parked"),
  },
  {
    name: "fencewalk_oldest_pending_delivery_timestamp_seconds",
    help: "When the oldest pending alert was made. Absent while none is pending.",
    labels: ["destination"],
    read: ({ undelivered }) =>
      undelivered.flatMap(({ destination, state, oldest }): Sample[] =>
        state === "pending" && oldest ? [[[destination], oldest.getTime() / 1000]] : [],
      ),
  },
  {
    name: "fencewalk_processes",
    help: "Schedulers, workers and APIs that are alive. A process of serve counts as one of each.",
    labels: ["role"],
    read: ({ health }) =>
      ["scheduler", "worker", "api"].map((role) => [
        [role],
        health.processes.filter((each) => each.alive && each.role === role).length,
      ]),
  },
  {
    name: "fencewalk_pool_workers",
    help: "Workers that are alive, with the queue in reach.",
    ...byPool(({ workers }) => workers),
  },
  {
    name: "fencewalk_pool_sandboxes",
    help: "Sandboxes that a pool is to audit.",
    ...byPool(({ sandboxes }) => sandboxes),
  },
  {
    name: "fencewalk_audits_waiting",
    help: "Audits that are queued.",
    ...byPool(({ waiting }) => waiting),
  },
  {
    name: "fencewalk_audits_running",
    help: "Audits that a worker has taken.",
    ...byPool(({ running }) => running),
  },
  {
    name: "fencewalk_queue_lag_seconds",
    help: "How long the oldest waiting audit has been due, or 0.",
    ...byPool(({ lagMs }) => lagMs / 1000),
  },
  {
    name: "fencewalk_witness_up",
    help: "1 if a worker has lately found the witness up, and none down.",
    labels: ["witness"],
    read: ({ health }) =>
      health.witnesses.map(({ name, state }) => [[name], Number(state === "up")]),
  },
  {
    name: "fencewalk_health_problems",
    help: "How many problems /api/v1/health lists.",
    read: ({ health }) => only(health.problems.length),
  },
];

/** A new registry for each scrape, so that a value which could not be read is never shown. */
export async function readMetrics(service: Service): Promise<Registry> {
  const now = service.clock.now();
  const [totals, destinations, health] = await Promise.all([
    service.store.getTotals(now),
    service.store.listDestinations(service.config.sandboxIndex.routes),
    healthOf(service),
  ]);
  const registry = new Registry();
  for (const { name, help, labels: labelNames = [], read } of METRICS) {
    const samples = read({ ...totals, destinations, health, now });
    if (samples.length === 0) continue;
    const Kind = name.endsWith("_total") ? Counter : Gauge;
    const metric = new Kind({ name, help, labelNames, registers: [registry] });
    // It is new, so each series starts at zero.
    for (const [labels, value] of samples) metric.labels(...labels).inc(value);
  }
  return registry;
}
