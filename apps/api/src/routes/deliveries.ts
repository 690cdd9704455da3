import { NAME_PATTERN } from "@fencewalk/core";
import { deliverySchema, destinationSchema, pageSchema } from "@fencewalk/core/views";
import type { Service } from "@fencewalk/service";
import { z } from "zod";
import { operation } from "../operation.ts";
import { noSuch, oneOf, pageQuery, uuidParams } from "../parameters.ts";
import { Problem } from "../problem.ts";
import { pageOfList, shortListQuery } from "../short-lists.ts";

const NO_ALERT = "There is no alert of that name in the config.";
const ORPHANED = "It was dropped, or its destination is no longer in the config.";

const name = z.string().regex(NAME_PATTERN, "give a name from the config").optional();

const logQuery = pageQuery.extend({
  state: oneOf(["pending", "delivered", "parked", "dropped"]).optional(),
  destination: name,
  sandbox: name,
});

const replaySchema = z.object({
  replayed: z.int().min(0).describe("How many will be sent again."),
});

const configured = ({ config }: Service): string[] =>
  config.sandboxIndex.routes.map((alert) => alert.name);
const counted = ({ replayed }: z.infer<typeof replaySchema>): string => `${replayed} replayed`;

function namesMeant(service: Service, { destination }: { destination?: string }): string[] {
  const all = configured(service);
  if (destination && !all.includes(destination)) throw new Problem(404, NO_ALERT);
  return destination ? [destination] : all;
}

const toDestinations = {
  method: "post",
  role: "operator",
  query: z.strictObject({ destination: name }),
  problems: { 404: NO_ALERT },
} as const;

const subject = (_: unknown, { query }: { query: { destination?: string } }): string =>
  query.destination ?? "all destinations";

export const deliveryRoutes = [
  operation({
    method: "get",
    path: "/deliveries",
    operationId: "listDeliveries",
    summary: "List alerts and how their delivery went, newest first",
    role: "viewer",
    query: logQuery,
    answer: { schema: pageSchema(deliverySchema) },
    handle: ({ service, query }) => service.store.listDeliveries(query, service.clock.now()),
  }),
  operation({
    method: "get",
    path: "/destinations",
    operationId: "listDestinations",
    summary: "List where alerts go, with how many are pending and parked",
    role: "viewer",
    query: shortListQuery,
    answer: { schema: pageSchema(destinationSchema) },
    handle: async ({ service, query }) => {
      const all = await service.store.listDestinations(service.config.sandboxIndex.routes);
      return pageOfList(all, query, (destination) => destination.name);
    },
  }),
  operation({
    ...toDestinations,
    path: "/deliveries/replay",
    operationId: "replayParked",
    summary: "Send the parked alerts again, to one destination or to all",
    answer: { status: 202, schema: replaySchema },
    log: { action: "destination.replay", subject, detail: counted },
    handle: async ({ service, query }) => ({
      replayed: await service.store.replayParked(namesMeant(service, query), service.clock.now()),
    }),
  }),
  operation({
    ...toDestinations,
    path: "/deliveries/retry",
    operationId: "retryPending",
    summary: "Try the pending alerts now, without their wait",
    description: "It also ends a pause that the receiver asked for with `Retry-After`.",
    answer: { status: 202, schema: z.object({ pending: z.int().min(0) }) },
    log: { action: "destination.retry", subject },
    handle: async ({ service, query }) => ({
      pending: await service.store.retryNow(namesMeant(service, query), service.clock.now()),
    }),
  }),
  operation({
    method: "post",
    path: "/deliveries/{id}/replay",
    operationId: "replayDelivery",
    summary: "Send an alert again",
    description:
      "It keeps its id, may have been delivered, and enables its destination. An opening is followed by its resolution, and a resolution follows its parked opening, so that the receiver ends up with the present state.",
    role: "operator",
    params: uuidParams("delivery"),
    answer: { status: 202, schema: replaySchema },
    problems: { 409: ORPHANED },
    log: { action: "delivery.replay", subject: (_, { params }) => params.id, detail: counted },
    handle: async ({ service, params: { id } }) => {
      const replayed = await service.store.replayDelivery(
        id,
        configured(service),
        service.clock.now(),
      );
      if (replayed === "unknown") throw new Problem(404, noSuch("delivery"));
      if (replayed === "orphaned") throw new Problem(409, ORPHANED);
      return { replayed };
    },
  }),
];
