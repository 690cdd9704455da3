import { changeSetSchema, overviewSchema, pageSchema, trendSchema } from "@fencewalk/core/views";
import { z } from "zod";
import { buckets, DAY_MS, periodFields, periodOf, search } from "../filters.ts";
import { operation } from "../operation.ts";
import { flag, NO_SANDBOX, oneOf, pageQuery, sandboxName } from "../parameters.ts";
import { found } from "../problem.ts";

const TREND_DAYS = 30;

export const overviewRoutes = [
  operation({
    method: "get",
    path: "/overview",
    operationId: "getOverview",
    summary: "Sum up the sandboxes, the open findings and what is not covered",
    role: "viewer",
    answer: { schema: overviewSchema },
    handle: ({ service }) => service.store.getOverview(service.clock.now(), service.catalogue),
  }),
  operation({
    method: "get",
    path: "/trend",
    operationId: "getTrend",
    summary: `Count open findings over time, by default for the last ${TREND_DAYS} days`,
    role: "viewer",
    query: z.strictObject({
      ...periodFields,
      by: oneOf(["family", "severity"]).default("family"),
      buckets: buckets.default(TREND_DAYS),
      sandbox: sandboxName.optional(),
      accepted: flag.optional().describe("As the finding is now, or was when it was resolved."),
    }),
    answer: { schema: trendSchema },
    handle: ({ service, query }) =>
      service.store.getTrend({
        ...query,
        ...periodOf(query, service.clock.now(), TREND_DAYS * DAY_MS),
      }),
  }),
  operation({
    method: "get",
    path: "/changes",
    operationId: "listChanges",
    summary: "List what changed in the sandboxes, newest first",
    description:
      "If an audit could not read a fact, the audits on either side are compared. A fact is volatile once it has changed in three of the last ten audits while no verdict did, and is then left out. An image or a privilege is still listed along with another change.",
    role: "viewer",
    query: pageQuery.extend({
      q: search.describe("Words, each part of the sandbox's name or of a change's summary."),
      sandbox: sandboxName.optional(),
    }),
    answer: { schema: pageSchema(changeSetSchema) },
    problems: { 404: NO_SANDBOX },
    handle: async ({ service: { store, clock }, query }) => {
      if (query.sandbox) found(await store.getSandbox(query.sandbox, clock.now()), NO_SANDBOX);
      return store.listChanges(query);
    },
  }),
];
