import { findingDetailSchema, findingSchema, pageSchema } from "@fencewalk/core/views";
import { describeFinding } from "@fencewalk/service";
import { findingFilters } from "../filters.ts";
import { cameOverHttps } from "../guards/hosts.ts";
import { operation } from "../operation.ts";
import { noSuch, pageQuery, serialParams } from "../parameters.ts";
import { found } from "../problem.ts";

export const findingRoutes = [
  operation({
    method: "get",
    path: "/findings",
    operationId: "listFindings",
    summary: "List findings, newest or worst first",
    role: "viewer",
    query: pageQuery.extend(findingFilters),
    answer: { schema: pageSchema(findingSchema) },
    handle: ({ service: { store, catalogue }, query }) =>
      store.listFindings({ ...query, catalogue }),
  }),
  operation({
    method: "get",
    path: "/findings/{id}",
    operationId: "getFinding",
    summary: "Get a finding, with its evidence and its fix",
    role: "viewer",
    params: serialParams("finding"),
    answer: { schema: findingDetailSchema },
    handle: async ({ service, params, context }) => {
      const scheme = cameOverHttps(service, context) ? "https" : "http";
      const origin = `${scheme}://${new URL(context.req.url).host}`;
      return found(await describeFinding(service, params.id, origin), noSuch("finding"));
    },
  }),
];
