// Turns the OpenAPI document and the metrics' definitions into docs/api-reference.md.
// It imports TypeScript, so Node needs Vite to run it.
import { isDeepStrictEqual } from "node:util";
import { METRICS } from "../apps/api/src/metrics.ts";
import { openApiDocument } from "../apps/api/src/openapi.ts";
import { OPERATIONS } from "../apps/api/src/routes/all.ts";
import { WEBHOOK_EVENTS } from "../packages/core/src/views.ts";

/**
 * @typedef {object} Schema As much of JSON Schema as the document uses.
 * @property {string | string[]} [type]
 * @property {string} [format]
 * @property {string} [pattern]
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {unknown} [example]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {unknown[]} [enum]
 * @property {string} [$ref]
 * @property {Schema[]} [anyOf]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 *
 * @typedef {Record<string, { schema: Schema }>} Content
 * @typedef {object} Route
 * @property {string} summary
 * @property {string} [description]
 * @property {{ token?: string[] }[]} security
 * @property {{ name: string, in: string, required?: boolean, schema: Schema }[]} [parameters]
 * @property {{ content: Content }} [requestBody]
 * @property {Record<string, { description: string, content?: Content }>} responses
 *
 * @typedef {object} Document
 * @property {Record<string, Record<string, Route>>} paths
 * @property {{ "alert": { post: Route } }} webhooks
 * @property {{ schemas: Record<string, Schema> }} components
 */

const JSON_TYPE = "application/json";
const document = /** @type {Document} */ (openApiDocument(OPERATIONS, "cookie"));
const { schemas } = document.components;

const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, route]) => ({
    ...route,
    name: `${method.toUpperCase()} ${path.replace("/api/v1", "")}`,
    isVersioned: path.startsWith("/api/v1"),
  })),
);

/** @type {(word: unknown) => string} */
const code = (word) => `\`${word}\``;

/** @type {(heading: string) => string} */
const anchorOf = (heading) =>
  `#${heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-")}`;

/** @type {(headings: string[], rows: string[][]) => string[]} */
function table(headings, rows) {
  /** @type {(cells: string[]) => string} */
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0
    ? [[headings, headings.map(() => "---"), ...rows].map(line).join("\n")]
    : [];
}

/**
 * The document spells out a named schema wherever it may be null, so that is known by its fields.
 * @type {(schema: Schema) => string | undefined}
 */
function nameOf({ $ref, properties }) {
  if ($ref) return $ref.split("/").at(-1);
  if (!properties) return undefined;
  return Object.keys(schemas).find((name) =>
    isDeepStrictEqual(schemas[name]?.properties, properties),
  );
}

/**
 * What an object has under every key, if it is a map such as a count for each status.
 * @type {(schema: Schema) => Schema | undefined}
 */
function valueOfMap({ properties = {} }) {
  const [first, ...others] = Object.values(properties);
  const isMap = others.length > 2 && others.every((each) => isDeepStrictEqual(each, first));
  return isMap && !first?.description && (first?.type !== "string" || first.enum)
    ? first
    : undefined;
}

/** @type {Record<string, string>} */
const TYPE_WORDS = { "date-time": "time", uuid: "UUID", string: "text", integer: "number" };

/** @type {(schema: Schema) => string} */
function typeOf(schema) {
  const name = nameOf(schema);
  if (name) return `[${name}](${anchorOf(name)})`;
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].filter(Boolean).join(" or ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  const value = valueOfMap(schema);
  if (value) {
    return `for each of ${Object.keys(schema.properties ?? {})
      .map(code)
      .join(", ")}: ${typeOf(value)}`;
  }
  // A list with commas is a pattern that starts with its words.
  const words = schema.enum ?? /^\^\(([\w|]+)\)\(,/.exec(schema.pattern ?? "")?.[1]?.split("|");
  if (words) return words.flatMap((word) => (word === null ? [] : code(word))).join(", ");
  if (schema.minimum && schema.maximum) return `${schema.minimum} to ${schema.maximum}`;
  const type = schema.format ?? [schema.type].flat().find((each) => each !== "null") ?? "";
  return TYPE_WORDS[type] ?? type;
}

/**
 * Each field by its path, down to `depth`. A named schema has a section of its own.
 * @type {(schema: Schema, depth: number, prefix?: string) => [string, Schema][]}
 */
function fieldsOf({ properties = {} }, depth, prefix = "") {
  return Object.entries(properties).flatMap(([key, field]) => {
    const inner = field.items ?? field;
    const path = `${prefix}${key}${field.items ? "[]" : ""}.`;
    const below =
      depth > 1 && !nameOf(inner) && !valueOfMap(inner) ? fieldsOf(inner, depth - 1, path) : [];
    return [[`${prefix}${key}`, field], ...below];
  });
}

/** @type {(name: string, schema: Schema, isRequired?: boolean) => string[]} */
function rowOf(name, schema, isRequired = false) {
  const byDefault = schema.default !== undefined && `Default: ${code(schema.default)}.`;
  const meaning = [isRequired && "**Required.**", schema.description, byDefault];
  return [code(name), typeOf(schema), meaning.filter(Boolean).join(" ")];
}

/** @type {(route: Route, status: string, description: string) => boolean} */
const isShared = (route, status, description) =>
  routes.filter((each) => each !== route && each.responses[status]?.description === description)
    .length > 5;

/** @type {(route: Route) => [status: string, description: string][]} */
const refusalsOf = ({ responses }) =>
  Object.entries(responses).flatMap(([status, { description }]) =>
    status < "400" ? [] : [[status, description]],
  );

/** @type {(route: Route) => string} */
function answerOf({ responses }) {
  const [status, { content = {} } = {}] = Object.entries(responses)[0] ?? [];
  const forms = Object.entries(content).map(([type, { schema }]) => {
    if (type !== JSON_TYPE) return code(type);
    const { items, next, ...others } = schema.properties ?? {};
    if (items?.items && next) return `a page of ${typeOf(items.items)}`;
    if (!schema.properties || nameOf(schema)) return typeOf(schema);
    return code(`{ ${Object.keys(others).join(", ")} }`);
  });
  return `Answers ${status}: ${forms.join(", or ")}.`;
}

/** @type {(route: (typeof routes)[number]) => string[]} */
function routeSection(route) {
  const query = (route.parameters ?? [])
    .filter((each) => each.in === "query" && !["limit", "cursor"].includes(each.name))
    .map(({ name, schema, required }) => rowOf(name, schema, required));
  const body = route.requestBody?.content[JSON_TYPE]?.schema ?? {};
  const fields = fieldsOf(body, 2)
    // An uploaded audit is the JSON report, which no one writes by hand.
    .filter(([path]) => !path.startsWith("audit."))
    .map(([path, field]) => rowOf(path, field, body.required?.includes(path)));
  const refusals = refusalsOf(route)
    .filter(([status, description]) => !isShared(route, status, description))
    .map(([status, description]) => `- ${status}: ${description}`);
  const place = !route.isVersioned && "It is not under `/api/v1`.";
  return [
    `### ${route.name}`,
    [`${route.summary}.`, place, route.description].filter(Boolean).join(" "),
    ...table(["Parameter", "Takes", "Meaning"], query),
    ...table(["In the body", "Takes", "Meaning"], fields),
    answerOf(route),
    refusals.join("\n"),
  ];
}

/**
 * The named schema that this one extends.
 * @type {(name: string) => string | undefined}
 */
function baseOf(name) {
  const own = Object.entries(schemas[name]?.properties ?? {});
  return Object.keys(schemas).find((other) => {
    const theirs = Object.entries(schemas[other]?.properties ?? {});
    const isPrefix = isDeepStrictEqual(own.slice(0, theirs.length), theirs);
    return theirs.length > 3 && theirs.length < own.length && isPrefix;
  });
}

/** @type {(name: string) => string[]} */
function schemaSection(name) {
  const schema = schemas[name] ?? {};
  const base = baseOf(name);
  const inherited = new Set(fieldsOf(schemas[base ?? ""] ?? {}, 3).map(([path]) => path));
  const fields = fieldsOf(schema, 3).filter(([path]) => !inherited.has(path));
  const told = fields.filter(
    ([, each]) => each.description || each.enum || valueOfMap(each) || nameOf(each.items ?? each),
  );
  const plain = fields.filter((each) => !told.includes(each)).map(([path]) => code(path));
  const introduction = [
    schema.description,
    base && `It has all the fields of [${base}](${anchorOf(base)}).`,
  ];
  return [
    `### ${name}`,
    introduction.filter(Boolean).join(" "),
    ...table(
      ["Field", "Is", "Meaning"],
      told.map(([path, field]) => rowOf(path, field)),
    ),
    plain.length > 0 ? `It ${told.length > 0 ? "also " : ""}has ${plain.join(", ")}.` : "",
  ];
}

export function apiReference() {
  const index = routes.map(({ name, security, summary }) => [
    `[${code(name)}](${anchorOf(name)})`,
    security[0]?.token?.[0] ?? "anyone",
    summary,
  ]);
  const errors = new Map(
    routes.flatMap((route) => refusalsOf(route).filter((each) => isShared(route, ...each))),
  );
  const metrics = METRICS.map(({ name, labels = [], help }) => [
    code(name),
    labels.map(code).join(", "),
    help,
  ]);
  const parts = [
    "<!-- Made by `npm run docs`. Edit the descriptions in apps/api/src and packages/core/src/views, not this page. -->",
    "# API reference",
    "Every [route](#routes), [error](#errors), [webhook](#webhooks), [metric](#metrics) and [field](#fields). [Using the API](api.md) has examples and the conventions, such as how lists are paged. `GET /api/v1/openapi.json` has the exact types and limits.",
    "## Routes",
    "They are under `/api/v1`, unless they say otherwise. Each names the least [role](service.md#tokens) that may call it.",
    ...table(["Route", "Role", "Does"], index),
    ...routes.flatMap(routeSection),
    "## Errors",
    "Beside a route's own refusals, these may come from any. The body is a [Problem](#problem). A method that the path does not take gets 405, a request that is too slow 408, and one whose headers are too long 431.",
    ...table(["Status", "Cause"], [...errors].sort()),
    "## Webhooks",
    `${document.webhooks.alert.post.description} The body is a [WebhookBody](#webhookbody).`,
    ...table(
      ["Type", "When"],
      Object.entries(WEBHOOK_EVENTS).map(([type, when]) => [code(type), when]),
    ),
    ["```json", JSON.stringify(schemas.WebhookBody?.example, null, 2), "```"].join("\n"),
    "## Metrics",
    "[`GET /metrics`](#get-metrics) has these. One that ends in `_total` is a counter, and the others are gauges.",
    ...table(["Name", "Labels", "Is"], metrics),
    "## Fields",
    ...Object.keys(schemas).sort().flatMap(schemaSection),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
