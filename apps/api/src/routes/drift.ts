import { driftPageSchema, timelineSchema } from "@fencewalk/core/views";
import { z } from "zod";
import { buckets, DAY_MS, periodFields, periodOf, sandboxFilters } from "../filters.ts";
import { operation } from "../operation.ts";
import { NO_SANDBOX, pageQuery, sandboxParams } from "../parameters.ts";
import { found } from "../problem.ts";

const zoomFields = {
  ...periodFields,
  buckets: buckets
    .optional()
    .describe(
      "Cuts the period into equal parts. Each shows its worst state, in the order escaped, open, inconclusive, accepted, a gap, skipped, contained. Without it, spans are exact.",
    ),
};

export const driftRoutes = [
  operation({
    method: "get",
    path: "/drift",
    operationId: "listDrift",
    summary: "List each sandbox's status as spans of time, by default for the last day",
    role: "viewer",
    query: pageQuery.extend({ ...zoomFields, ...sandboxFilters }),
    description:
      "It has each sandbox's 2,000 newest spans. A retired sandbox is listed if it lived or had an open finding in the period: its `spans` end at its retirement, and its `states` stay open until its last finding is closed.",
    answer: { schema: driftPageSchema },
    handle: async ({ service, query }) => {
      const period = { ...periodOf(query, service.clock.now(), DAY_MS), buckets: query.buckets };
      const page = await service.store.listDrift(query, period, service.clock.now());
      return { from: period.from.toISOString(), to: period.to.toISOString(), ...page };
    },
  }),
  operation({
    method: "get",
    path: "/sandboxes/{name}/timeline",
    operationId: "getTimeline",
    summary: "Get each check's verdicts as spans of time, by default for the last day",
    description:
      "A verdict holds from the end of its audit until the next one, or until that is overdue. A timeline of 10,000 spans or more comes in 500 buckets. It has the 200 newest changes.",
    role: "viewer",
    params: sandboxParams,
    query: z.strictObject(zoomFields),
    answer: { schema: timelineSchema },
    handle: async ({ service, params, query }) => {
      const period = { ...periodOf(query, service.clock.now(), DAY_MS), buckets: query.buckets };
      return found(await service.store.getTimeline(params.name, period), NO_SANDBOX);
    },
  }),
];
