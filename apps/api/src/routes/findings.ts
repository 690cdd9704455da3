import { plainText } from "@fencewalk/core";
import { findingDetailSchema, findingSchema, pageSchema } from "@fencewalk/core/views";
import { describeFinding } from "@fencewalk/service";
import { z } from "zod";
import { findingFilters } from "../filters.ts";
import { cameOverHttps } from "../guards/hosts.ts";
import { operation } from "../operation.ts";
import { line, noSuch, pageQuery, serialParams } from "../parameters.ts";
import { found, Problem } from "../problem.ts";

const STILL_ESCAPES = "The last audit shows it escaping. Fix it, or accept it.";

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
  operation({
    method: "post",
    path: "/findings/{id}/close",
    operationId: "closeFinding",
    summary: "End a finding that no audit can show fixed, as when its instance is gone",
    role: "operator",
    params: serialParams("finding"),
    body: z.strictObject({ reason: line(1000) }),
    answer: { schema: findingSchema },
    problems: { 409: STILL_ESCAPES },
    log: {
      action: "finding.close",
      subject: ({ sandbox }) => sandbox,
      detail: ({ id }, { body }) => `finding ${id}: ${body.reason}`,
    },
    handle: async ({ service: { store, config, clock, announcer }, params, body, caller }) => {
      const closure = { author: caller.name, reason: plainText(config.redact(body.reason), 1000) };
      const closed = await store.closeFinding(params.id, closure, clock.now(), announcer);
      if (closed === "still escapes") throw new Problem(409, STILL_ESCAPES);
      return found(closed, noSuch("finding"));
    },
  }),
];
