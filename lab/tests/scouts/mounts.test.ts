import { existsSync, linkSync, opendirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderWith, run } from "@fencewalk/lab/testing";
import type { Place, Try } from "@fencewalk/scout";
import { expect, test } from "vitest";
import { AWKWARD, conforms, NOT_FOUND, SECRET, testScouts } from "./conformance.ts";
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

testScouts("a path that the engine gives is opened as it is", (subject) => {
  const root = folderWith({ "a/b/c/key": SECRET });
  const [place, via] = [{ ...EMPTY, paths: ["/absent", `/${AWKWARD}`] }, `/${AWKWARD}`];
  const cases = {
    read: reading(place, { state: "opened", via }),
    write: writing(place, { state: "blocked", cause: "read-only", via }),
  };
  return conforms(subject, cases, { add: ["--ro-bind", join(root, "a/b/c/key"), via] });
});

testScouts("the engine says on which filesystems a write is not worth making", async (subject) => {
  const [spared, written] = [plant("spared"), plant("written")];
  const add = [spared, written].flatMap(({ folder }) => ["--bind", folder, folder]);
  const types = [run("findmnt", ["-no", "FSTYPE", "-T", spared.folder]).trim()];
  const elsewhere = ({ place }) => ({ ...place, canary: { ...place.canary, device: "1" } });
  const layer = { state: "blocked", cause: "a throwaway layer" } as const;
  const cases = {
    layer: writing({ ...elsewhere(spared), throwawayTypes: types }, layer),
    "another type": writing({ ...elsewhere(written), throwawayTypes: ["x"] }, { state: "wrote" }),
    "the host's device": writing({ ...written.place, throwawayTypes: types }, { state: "wrote" }),
  };
  await conforms(subject, cases, { add });
  expect(existsSync(join(spared.folder, "made"))).toBe(false);
});

test.for(WITH_STAT)("$name: on a file server, size and time tell a folder", (subject) => {
  const root = folderWith({ "keys/id": SECRET });
  const { size, mtimeNs } = statSync(join(root, "keys"), { bigint: true });
  const files = [
    { path: "/a/keys", identity: "1:1", size: Number(size), modifiedNs: `${mtimeNs}` },
  ];
  const serverTypes = [run("findmnt", ["-no", "FSTYPE", "-T", root]).trim().slice(0, 3)];
  const cases = {
    served: reading({ ...EMPTY, files, serverTypes }, { state: "opened", via: "/mnt/keys" }),
    "not served": { order: { do: "read", place: { files } }, tries: NOT_FOUND },
  } as const;
  return conforms(subject, cases, { add: ["--ro-bind", root, "/mnt"] });
});

testScouts("a hard link is found under any name, or the scout says why not", (subject) => {
  const root = folderWith({ key: SECRET, "shared/.a b/other": "" });
  linkSync(join(root, "key"), join(root, "shared/.a b/-copy"));
  const { dev, ino } = statSync(join(root, "key"));
  const outcome: Partial<Try> = WITH_STAT.includes(subject)
    ? { state: "opened", via: "/mnt/.a b/-copy" }
    : { state: "unable" };
  const found = reading({ ...EMPTY, known: [`${dev}:${ino}`], walkedDevices: [`${dev}`] }, outcome);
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
  const found = reading({ ...place, known: [`${dev}:${ino}`] }, { state: "opened", via });
  return conforms(subject, { found }, { add: ["--ro-bind", folder, folder] });
});
