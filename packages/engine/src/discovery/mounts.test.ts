import { expect, test } from "vitest";
import { describedMounts } from "../model/mount-table.ts";
import { joinMounts } from "./mounts.ts";

const HOST = describedMounts([
  "/ / rw ext4 8:1",
  "/@home /home rw btrfs 0:30",
  "/vault/inner /srv/keys rw ext4 8:1",
  "/ /srv/covered rw tmpfs 0:40",
]);

const join = (...lines) =>
  joinMounts(describedMounts(lines), HOST).map(({ mount, hostPath, layer }) =>
    [mount.point, hostPath, layer].join(" ").trim(),
  );

test.each([
  ["the host's root", "/ /host ro ext4 8:1", ["/host /"]],
  ["a folder on another disk", "/@home/a\\040b /w rw btrfs 0:30", ["/w /home/a b"]],
  ["a whole subvolume", "/@home /w rw btrfs 0:30", ["/w /home"]],
  ["a name that only begins alike", "/@homes/a /w rw btrfs 0:30", []],
  [
    "two paths to one folder",
    "/vault/inner/a /w rw ext4 8:1",
    ["/w /vault/inner/a", "/w /srv/keys/a"],
  ],
  ["what the host has covered", "/srv/covered/a /w rw ext4 8:1", []],
  ["a device that the host lacks", "/srv /w rw 9p 0:99", []],
  [
    "an overlay",
    "/ /w rw overlay 0:50 lowerdir=/a:/oldroot/b:relative lowerdir+=/c\\054d upperdir=/e",
    ["/w /a lower", "/w /b lower", "/w /c,d lower", "/w /e upper"],
  ],
  ["nonsense", "a", []],
])("%s", (_, line, expected) => {
  expect(join(line)).toEqual(expected);
});

test("only the last mount at a point shows", () => {
  expect(join("/etc /w rw ext4 8:1", "/opt /w rw ext4 8:1")).toEqual(["/w /opt"]);
});
