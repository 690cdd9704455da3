import { auditSchema, auditSummarySchema, pageSchema } from "@fencewalk/core/views";
import { queueRequestedAudit, retentionMs, type Service } from "@fencewalk/service";
import { z } from "zod";
import { operation } from "../operation.ts";
import { NO_SANDBOX, noSuch, pageQuery, sandboxParams, uuidParams } from "../parameters.ts";
import { found, Problem } from "../problem.ts";

/** An id says nothing of its age, so a pruned audit cannot be told from one that never was. */
function noSuchAudit(service: Service): string {
  const keptMs = retentionMs(service);
  if (keptMs === undefined) return noSuch("audit");
  const hours = Math.round(keptMs / 3_600_000);
  const period = hours > 48 ? `${Math.round(hours / 24)} days` : `${hours} h`;
  return `${noSuch("audit")} It may have been pruned, as unchanged audits are after ${period}.`;
}

export const auditRoutes = [
  operation({
    method: "get",
    path: "/sandboxes/{name}/audits",
    operationId: "listAudits",
    summary: "List a sandbox's finished audits, newest first",
    role: "viewer",
    params: sandboxParams,
    query: pageQuery,
    answer: { schema: pageSchema(auditSummarySchema) },
    handle: async ({ service, params, query }) =>
      found(await service.store.listAudits(params.name, query), NO_SANDBOX),
  }),
  operation({
    method: "post",
    path: "/sandboxes/{name}/audits",
    operationId: "requestAudit",
    summary: "Ask for an audit that starts after this request",
    role: "operator",
    params: sandboxParams,
    answer: {
      status: 202,
      schema: z.object({ id: z.guid() }),
      location: ({ id }) => `/api/v1/audits/${id}`,
    },
    log: {
      action: "sandbox.audit",
      subject: (_, { params }) => params.name,
      detail: ({ id }) => `audit ${id}`,
    },
    problems: {
      409: "The sandbox is uploaded, or the config no longer allows this registered one.",
    },
    handle: async ({ service, params }) => {
      const id = await service.store.requestAudit(params.name, service.clock.now());
      if (id) return { id };
      const sandbox = await service.store.getSandbox(params.name, service.clock.now());
      const reason =
        sandbox?.source === "upload"
          ? `The service cannot enter an uploaded sandbox. Run "fencewalk audit ${params.name} --upload" where it is, or wait for its runner.`
          : sandbox?.blindReason;
      throw reason ? new Problem(409, reason) : new Problem(404, NO_SANDBOX);
    },
    afterwards: ({ id }, { service }) => queueRequestedAudit(service, id),
  }),
  operation({
    method: "get",
    path: "/audits/{id}",
    operationId: "getAudit",
    summary: "Get an audit, with its results once its state is done",
    description:
      "It is as in `audit --format json`, without `facts` and `instances`. It is rebuilt from the history of its checks: verdicts are exact, but a result's `reason`, `code`, `subject`, `route` and `needs` may be from the first audit in a run with the same verdict, and a cause has its last `summary` and `fix`. In what 0.1.0 recorded, a result may have only its `reason`, and its cause is its probe.",
    role: "viewer",
    params: uuidParams("audit"),
    answer: { schema: auditSchema },
    handle: async ({ service, params }) =>
      found(await service.store.getAudit(params.id, service.catalogue), noSuchAudit(service)),
  }),
];
