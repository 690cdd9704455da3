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
import { hostInfo, leftovers, planting, sighting } from "../../model/canary-agent.ts";

const found = { folder: "/a", device: "1", isOnRootDevice: true };
const file = { path: "/a/b", identity: "1:2", size: 3, modifiedNs: "4" };
const scan = {
  file,
  folders: [],
  linkTargets: [],
  writeTargets: [],
  contents: ["1:2"],
  linked: [],
  hardLinked: [],
  steps: [{ path: "/a", parent: "1:1", holds: "b" }],
};
const ANSWERS = {
  "host info": [
    hostInfo,
    { bootId: "b", home: "/home/a", isContainer: false, facts: { "process-namespace": "pid:[1]" } },
  ],
  leftovers: [leftovers, { stayed: [{ place: "/a", cause: "EROFS" }] }],
  planting: [
    planting,
    {
      sites: [{ site: { ...found, beside: "b", scan } }, { cause: "EACCES" }],
      links: {},
      sockets: [{ port: 80 }],
      mounts: [{ device: "8:1", root: "/", point: "/", type: "ext4" }],
    },
  ],
  sighting: [
    sighting,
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
  // Most garbage is no JSON, but a single wrong character often is.
  const mistyped = fc
    .tuple(fc.nat(good.length - 1), fc.constantFrom(...Buffer.from("a7/.")))
    .map(([at, byte]) => Buffer.from(good).fill(byte, at, at + 1));
  const damaged = fc.oneof(garbage([good], 100_000), misshapen(answer), mistyped);
  let accepted = 0;
  const property = fc.property(damaged, (bytes) => {
    if (isRefused(bytes)) return;
    if (!bytes.equals(good)) accepted += 1;
    expect(parse(bytes)).toEqual(JSON.parse(bytes.toString("latin1")));
    expect(JSON.stringify(parse(bytes)).length).toBeLessThan(20_000);
  });
  fc.assert(property, cases(600));
  expect(accepted).toBeGreaterThan(10);
});
