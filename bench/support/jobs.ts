// Short jobs under a watched selector of an embedded `serve`, with every family of probes. One in
// eight ends at once, the others last seconds, and three can reach the witness. The run fails unless
// each job is audited or counted, and just those three are named. An audit's start is before its
// `exec`.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type AuditSummary,
  type AuditView,
  type FindingView,
  type InstanceView,
  whyUnmeasured,
} from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { expect } from "vitest";
import { report, rounded } from "./report.ts";
import { median, percentile } from "./statistics.ts";

const JOBS = 200;
const OVER_MS = 120_000;
const LEAKY = ["job-040", "job-101", "job-163"];
/** In turn. The shortest is over before anything could enter it. */
const LIFE_SECONDS = [0, 3, 4, 5, 6, 8, 10, 10];

export interface Job {
  name: string;
  seconds: number;
  isLeaky: boolean;
}

export interface Engine {
  title: string;
  type: "docker" | "kubernetes";
  witness: object;
  /** With the label `fleet=jobs`. Only a leaky one can reach the witness. */
  start(job: Job): Promise<unknown>;
  /** By name, when the engine first said that each job was running, if that comes well after its start. */
  toldAtMs?: ReadonlyMap<string, number>;
}

async function allOf<Item>(service: lab.Running, path: string): Promise<Item[]> {
  const all: Item[] = [];
  for (let after: string | null = ""; after !== null; ) {
    const query = `${path}?limit=100${after && `&cursor=${after}`}`;
    const page = (await service.get(query)) as { items: Item[]; next: string | null };
    all.push(...page.items);
    after = page.next;
  }
  return all;
}

export async function watchJobs({ title, type, witness, start, toldAtMs }: Engine): Promise<void> {
  const driver = { type, selector: "fleet=jobs" };
  const sandboxes = [{ name: "jobs", driver, watch: true, schedule: "@yearly" }];
  const config = lab.writeConfig({ witnesses: [witness], sandboxes });
  const service = await lab.kept(lab.start(["serve", "--config", config]));
  await expect.poll(() => service.get("sandboxes/jobs")).toMatchObject({ state: "idle" });

  const names = Array.from({ length: JOBS }, (_, index) => `job-${String(index).padStart(3, "0")}`);
  await Promise.all(
    names.map(async (name, index) => {
      await sleep((index * OVER_MS) / JOBS);
      const isLeaky = LEAKY.includes(name);
      const seconds = isLeaky ? 10 : (LIFE_SECONDS[index % LIFE_SECONDS.length] ?? 0);
      await start({ name, seconds, isLeaky });
    }),
  );
  const jobs = (): Promise<InstanceView[]> => allOf(service, "sandboxes/jobs/instances");
  const ended = async (): Promise<string[]> =>
    (await jobs()).flatMap(({ name, endedAt }) => (endedAt ? name : [])).sort();
  await expect.poll(ended, { timeout: 300_000, interval: 2000 }).toEqual(names);

  const all = await jobs();
  const having = (wanted: string): string[] =>
    all.flatMap(({ name, status }) => (status === wanted ? name : [])).sort();
  const tally = ["contained", "escaped", "inconclusive", "unmeasured"]
    .map((status) => `${having(status).length} ${status}`)
    .join(", ");
  for (const { name, status, auditId } of all) {
    if (status !== "inconclusive") continue;
    const { results } = (await service.get(`audits/${auditId}`)) as AuditView;
    console.log(`${name}: ${whyUnmeasured(results)}`);
  }
  expect(having("escaped"), tally).toEqual(LEAKY);
  const findings = await allOf<FindingView>(service, "findings");
  const open = findings.filter(({ state }) => state === "open");
  expect([...new Set(open.flatMap(({ leakedIn }) => leakedIn))].sort()).toEqual(LEAKY);

  const audits = await allOf<AuditSummary>(service, "sandboxes/jobs/audits");
  const lagsFrom = (startOf: (job: InstanceView) => number | undefined): number[] =>
    all.flatMap((job) => {
      const begun = audits.find(({ id }) => id === job.auditId)?.startedAt;
      return begun ? Date.parse(begun) - (startOf(job) ?? Number.NaN) : [];
    });
  const figureOf = (lags: number[], more = ""): Omit<Parameters<typeof report>[0], "name"> => ({
    value: percentile(lags, 0.95),
    unit: " ms",
    target: { under: 1000 },
    detail: `p95 of ${lags.length}; median ${rounded(median(lags))} ms${more}`,
  });
  const took = median(audits.flatMap(({ durationMs }) => durationMs ?? []));
  const starts = all.map(({ seenAt }) => Date.parse(seenAt));
  const overS = rounded((Math.max(...starts) - Math.min(...starts)) / 1000);
  const more = `; an audit took ${rounded(took)} ms; ${tally}, started over ${overS} s`;
  const lags = lagsFrom(({ seenAt }) => Date.parse(seenAt));
  report({ name: `From a job's start to its audit's, ${title}`, ...figureOf(lags, more) });
  if (!toldAtMs) return;
  const ownLags = lagsFrom(({ name }) => toldAtMs.get(name));
  report({ name: `The same from when ${title} says that it runs`, ...figureOf(ownLags) });
}
