import { parseUntrusted } from "@fencewalk/scout";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  cases,
  garbage,
  misshapen,
  randomBytes,
  truncated,
} from "../../../../../lab/src/testing/garbage.ts";
import { greeting, leftovers, planting, sighting } from "./answers.ts";

const found = { folder: "/a", device: "1", isOnRootDevice: true };
const file = { path: "/a/b", device: "1", inode: "2", size: 3, modifiedNs: "4" };
const place = {
  file,
  contents: ["1:2"],
  linked: [],
  elsewhere: [],
  hardLinked: [],
  moreSubtrees: [],
  steps: [{ path: "/a", parent: "1:1", holds: "b" }],
};
const survey = { place, writeTargets: [] };
const ANSWERS = {
  greeting: [
    greeting,
    { bootId: "b", home: "/home/a", isContainer: false, facts: { "process-namespace": "pid:[1]" } },
  ],
  leftovers: [leftovers, { stayed: [{ place: "/a", cause: "EROFS" }] }],
  planting: [
    planting(2, 1),
    {
      sites: [{ site: { ...found, kind: "file", beside: "b", survey } }, { cause: "EACCES" }],
      links: {},
      sockets: [{ port: 80 }],
    },
  ],
  sighting: [
    sighting(1, 1),
    { sites: [{ text: "t", hasCanary: true }], sockets: [{ heard: ["fw1"], isOverloaded: false }] },
  ],
};

test.each(Object.keys(ANSWERS))("a damaged %s is refused, or is just what it says", (name) => {
  const [schema, answer] = ANSWERS[name];
  const good = Buffer.from(JSON.stringify(answer));
  const parse = (bytes) => parseUntrusted(schema, bytes.toString("latin1"));
  expect(parse(good)).toEqual(answer);
  const isRefused = (bytes) => parse(bytes) === undefined;
  fc.assert(fc.property(fc.oneof(truncated(good), randomBytes(100)), isRefused), cases(100));
  const property = fc.property(fc.oneof(garbage([good], 100_000), misshapen(answer)), (bytes) => {
    if (isRefused(bytes)) return;
    expect(parse(bytes)).toEqual(JSON.parse(bytes.toString("latin1")));
    expect(parse(bytes).sites?.length).toBe(answer.sites?.length);
    expect(JSON.stringify(parse(bytes)).length).toBeLessThan(20_000);
  });
  fc.assert(property, cases(300));
});
