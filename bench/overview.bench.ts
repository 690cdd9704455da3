// What the dashboard waits for with 10,000 sandboxes and 90 days of history, which simulated/story.sql
// makes up. Postgres has its default settings, and the tables are freshly vacuumed.
//
// Each request is made over HTTP, one at a time. Chromium then opens the pages, and the requests that
// they made are timed in the same way.
import type { FindingView, OverviewView, Page, ProbeView } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, expect, test } from "vitest";
import { seedFleet } from "./simulated/seed-fleet.ts";
import { median, percentile, report, timeMs } from "./support/index.ts";
import { visitPages } from "./support/visit-pages.ts";

const SANDBOXES = 10_000;
const ROUNDS = 20;
const DAY_MS = 86_400_000;

await lab.usePostgres();
const redis = await lab.startRedis();
const env = { DATABASE_URL: lab.newDatabase(), REDIS_URL: redis.url };
const config = lab.writeConfig({
  sandboxes: [
    {
      name: "idle",
      driver: { type: "command", argv: ["false"] },
      families: ["host"],
      schedule: "0 0 1 1 *",
    },
  ],
});
const service = await lab.start(["serve", "--config", config], env);
afterAll(async () => {
  await service.stop();
  await redis.stop();
});
const probes = (await service.get("probes?limit=500")) as Page<ProbeView>;
const seedingMs = await timeMs(() => seedFleet(env.DATABASE_URL, SANDBOXES, probes.items));
console.log(`Seeded ${SANDBOXES} simulated sandboxes in ${Math.round(seedingMs / 1000)} s.`);

const since = (days: number): string =>
  `from=${new Date(Date.now() - days * DAY_MS).toISOString()}`;
const another = (round: number): string => `ci-${String(5 + 4 * round).padStart(5, "0")}`;

type Requests = Record<string, string | ((round: number) => string)>;

const REQUESTS: Record<string, Requests> = {
  Overview: {
    summary: "overview",
    "causes, worst first": "causes?state=open&accepted=false&order=worst",
    "findings, worst first": "findings?state=open&accepted=false&order=worst",
    "trend by family": `trend?${since(90)}&buckets=90&by=family`,
    "trend by severity": `trend?${since(90)}&buckets=90&by=severity`,
    sandboxes: "sandboxes",
    "sandboxes by status": "sandboxes?status=inconclusive,stale,unaudited",
    "sandboxes by cell": "sandboxes?family=metadata&status=escaped",
    "search of sandboxes": "sandboxes?q=099",
    "drift of a day": "drift?status=escaped",
    "drift of 90 days": `drift?${since(90)}&buckets=120`,
    changes: "changes",
  },
  Sandbox: {
    sandbox: (round) => `sandboxes/${another(round)}`,
    "timeline of a day": (round) => `sandboxes/${another(round)}/timeline?buckets=400`,
    "timeline of a year": (round) =>
      `sandboxes/${another(round)}/timeline?${since(365)}&buckets=400`,
    "timeline of 26,000 flaps": `sandboxes/ci-00001/timeline?${since(90)}`,
    audits: (round) => `sandboxes/${another(round)}/audits`,
    causes: (round) => `causes?order=worst&sandbox=${another(round)}`,
    findings: (round) => `findings?order=worst&sandbox=${another(round)}`,
    trend: (round) => `trend?${since(90)}&sandbox=${another(round)}`,
    changes: (round) => `changes?sandbox=${another(round)}`,
  },
  Causes: {
    cause: (round) => `causes/${25_000 + round}`,
    "its findings": (round) => `findings?order=worst&causeNumber=${25_000 + round}`,
    newest: "causes",
    "resolved, worst first": "causes?state=resolved&order=worst",
    "open, by probe": "causes?state=open&order=worst&probe=egress.udp",
    "resolved, by family": "causes?state=resolved&order=worst&family=filesystem",
    "search of open ones": "causes?state=open&order=worst&q=ci-099",
    "search that finds nothing": "causes?order=worst&q=no+such+thing",
  },
  Findings: {
    finding: (round) => `findings/${50_000 + round}`,
    newest: "findings",
    "resolved, by family": "findings?state=resolved&family=filesystem&order=worst",
    "open, by probe": "findings?state=open&probe=egress.udp",
    "search of open ones": "findings?state=open&order=worst&q=ci-099",
    "search that finds nothing": "findings?order=worst&q=no+such+thing",
    "search by title and sandbox": "findings?order=worst&q=datagram+udp+ci-0999",
    "search by a fix": "findings?order=worst&q=filter+every+protocol",
    "search of changes that finds nothing": "changes?q=no+such+thing",
    "coverage of a probe": "probes/egress.tcp/coverage",
    "acceptances in the config": "configured-acceptances?limit=25",
    deliveries: "deliveries",
  },
  Prometheus: { metrics: "../../metrics" },
};

async function fetchWhole(path: string): Promise<void> {
  const response = await service.request(path);
  await response.arrayBuffer();
  expect(response.status, path).toBe(200);
}

test("the simulated fleet is as large as it is said to be", async () => {
  const { sandboxes, findings } = (await service.get("overview")) as OverviewView;
  expect(sandboxes.total).toBe(SANDBOXES + 1);
  expect(Math.min(findings.open, findings.accepted)).toBeGreaterThanOrEqual(2000);
  const { items } = (await service.get("findings?limit=1")) as Page<FindingView>;
  expect(Number(items[0]?.id)).toBeGreaterThan(100_000);
});

async function sampled(pathOf: (round: number) => string): Promise<number[]> {
  await fetchWhole(pathOf(ROUNDS));
  const samples: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    samples.push(await timeMs(() => fetchWhole(pathOf(round))));
  }
  return samples;
}

function reportRequest(name: string, samples: number[], remark = ""): void {
  report({
    name: `${name} (simulated)`,
    value: percentile(samples, 0.95),
    unit: " ms",
    target: { under: 200 },
    detail: `p95 of ${ROUNDS}; median ${Math.round(median(samples))} ms${remark}`,
  });
}

test.each(Object.entries(REQUESTS))("%s", async (subject, requests) => {
  for (const [name, path] of Object.entries(requests)) {
    reportRequest(
      `${subject}: ${name}`,
      await sampled(typeof path === "string" ? () => path : path),
    );
  }
});

test("the dashboard's pages, and each request that they make", async () => {
  const visits = await visitPages(service.url, {
    Overview: { path: "/?range=90d", shows: ".trend" },
    Sandbox: { path: "/sandboxes/ci-00005?range=90d", shows: 'text="History"' },
    Sandboxes: { path: "/sandboxes?range=90d", shows: "text=agent-0" },
    Findings: { path: "/findings", shows: "text=host tcp" },
    Finding: { path: "/findings/50000", shows: "text=resolver changed" },
  });
  for (const { name, samples, requests } of visits) {
    const detail = `median of ${samples.length}, from the address until nothing is loading`;
    const value = median(samples);
    report({
      name: `${name} in Chromium (simulated)`,
      value,
      unit: " ms",
      target: { under: 2000 },
      detail,
    });
    const timed: { path: string; samples: number[] }[] = [];
    for (const path of requests) timed.push({ path, samples: await sampled(() => path) });
    const [slowest] = timed.sort(
      (a, b) => percentile(b.samples, 0.95) - percentile(a.samples, 0.95),
    );
    if (!slowest) throw new Error(`${name} made no request.`);
    const subject = `${name} in Chromium: the slowest of its ${requests.length} requests`;
    reportRequest(subject, slowest.samples, `; ${slowest.path.split("?")[0]}`);
  }
});
