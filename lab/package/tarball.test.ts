// npm pack, and npm install in a project. PGlite then lies beside the package, not in it.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { expectToServe, INSTALLED, instead, testInstall } from "./installed.ts";
import { testLibrary } from "./library.ts";

const LINK = "node_modules/.bin/fencewalk";
const folder = join(INSTALLED, "node_modules/fencewalk");
const read = (path) => readFileSync(join(folder, path), "utf8");
const files = readdirSync(folder, { recursive: true }).filter((path) =>
  statSync(join(folder, path)).isFile(),
);

const guest = lab.useNetwork();
testInstall(instead(LINK), guest);
testLibrary(guest, instead(LINK));

await lab.usePostgres();

test("it migrates Postgres, and records an audit there", async () => {
  const env = await lab.newServers();
  expect(await lab.fencewalk(["migrate"], env, instead(LINK))).toMatchObject({ code: 0 });
  await expectToServe(instead(LINK), env);
  expect(lab.dumpOf(env.DATABASE_URL)).toContain("egress.tcp");
});

test("the demo runs for a user who is not root", async () => {
  const demo = await lab.kept(lab.start(["demo"], {}, instead(LINK, lab.AS_SERVICE)));
  await expect.poll(() => demo.get("sandboxes/ci-leaky")).toMatchObject({ status: "escaped" });
});

test("it holds no tests, no TypeScript but the library's types, and no second manifest", () => {
  expect(files).toContain("bin/fencewalk.js");
  expect(files.filter((path) => /\.(tsx?|map|pyc)$|\/package\.json$/.test(path))).toEqual([
    "apps/cli/dist/library.d.ts",
  ]);
});

test("what was built does not name the folder that it was built in", () => {
  const built = files.filter((path) => path.includes("/dist/"));
  const named = built.filter((path) =>
    ["apps/cli/src", "apps/dashboard", "packages", "probes", "node_modules"].some((top) =>
      read(path).includes(join(process.env.BUILT_IN, top)),
    ),
  );
  expect(built).toContain("apps/cli/dist/probes.json");
  expect(named).toEqual([]);
});

test("it has its own licence, and those of what it bundles", () => {
  expect(read("LICENSE")).toContain("Apache License");
  expect(read("apps/dashboard/dist/inter-license.txt")).toContain("SIL OPEN FONT LICENSE");
  for (const [app, name] of [
    ["cli", "bullmq"],
    ["cli", "@hono/node-server"],
    ["dashboard", "react"],
  ]) {
    const notices = read(`apps/${app}/dist/third-party-licenses.md`);
    expect(notices.split(`## ${name} - `)[1].split("\n## ")[0]).toContain("Permission is hereby");
  }
});
