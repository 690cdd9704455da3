// The parameters come from the OpenAPI document, so a new route is tried without a change here.
import fc from "fast-check";
import { expect, test } from "vitest";
import { expectProblem, send } from "./client.ts";
import { useStage } from "./stage.ts";

const stage = await useStage();

const cursorOf = (text) => Buffer.from(text).toString("base64url");
const HUGE = "9".repeat(400);

/** As they stand in a URL. The second is half a surrogate pair, and the last is an overlong slash. */
const NEVER_TEXT = ["a%00", "%ED%A0%80", "%ff", "%", "%C0%AF"];
const NEVER_IDS = [`-${HUGE}`, HUGE, "'%20or%201=1", "..%2f..", "$(id)", "-rf"];
const NEVER_TIMES = ["yesterday", "2027-02-30", "0000-01-01", "2027-01-01T00:00:00", "1e9", ""];
const NEVER_NUMBERS = ["0", "-1", "1.5", "1e400", HUGE, "NaN", ""];
const NEVER_CURSORS = ["", "AA", cursorOf(HUGE), cursorOf("a\0"), cursorOf("' or 1=1")];
const NEVER_JSON = ["a\0", "\ud800", "", "x".repeat(2000), 1e308, -1, true, [], { a: 1 }];

/** It drops unknown fields, and takes a longer body. */
const isUpload = ({ name }) => name.endsWith("/uploads");

function refusedValues({ name, schema, in: place }) {
  if (place === "path" || schema.pattern || schema.enum) return [...NEVER_TEXT, ...NEVER_IDS];
  if (name === "cursor") return [...NEVER_TEXT, ...NEVER_CURSORS];
  if (JSON.stringify(schema).includes("date-time")) return [...NEVER_TEXT, ...NEVER_TIMES];
  if (schema.type === "integer") return [...NEVER_TEXT, ...NEVER_NUMBERS];
  return [...NEVER_TEXT, HUGE.padEnd((schema.maxLength ?? 0) + 1, "9")];
}

async function expectBlamed(operation, line, body, place, field) {
  const answer = await send(stage.service, line, { body });
  stage.expectDeclared(operation, answer);
  const what = `${line} ${JSON.stringify(body)} got ${answer.text}`.slice(0, 1500);
  expect(place === "path" ? [400, 404] : [400], what).toContain(answer.status);
  expect(answer.json.errors, what).toContainEqual({ in: place, field, detail: expect.any(String) });
}

test("a bad value in any parameter of any operation is refused, and the field is named", async () => {
  for (const operation of stage.operations) {
    const { line, body } = await stage.goodRequest(operation);
    for (const parameter of operation.parameters) {
      const { name, in: place } = parameter;
      for (const value of refusedValues(parameter)) {
        const inPath = operation.name.replace(`{${name}}`, () => value);
        const spoilt = place === "path" ? inPath : `${line}?${name}=${value}`;
        await expectBlamed(operation, spoilt, body, place, name);
      }
      if (place === "query")
        await expectBlamed(operation, `${line}?${name}=1&${name}=1`, body, place, name);
    }
    for (const field of Object.keys(operation.bodyFields)) {
      for (const value of NEVER_JSON) {
        if (isUpload(operation) && value.a) continue;
        await expectBlamed(operation, line, { ...body, [field]: value }, "body", field);
      }
    }
  }
});

test("every operation refuses unknown fields, and a body that is too long or no JSON object", async () => {
  for (const operation of stage.operations.filter((each) => !isUpload(each))) {
    const { line, body } = await stage.goodRequest(operation);
    for (const field of ["colour", "__proto__", "constructor"]) {
      await expectBlamed(operation, `${line}?${field}=1`, body, "query", field);
      await expectBlamed(operation, line, { ...body, [field]: 1 }, "body", field);
    }
    for (const text of ["{", "[]", "null", "a=1", "[".repeat(16_000), Buffer.from([0xff])]) {
      expectProblem(await send(stage.service, line, { body: text }), 400, "body");
    }
    for (const headers of [{}, { "transfer-encoding": "chunked" }]) {
      const long = { body: " ".repeat(16_385), headers: { ...headers, connection: "close" } };
      expectProblem(await send(stage.service, line, long), 413, "16384 bytes");
    }
  }
});

const oddText = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.constantFrom(..."%_\\'\"*.-,a1") }),
  fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }).map(String),
  fc.date({ noInvalidDate: true }).map((date) => date.toISOString()),
);
const edgeTimes = ["1970-01-01", "1970-01-01T00:00:00.001Z", "9999-12-31T23:59:59.999Z"];
const edgeKeys = [0, 2 ** 31, 10 ** 14 - 1, 10 ** 15 - 1].map(String);

/** Mostly what the document allows, since a refusal would keep the other fields from the database. */
function valuesOf(name, schema) {
  const keys = fc.array(fc.constantFrom(...edgeKeys, "high", "agent.1"), {
    minLength: 1,
    maxLength: 2,
  });
  const cursors = fc
    .tuple(keys, fc.constantFrom(...":.-_ "))
    .map(([all, by]) => cursorOf(all.join(by)));
  const allowed =
    (name === "cursor" && cursors) ||
    (schema.enum && fc.constantFrom(...schema.enum)) ||
    (schema.pattern && fc.stringMatching(new RegExp(schema.pattern))) ||
    (schema.type === "integer" && fc.integer({ min: schema.minimum, max: schema.maximum })) ||
    (/date-time|last day/.test(JSON.stringify(schema)) && fc.constantFrom(...edgeTimes)) ||
    (schema.format === "uuid" && fc.uuid()) ||
    oddText;
  return fc.oneof({ arbitrary: allowed, weight: 6 }, { arbitrary: oddText, weight: 1 });
}

const someOf = (entries) => fc.record(Object.fromEntries(entries), { requiredKeys: [] });

test("generated requests get an answer that the document declares, and never a 5xx", async () => {
  const takesInput = ({ parameters, requestBody }) => parameters.length > 0 || requestBody;
  for (const operation of stage.operations.filter(takesInput)) {
    const good = await stage.goodRequest(operation);
    const at = (place) =>
      operation.parameters
        .filter((parameter) => parameter.in === place)
        .map(({ name, schema }) => [name, valuesOf(name, schema)]);
    const fields = Object.entries(operation.bodyFields).map(([name, schema]) => [
      name,
      fc.oneof({ arbitrary: valuesOf(name, schema), weight: 9 }, fc.jsonValue()),
    ]);
    const requests = fc.tuple(someOf(at("path")), someOf(at("query")), someOf(fields));
    for (const [path, query, changed] of fc.sample(requests, { seed: 6, numRuns: 30 })) {
      const [id = ""] = Object.values(path);
      // An empty or dotted segment would make it another route's path.
      const isSegment = !/^\.{0,2}$/.test(id);
      const start = isSegment ? operation.name.replace(/{\w+}/, encodeURIComponent(id)) : good.line;
      const line = `${start}?${new URLSearchParams(query)}`;
      const answer = await send(stage.service, line, { body: { ...good.body, ...changed } });
      expect(answer.status, `${line} ${JSON.stringify(changed)}`).toBeLessThan(500);
      stage.expectDeclared(operation, answer);
    }
  }
  expect(stage.service.output.stderr).not.toContain("could not log");
});

test.each([
  ["GET /api/v1/nothing", 404, "no such route"],
  ["GET /api/v1/%ff", 404, "no such route"],
  ["PUT /api/v1/tokens", 405, "GET, HEAD, POST"],
  ["GET /api/v1/sandboxes/agent.1/pause", 405, "only POST"],
  ["GET /api/v1/sandboxes/nobody/audits", 404, "no sandbox"],
  ["GET /api/v1/audits/00000000-0000-4000-8000-000000000000", 404, "no audit"],
  ["GET /api/v1/findings?state=closed", 400, "open or resolved"],
  ["GET /api/v1/findings?cursor=YQ", 400, "cursor"],
  ["GET /api/v1/drift?from=2021-01-02&to=2021-01-01", 400, "before"],
])("%s gets %i", async (line, status, cause) => {
  const answer = await send(stage.service, line);
  expectProblem(answer, status, cause);
  expect(answer.headers.allow).toEqual(
    status === 405 ? expect.stringContaining("POST") : undefined,
  );
});

test("what is too long or not HTTP gets a problem too", async () => {
  const long = `GET /api/v1/findings?q=${"a".repeat(20_000)}`;
  expectProblem(await send(stage.service, long), 431, "too long");
  const headers = { host: "a b" };
  expectProblem(
    await send(stage.service, "GET /api/v1/findings", { headers }),
    400,
    "not valid HTTP",
  );
});

test("a replay refuses a filter in its body, which it would otherwise ignore", async () => {
  const body = { destination: "ops" };
  const answer = await send(stage.service, "POST /api/v1/deliveries/replay", { body });
  expectProblem(answer, 400, "destination: unknown field (the body takes none)");
});

test("a body is JSON even if it is called a form, as curl -d does", async () => {
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const body = { name: "from curl", role: "viewer" };
  expect((await send(stage.service, "POST /api/v1/tokens", { headers, body })).status).toBe(201);
});
