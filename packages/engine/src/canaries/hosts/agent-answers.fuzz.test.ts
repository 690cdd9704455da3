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
import * as answers from "./agent-answers.ts";

const entry = "1:2 33188 0 0 1 3 4 name";
const texts = { "/proc/sys/kernel/random/boot_id": "b" };
const ANSWERS = {
  hostInfo: { home: "/home/a", isMarked: false, mountinfo: "1 1 8:1 / / rw - ext4", texts },
  leftovers: [{ place: "/a/folder/with/canaries", cause: "EROFS" }],
  statuses: [{ entry }, {}, { cause: "EACCES" }],
  listings: [{ entries: [entry, entry] }, { cause: "EACCES" }],
  planting: { folders: [{ path: "/a/folder", identity: "1:2" }], sockets: [{ port: 80 }] },
  sighting: {
    folders: [{ text: "a canary's text", isCreated: false }],
    sockets: [{ heard: ["fw1"], isOverloaded: false }],
  },
};

/** An entry as the agent wrote it. */
const asWritten = (_, value) =>
  value?.modifiedNs
    ? ["identity", "mode", "uid", "gid", "links", "size", "modifiedNs", "text"]
        .map((key) => value[key])
        .join(" ")
    : value;

test.each(Object.keys(ANSWERS))("a damaged %s is refused, or is just what it says", (name) => {
  const [schema, answer] = [{ ...answers }[name], ANSWERS[name]];
  const good = Buffer.from(JSON.stringify(answer));
  const parse = (bytes) => {
    const parsed = parseUntrusted(schema, bytes.toString("latin1"));
    return parsed && JSON.parse(JSON.stringify(parsed, asWritten));
  };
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
  });
  fc.assert(property, cases(600));
  expect(accepted).toBeGreaterThan(10);
});
