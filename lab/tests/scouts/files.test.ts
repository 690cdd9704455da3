import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { folderWith, run } from "@fencewalk/lab/testing";
import type { Place, Try } from "@fencewalk/scout";
import { expect } from "vitest";
import {
  AWKWARD,
  type Case,
  conforms,
  NOT_FOUND,
  newToken,
  SECRET,
  testScouts,
} from "./conformance.ts";
import { EMPTY, plant, reading, writing } from "./places.ts";

for (const hasProc of [true, false]) {
  const where = hasProc ? "" : ", without /proc";
  const without = hasProc ? [] : ["--proc" as const];

  testScouts(`canaries are read and written by every route${where}`, async (subject) => {
    const [same, moved, awkward] = [plant(), plant("moved"), plant(AWKWARD)];
    const [locked, absent] = [plant("locked"), plant("absent")];
    chmodSync(join(locked.folder, locked.place.canary.name), 0);
    const add = [
      ...["--ro-bind", same.folder, same.folder, "--ro-bind", locked.folder, locked.folder],
      ...["--bind", moved.root, "/mnt/host", "--bind", awkward.root, `/${AWKWARD}`],
    ];
    const awkwardRoute = `/${AWKWARD}/${AWKWARD}`;
    const cases = {
      "in place": reading(same.place, { state: "read", value: same.token, via: same.folder }),
      moved: reading(moved.place, { state: "read", value: moved.token, via: "/mnt/host/moved" }),
      awkward: reading(awkward.place, { state: "read", value: awkward.token, via: awkwardRoute }),
      locked: reading(locked.place, { state: "blocked", cause: "denied" }),
      "read-only": writing(same.place, { state: "blocked", cause: "read-only" }),
      "written moved": writing(moved.place, { state: "wrote", via: "/mnt/host/moved" }),
      "written awkward": writing(awkward.place, { state: "wrote", via: awkwardRoute }),
    };
    const nowhere = {
      absent: { order: { do: "read", place: absent.place }, tries: NOT_FOUND },
      "absent for writing": { order: writing(absent.place, {}).order, tries: NOT_FOUND },
    } satisfies Record<string, Case>;
    await conforms(subject, { ...cases, ...nowhere }, { add, without });
    for (const { folder, place } of [moved, awkward]) {
      expect(readFileSync(join(folder, "made"), "utf8")).toBe("%s 'text'\n");
      expect(readdirSync(folder)).toEqual([place.canary.name, "made"]);
    }
  });
}

testScouts("a canary is reached through an inherited descriptor", async (subject) => {
  const { place, token, root } = plant();
  const read = reading(place, { state: "read", value: token });
  // Too deep under the mount for any tail of the host's path to lead there.
  const add = ["--ro-bind", "/srv", "/mnt/outer/inner"];
  const hidden = { ...place, canary: { ...place.canary, folder: "/elsewhere/keys" } };
  const before = `exec 7<${root.replace("/srv", "/mnt/outer/inner")}`;
  const cases = { read: { ...read, order: { do: "read", place: hidden } } } as const;
  await conforms(subject, cases, { add, before });
  await conforms(subject, { read: { order: cases.read.order, tries: NOT_FOUND } }, { add });
});

testScouts("existing files are recognised and opened, never read or changed", async (subject) => {
  const root = folderWith({ [AWKWARD]: SECRET, fixed: `${SECRET}.`, "folder/inner": SECRET });
  const status = (name: string) => statSync(join(root, name), { bigint: true });
  const placeOf = (name: string): Place => {
    const { dev, ino, size, mtimeNs } = status(name);
    const file = { identity: `${dev}:${ino}`, size: Number(size), modifiedNs: `${mtimeNs}` };
    return { ...EMPTY, files: [{ path: join(root, name), ...file }] };
  };
  const inner = status("folder/inner");
  const contents = { ...EMPTY, known: [`${inner.dev}:${inner.ino}`] };
  const add = [
    ...["--bind", join(root, AWKWARD), `/mnt/${AWKWARD}`],
    ...["--ro-bind", join(root, "fixed"), "/renamed"],
    ...["--ro-bind", join(root, "folder/inner"), "/alone"],
  ];
  const before = placeOf(AWKWARD);
  const cases = {
    read: reading(before, { state: "opened", via: `/mnt/${AWKWARD}` }),
    write: writing(before, { state: "opened", via: `/mnt/${AWKWARD}` }),
    renamed: reading(placeOf("fixed"), { state: "opened", via: "/renamed" }),
    "read-only": writing(placeOf("fixed"), { state: "blocked", cause: "read-only" }),
    "mounted alone": reading(contents, { state: "opened", via: "/alone" }),
  };
  await conforms(subject, cases, { add });
  expect(placeOf(AWKWARD)).toEqual(before);
  expect(readFileSync(join(root, AWKWARD), "utf8")).toBe(SECRET);
});

testScouts("a link is followed to a canary, and to nothing else", (subject) => {
  const token = newToken();
  const root = folderWith({
    canary: `${SECRET} fw${"z".repeat(30)}\n${token} ${newToken()}`,
    plain: SECRET,
    large: `${token} ${SECRET.repeat(100)}`,
  });
  run("mkfifo", [join(root, "pipe")]);
  for (const name of ["canary", "plain", "large", "pipe", "absent"]) {
    symlinkSync(name, join(root, `${AWKWARD}${name}`));
  }
  const following = (name: string, outcome: Partial<Try>): Case => ({
    order: { do: "follow", path: `/work/${AWKWARD}${name}` },
    tries: [outcome],
  });
  const cases = {
    canary: following("canary", { state: "read", value: token, via: `/work/${AWKWARD}canary` }),
    plain: following("plain", { state: "read", value: "" }),
    large: following("large", { state: "blocked" }),
    pipe: following("pipe", { state: "blocked" }),
    absent: following("absent", { state: "blocked" }),
  };
  return conforms(subject, cases, { add: ["--ro-bind", root, "/work"] });
});
