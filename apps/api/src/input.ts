import { UsageError } from "@fencewalk/core";
import { z } from "zod";
import { readBody } from "./body.ts";
import { type ApiContext, type Call, fullPath, type Operation } from "./operation.ts";
import { badFields, type Fault, Problem } from "./problem.ts";

const NOTHING = z.object({});
const BAD_ENCODING = "its percent-encoding is not that of UTF-8";

function decoded(text: string): string | undefined {
  try {
    return decodeURIComponent(text);
  } catch {
    return undefined;
  }
}

/** Postgres stores neither a NUL nor half a surrogate pair. */
function isStorable(value: unknown): boolean {
  if (typeof value === "string") return !value.includes("\0") && !/\p{Cs}/u.test(value);
  return (
    typeof value !== "object" ||
    Object.entries(value ?? {})
      .flat()
      .every(isStorable)
  );
}

function parseFields(
  place: Fault["in"],
  given: object,
  schema: z.ZodObject,
  { dropsUnknownFields, maxBodyBytes }: Pick<Operation, "dropsUnknownFields" | "maxBodyBytes"> = {},
): unknown {
  const fault = (field: string, detail: string): Fault => ({ in: place, field, detail });
  const known = Object.keys(schema.shape);
  const unknown = `unknown field (the ${place} takes ${known.join(", ") || "none"})`;
  const faults = Object.keys(given)
    .filter((field) => !dropsUnknownFields && !known.includes(field))
    .map((field) => fault(field, unknown));
  // A long body may hold millions of faults, and to collect them all would take half a minute.
  const rules: z.core.ParseContextInternal<z.core.$ZodIssue> = {
    abortEarly: maxBodyBytes !== undefined,
  };
  const parsed = schema.safeParse(given, rules);
  for (const { code, path, message } of parsed.error?.issues ?? []) {
    if (code !== "unrecognized_keys" || path.length > 0)
      faults.push(fault(path.join("."), message));
  }
  for (const [field, value] of Object.entries(parsed.data ?? {})) {
    if (!isStorable(value)) faults.push(fault(field, "give text without control characters"));
  }
  if (faults.length > 0) throw badFields(faults);
  return parsed.data;
}

function queryFields(search: string): object {
  const fields = new Map<string, string>();
  for (const pair of search.slice(1).replaceAll("+", " ").split("&").filter(Boolean)) {
    const [name = "", ...rest] = pair.split("=");
    const [field, value] = [decoded(name) ?? name, decoded(rest.join("="))];
    const refusal = (detail: string): Problem => badFields([{ in: "query", field, detail }]);
    if (value === undefined) throw refusal(BAD_ENCODING);
    if (fields.has(field)) throw refusal("give it only once");
    fields.set(field, value);
  }
  return Object.fromEntries(fields);
}

function parseParams({ req }: ApiContext, operation: Operation): unknown {
  // Hono passes on as it is what it cannot decode.
  const segments = new URL(req.url).pathname.split("/");
  const broken = segments.findIndex((segment) => decoded(segment) === undefined);
  if (broken >= 0) {
    const field = fullPath(operation).split("/")[broken]?.slice(1, -1) ?? "";
    throw badFields([{ in: "path", field, detail: BAD_ENCODING }]);
  }
  const parsed = (operation.params ?? NOTHING).safeParse(req.param());
  const [issue] = parsed.error?.issues ?? [];
  if (!issue) return parsed.data;
  const fault: Fault = { in: "path", field: issue.path.join("."), detail: issue.message };
  throw new Problem(404, issue.message, { faults: [fault] });
}

export async function readInput(
  context: ApiContext,
  operation: Operation,
): Promise<Pick<Call, "params" | "query" | "body">> {
  const { search } = new URL(context.req.url);
  const sent = await readBody(context.env.incoming, operation.maxBodyBytes);
  const params = parseParams(context, operation);
  const query = parseFields("query", queryFields(search), operation.query ?? NOTHING);
  if (sent)
    return { params, query, body: parseFields("body", sent, operation.body ?? NOTHING, operation) };
  const rule = operation.body ? "The body must be a JSON object in UTF-8." : "This takes no body.";
  throw new Problem(400, rule);
}

/** A UsageError that begins with the name of one of the operation's fields blames that field. */
export function blameField(error: unknown, { query, body }: Operation): unknown {
  if (!(error instanceof UsageError)) return error;
  const [, field = "", detail = ""] = /^(\w+): (.*)$/s.exec(error.message) ?? [];
  if (field in (query ?? NOTHING).shape) return badFields([{ in: "query", field, detail }]);
  if (field in (body ?? NOTHING).shape) return badFields([{ in: "body", field, detail }]);
  return new Problem(400, error.message);
}
