import { webhookSchema } from "@fencewalk/core/views";
import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { MAX_BODY_BYTES } from "./body.ts";
import { CSRF_HEADER } from "./guards/csrf.ts";
import { KEY_HEADER } from "./guards/session-cookie.ts";
import { fullPath, type Operation } from "./operation.ts";
import { problemSchema } from "./problem.ts";

function problemsOf({
  role,
  params,
  problems,
  maxBodyBytes = MAX_BODY_BYTES,
}: Operation): Record<number, string | undefined> {
  return {
    400: "A parameter or the body is not valid.",
    ...(role !== "anyone" && {
      401: "There is no valid token or session.",
      403: "The role is too low, or the request may have come from another site.",
      421: "The Host header is not one of the service's names.",
      429: "More than 20 wrong tokens came from this address within a minute. A valid token is never locked out.",
      503: "The database does not answer. A change may still have been made, so look before you repeat it.",
    }),
    ...(params && { 404: "The path names nothing." }),
    413: `The body is longer than ${maxBodyBytes} bytes.`,
    ...problems,
  };
}

function successOf({ answer }: Operation): RouteConfig["responses"] {
  const texts = (types: string[] = []): object =>
    Object.fromEntries(types.map((type) => [type, { schema: z.string() }]));
  if ("text" in answer) return { 200: { description: "OK", content: { ...texts(answer.text) } } };
  const status = answer.status ?? 200;
  const success = {
    description: { 200: "OK", 201: "Created", 202: "Accepted" }[status],
    content: { "application/json": { schema: answer.schema }, ...texts(answer.orText) },
    ...(answer.location && { headers: z.object({ Location: z.string() }) }),
  };
  return { [status]: success };
}

function securityOf({ role, tokenOnly, unversioned }: Operation): RouteConfig["security"] {
  if (role === "anyone") return [];
  // Browsers send the cookie only under /api/v1.
  const bySession = tokenOnly || unversioned ? [] : [{ session: [role], sessionKey: [] }];
  return [{ token: [role] }, ...bySession];
}

function routeOf(operation: Operation): RouteConfig {
  const { method, operationId, summary, description, params, query, body } = operation;
  const content = { "application/problem+json": { schema: problemSchema } };
  const problems = Object.entries(problemsOf(operation)).map(([status, description]) => [
    status,
    { description, content },
  ]);
  return {
    method,
    path: fullPath(operation),
    operationId,
    summary,
    description,
    security: securityOf(operation),
    request: {
      params,
      query,
      body: body && { required: true, content: { "application/json": { schema: body } } },
    },
    responses: { ...successOf(operation), ...Object.fromEntries(problems) },
  };
}

const WEBHOOK: RouteConfig = {
  method: "post",
  path: "alert",
  summary: "An alert to a destination of the type webhook",
  description:
    "An alert is a POST that is signed as Standard Webhooks has it, in the headers `webhook-id`, `webhook-timestamp` and `webhook-signature`. One audit makes at most one event of each type, however many checks changed.",
  request: { body: { content: { "application/json": { schema: webhookSchema } } } },
  responses: {
    "2XX": { description: "It is delivered." },
    410: { description: "The destination is disabled, and its alerts are parked." },
    default: { description: "It is sent again later, with the same `webhook-id`." },
  },
};

export function openApiDocument(
  operations: Operation[],
  cookieName: string,
): Record<string, unknown> {
  const described = new OpenAPIHono();
  const registry = described.openAPIRegistry;
  registry.registerComponent("securitySchemes", "token", {
    type: "http",
    scheme: "bearer",
    description:
      "Each operation names the least role that may call it: viewer, operator or admin. A runner may only upload, as may an admin.",
  });
  registry.registerComponent("securitySchemes", "session", {
    type: "apiKey",
    in: "cookie",
    name: cookieName,
    description: `Set by POST /api/v1/session. A change also needs the header ${CSRF_HEADER}: 1.`,
  });
  registry.registerComponent("securitySchemes", "sessionKey", {
    type: "apiKey",
    in: "header",
    name: KEY_HEADER,
    description:
      "The key in the answer of POST /api/v1/session. The cookie is worthless without it.",
  });
  for (const operation of operations) registry.registerPath(routeOf(operation));
  registry.registerWebhook(WEBHOOK);
  const info = { title: "Fencewalk", version: "1" };
  return { ...described.getOpenAPI31Document({ openapi: "3.1.0", info }) };
}
