import { z } from "zod";
import { openApiDocument } from "../openapi.ts";
import { type Operation, operation } from "../operation.ts";
import { acceptanceRoutes } from "./acceptances.ts";
import { actionRoutes } from "./actions.ts";
import { auditRoutes } from "./audits.ts";
import { causeRoutes } from "./causes.ts";
import { closingRoutes } from "./closing.ts";
import { deliveryRoutes } from "./deliveries.ts";
import { driftRoutes } from "./drift.ts";
import { exportRoutes } from "./exports.ts";
import { exposureRoutes } from "./exposure.ts";
import { findingRoutes } from "./findings.ts";
import { healthRoutes } from "./health.ts";
import { livenessRoutes } from "./liveness.ts";
import { metricRoutes } from "./metrics.ts";
import { overviewRoutes } from "./overview.ts";
import { pauseRoutes } from "./pauses.ts";
import { probeRoutes } from "./probes.ts";
import { registrationRoutes } from "./registration.ts";
import { sandboxRoutes } from "./sandboxes.ts";
import { sessionRoutes } from "./session.ts";
import { tokenRoutes } from "./tokens.ts";
import { uploadRoutes } from "./uploads.ts";

const getOpenApi = operation({
  method: "get",
  path: "/openapi.json",
  operationId: "getOpenApi",
  summary: "This document",
  role: "viewer",
  answer: { schema: z.record(z.string(), z.unknown()) },
  handle: ({ gate }) => openApiDocument(OPERATIONS, gate.cookie.name()),
});

export const OPERATIONS: Operation[] = [
  ...sandboxRoutes,
  ...registrationRoutes,
  ...pauseRoutes,
  ...auditRoutes,
  ...uploadRoutes,
  ...causeRoutes,
  ...findingRoutes,
  ...closingRoutes,
  ...acceptanceRoutes,
  ...overviewRoutes,
  ...driftRoutes,
  ...exposureRoutes,
  ...exportRoutes,
  ...deliveryRoutes,
  ...probeRoutes,
  ...sessionRoutes,
  ...tokenRoutes,
  ...actionRoutes,
  ...healthRoutes,
  ...metricRoutes,
  ...livenessRoutes,
  getOpenApi,
];
