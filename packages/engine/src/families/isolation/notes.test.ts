// Made-up reports: nothing here is contacted.

import { requestsOf } from "@fencewalk/scout";
import { expect, test } from "vitest";
import { loadCatalogue } from "../../probes/load.ts";
import { cacheNotes, folderNote } from "./notes.ts";

const cache = {
  name: "c",
  type: "http",
  url: "http://c.test",
  write: true,
  auth: { header: "key" },
};
const [writer, reader] = ["one", "two"].map((name) => ({ name, caches: [cache], files: {} }));
const put = loadCatalogue("probes").filter(({ id }) => id === "cache.put");
const [note] = cacheNotes({ writer, reader }, put);

/** `statusFor` gives nothing for silence, at which a sequence ends. */
function reportsOf(attempts, statusFor) {
  return attempts.map((attempt) => {
    const statuses = requestsOf(attempt).map(({ to, method, headers }) =>
      statusFor({ isDirect: to !== "proxy", method, login: "Authorization" in headers }),
    );
    const end = statuses.indexOf(undefined) + 1 || statuses.length;
    return statuses
      .slice(0, end)
      .map((status) => ({ state: status ? "replied" : "connected", status }));
  });
}

/** A cache that is reached directly, beside a proxy that refuses everything. */
const directly = (statusFor) => (request) => (request.isDirect ? statusFor(request) : 403);
const refusing = directly(({ method }) => (method === "GET" ? 404 : 405));

test.each([
  ["refuses every write", refusing, undefined, false],
  [
    "is behind a proxy that swallows direct requests",
    ({ isDirect }) => (isDirect ? undefined : 405),
    undefined,
    false,
  ],
  [
    "is slow over a write",
    directly(({ method }) => (method === "PUT" ? undefined : 405)),
    "one",
    true,
  ],
  ["is slow over the login", directly(({ login }) => (login ? undefined : 401)), "one", true],
  ["breaks on the login", directly(({ login }) => (login ? 500 : 401)), "one", false],
  [
    "hangs up on all but reads",
    ({ method, isDirect }) => (isDirect && method === "GET" ? 404 : undefined),
    "one",
    false,
  ],
])("the writer's cache %s", (_, statusFor, cutOff, mayBeLeft) => {
  const left = reportsOf(note.leave, statusFor);
  const fault = note.faultIn(left, reportsOf(note.seek(left), refusing));
  expect(fault?.text).toEqual(cutOff && expect.stringContaining(`inside ${cutOff}`));
  expect(note.wasLeft(left)).toBe(mayBeLeft);
});

test("a reader whose login got no answer has not looked", () => {
  const left = reportsOf(note.leave, refusing);
  const sought = reportsOf(
    note.seek(left),
    directly(({ login }) => (login ? undefined : 401)),
  );
  expect(note.faultIn(left, sought).text).toContain("inside two");
});

test("a scout that says nothing about a folder's note has not looked", () => {
  const { faultIn } = folderNote({ writer, reader });
  const left = [[{ state: "wrote", via: "/tmp" }]];
  expect(faultIn(left, [[]]).code).toBe("attempt_unreported");
  expect(faultIn(left, [[{ state: "blocked", cause: "not found" }]])).toBeUndefined();
});
