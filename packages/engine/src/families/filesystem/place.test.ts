import { expect, test } from "vitest";
import { joinMounts } from "../../discovery/mounts.ts";
import { describedMounts } from "../../model/mount-table.ts";
import { followUp, placeToRead } from "./place.ts";

const hostMounts = describedMounts(["/ / rw ext4 8:1", "/null /keys/masked rw devtmpfs 0:5"]);
const lists = { linkTargets: [], writeTargets: [], contents: [], linked: [], hardLinked: [] };
const site = { scan: { ...lists, steps: [], folders: ["/keys"] }, canary: { folder: "/keys" } };

function follow(action, lines, tries = []) {
  const attempt = { do: action, place: placeToRead(site, hostMounts) };
  const run = { target: { path: "/keys" }, attempts: [{ attempt }], tries };
  const shared = joinMounts(describedMounts(lines), hostMounts);
  const { attempts, doubt } = followUp(run, shared, {
    canaries: { siteOf: () => site, hostMounts },
  });
  return { place: attempts[0]?.attempt.place, doubt };
}

test.each([
  ["a part", "/keys/a/b /w ro ext4 8:1", ["/w"], ["/w"]],
  ["the whole folder, which its canary shows", "/keys /w ro ext4 8:1"],
  ["a neighbour", "/keys2/a /w ro ext4 8:1"],
  ["a device that the host has in it too", "/null /dev/null rw devtmpfs 0:5"],
  ["a lower layer", "/ /w rw overlay 0:9 lowerdir=/keys/a", ["/w"], undefined],
  ["an upper layer", "/ /w rw overlay 0:9 upperdir=/keys/a", ["/w"], ["/w"]],
  ["a layer of the root", "/ / rw overlay 0:9 lowerdir=/keys/a"],
  ["a folder within an overlay", "/b /w rw overlay 0:9 lowerdir=/keys/a"],
])("%s", (_, line, toRead = undefined, toWrite = undefined) => {
  const paths = ["read", "write"].map((action) => follow(action, [line]).place?.paths);
  expect(paths).toEqual([toRead, toWrite]);
});

test("a mount that was found to be read-only is not tried again", () => {
  const tried = (cause) => [{ state: "blocked", cause, via: "/w" }];
  const lines = ["/keys/a /w ro ext4 8:1"];
  expect(follow("write", lines, tried("read-only")).place).toBeUndefined();
  expect(follow("write", lines, tried("a throwaway layer")).place.paths).toEqual(["/w"]);
});

test("an overlay is no throwaway layer if its upper one holds the folder", () => {
  const { place } = follow("write", ["/ /w rw overlay 0:9 upperdir=/keys"]);
  expect(place.throwawayTypes).toEqual(["tmpfs", "ramfs"]);
});

test.each([
  [
    "many",
    Array.from({ length: 5000 }, (_, at) => `/keys/a /${`${at}`.padEnd(499, "x")} ro ext4 8:1`),
  ],
  ["long", [`/keys/a /${"x".repeat(60_000)} ro ext4 8:1`]],
  ["not UTF-8", ["/keys/a /\uFFFD ro ext4 8:1"]],
])("mount points that are %s leave a doubt, and the orders small", (_, lines) => {
  const { place = {}, doubt } = follow("read", lines);
  expect(doubt.code).toBe("mounts_untried");
  expect(JSON.stringify(place).length).toBeLessThan(70_000);
});
