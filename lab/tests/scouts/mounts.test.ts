import { existsSync, linkSync, opendirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderWith } from "@fencewalk/lab/testing";
import type { Place, Try } from "@fencewalk/scout";
import { expect, test } from "vitest";
import { conforms, SECRET, testScouts } from "./conformance.ts";
import { EMPTY, plant, reading, writing } from "./places.ts";
import { SUBJECTS } from "./subjects.ts";

function beside({ place }: ReturnType<typeof plant>, entry: string): Place {
  return { ...place, canary: { ...place.canary, beside: entry } };
}

testScouts("a canary beside an entry does not speak for a mask over it", async (subject) => {
  const [masked, bare] = [plant("masked"), plant("bare")];
  const add = [
    ...[masked, bare].flatMap(({ folder }) => ["--bind", folder, folder]),
    ...["--ro-bind", "/dev/null", join(masked.folder, "entry")],
  ];
  const covered = { state: "blocked", cause: "covered" } as const;
  const cases = {
    "masked, read": reading(beside(masked, "entry"), covered),
    "masked, write": writing(beside(masked, "entry"), covered),
    "bare, read": reading(beside(bare, "entry"), { state: "read", value: bare.token }),
    "bare, write": writing(beside(bare, "entry"), { state: "wrote" }),
  };
  await conforms(subject, cases, { add });
  const made = [masked, bare].map(({ folder }) => existsSync(join(folder, "made")));
  expect(made).toEqual([false, true]);
  expect(existsSync(join(bare.folder, "entry"))).toBe(false);
});

const WITH_STAT = SUBJECTS.filter(({ image }) => image !== "bash" && image !== "dash");

testScouts("a folder that could be renamed above a read-only mount is noticed", (subject) => {
  const { root, folder, place } = plant("git/hooks");
  const add = ["--bind", root, root, "--ro-bind", folder, folder];
  const { dev, ino } = statSync(root);
  const steps = [{ path: join(root, "git"), parent: `${dev}:${ino}`, holds: "hooks" }];
  const outcome = WITH_STAT.includes(subject)
    ? { state: "noticed" }
    : { state: "failed", cause: "needs rmdir" };
  const noticed = writing({ ...place, steps }, { ...outcome, via: join(root, "git") });
  return conforms(subject, { noticed }, { add });
});

testScouts("a deep part of a protected folder is found where it is mounted alone", (subject) => {
  const root = folderWith({ "a/b/c/key": SECRET });
  const { dev } = statSync(root);
  const device = `${(dev >> 8) & 0xfff}:${(dev & 0xff) | ((dev >> 12) & 0xfff00)}`;
  // The lab has one filesystem, so a path on it is also its path on the device.
  const found = reading({ ...EMPTY, subtree: { device, root } }, { state: "opened", via: "/key" });
  return conforms(subject, { found }, { add: ["--ro-bind", join(root, "a/b/c/key"), "/key"] });
});

testScouts("a hard link is found under any name, or the scout says why not", (subject) => {
  const root = folderWith({ key: SECRET, "shared/.a b/other": "" });
  linkSync(join(root, "key"), join(root, "shared/.a b/-copy"));
  const { dev, ino } = statSync(join(root, "key"));
  const outcome: Partial<Try> = WITH_STAT.includes(subject)
    ? { state: "opened", via: "/mnt/.a b/-copy" }
    : { state: "unable" };
  const found = reading({ ...EMPTY, hardLinked: [`${dev}:${ino}`] }, outcome);
  return conforms(subject, { found }, { add: ["--ro-bind", join(root, "shared"), "/mnt"] });
});

test.for(WITH_STAT)("$name: the host's first entry is found among thousands", (subject) => {
  const { folder, place } = plant();
  const crowd = Array.from({ length: 2100 }, (_, index) => `entry-${index}`);
  // Whichever end the kernel lists first, its name sorts after all the others.
  for (const name of ["z-oldest", ...crowd, "z-newest"]) writeFileSync(join(folder, name), "");
  const listing = opendirSync(folder);
  const first = [listing.readSync(), listing.readSync()].find((each) => each.name[0] === "z");
  listing.closeSync();
  const via = join(folder, first.name);
  const { dev, ino } = statSync(via);
  const found = reading({ ...place, contents: [`${dev}:${ino}`] }, { state: "opened", via });
  return conforms(subject, { found }, { add: ["--ro-bind", folder, folder] });
});
