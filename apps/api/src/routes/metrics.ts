import { readMetrics } from "../metrics.ts";
import { operation } from "../operation.ts";

export const metricRoutes = [
  operation({
    method: "get",
    path: "/metrics",
    unversioned: true,
    operationId: "getMetrics",
    summary: "The whole service's metrics, for Prometheus",
    description:
      "They are read from the database, so every API process gives the same values: take their `max`, not their `sum`. Without the database, a scrape fails rather than showing zeros. No label names a sandbox.",
    role: "viewer",
    answer: { text: ["text/plain"] },
    handle: async ({ service }) => {
      const registry = await readMetrics(service);
      const headers = { "content-type": registry.contentType };
      return new Response(await registry.metrics(), { headers });
    },
  }),
];
