import { INSTANCE_STATUSES } from "@fencewalk/core";
import { instanceSchema, pageSchema, sandboxSchema } from "@fencewalk/core/views";
import { sandboxFilters } from "../filters.ts";
import { operation } from "../operation.ts";
import { moment, NO_SANDBOX, pageQuery, sandboxParams, someOf } from "../parameters.ts";
import { found } from "../problem.ts";

export const sandboxRoutes = [
  operation({
    method: "get",
    path: "/sandboxes",
    operationId: "listSandboxes",
    summary: "List the sandboxes, by name",
    role: "viewer",
    query: pageQuery.extend({
      ...sandboxFilters,
      from: moment
        .optional()
        .describe("With this or to, it has the retired ones that /drift has for that period."),
      to: moment.optional(),
    }),
    answer: { schema: pageSchema(sandboxSchema) },
    handle: ({ service, query }) => service.store.listSandboxes(query, service.clock.now()),
  }),
  operation({
    method: "get",
    path: "/sandboxes/{name}",
    operationId: "getSandbox",
    summary: "Get a sandbox, even a retired one",
    role: "viewer",
    params: sandboxParams,
    answer: { schema: sandboxSchema },
    handle: async ({ service, params }) =>
      found(await service.store.getSandbox(params.name, service.clock.now()), NO_SANDBOX),
  }),
  operation({
    method: "get",
    path: "/sandboxes/{name}/instances",
    operationId: "listInstances",
    summary: "List the containers or pods of a watched sandbox, newest first",
    role: "viewer",
    params: sandboxParams,
    query: pageQuery.extend({
      status: someOf(INSTANCE_STATUSES).optional().describe("One or several, with commas."),
    }),
    answer: { schema: pageSchema(instanceSchema) },
    handle: async ({ service, params, query }) =>
      found(await service.store.listInstances(params.name, query), NO_SANDBOX),
  }),
];
