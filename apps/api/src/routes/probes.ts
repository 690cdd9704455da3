import { pageSchema, probeCoverageSchema, probeSchema } from "@fencewalk/core/views";
import { z } from "zod";
import { operation } from "../operation.ts";
import { noSuch } from "../parameters.ts";
import { found } from "../problem.ts";
import { pageOfList, shortListQuery } from "../short-lists.ts";

export const probeRoutes = [
  operation({
    method: "get",
    path: "/probes",
    operationId: "listProbes",
    summary: "List the catalogue",
    role: "viewer",
    query: shortListQuery,
    answer: { schema: pageSchema(probeSchema) },
    handle: ({ service, query }) => {
      const views = service.catalogue.map((probe) =>
        probeSchema.parse({ ...probe, attack: probe.attack ?? null }),
      );
      return pageOfList(views, query, ({ id }) => id);
    },
  }),
  operation({
    method: "get",
    path: "/probes/{id}/coverage",
    operationId: "getProbeCoverage",
    summary: "Count the sandboxes in which a probe ran, and its open findings",
    role: "viewer",
    params: z.object({ id: z.string().regex(/^[a-z]+\.[a-z\d-]+$/, noSuch("probe")) }),
    answer: { schema: probeCoverageSchema },
    handle: ({ service: { store, catalogue }, params }) => {
      const probe = catalogue.find(({ id }) => id === params.id);
      return store.getProbeCoverage(found(probe, noSuch("probe")).id);
    },
  }),
];
