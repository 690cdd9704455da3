import { exposurePageSchema } from "@fencewalk/core/views";
import { DAY_MS, periodFields, periodOf, sandboxFilters } from "../filters.ts";
import { operation } from "../operation.ts";
import { NO_SANDBOX, pageQuery, sandboxName } from "../parameters.ts";
import { found } from "../problem.ts";

const DEFAULT_DAYS = 30;

export const exposureRoutes = [
  operation({
    method: "get",
    path: "/exposure",
    operationId: "listExposure",
    summary: `List each sandbox's time contained, open, accepted and unmeasured, by default for the last ${DEFAULT_DAYS} days`,
    description:
      'By name, with the retired sandboxes of that period. With a cursor, give the first page\'s "from" and "to".',
    role: "viewer",
    query: pageQuery.extend({
      ...periodFields,
      q: sandboxFilters.q,
      sandbox: sandboxName.optional(),
    }),
    answer: { schema: exposurePageSchema },
    problems: { 404: NO_SANDBOX },
    handle: async ({ service: { store, clock, catalogue }, query }) => {
      const period = periodOf(query, clock.now(), DEFAULT_DAYS * DAY_MS);
      if (query.sandbox) found(await store.getSandbox(query.sandbox, clock.now()), NO_SANDBOX);
      return store.listExposure({ ...query, catalogue }, period);
    },
  }),
];
