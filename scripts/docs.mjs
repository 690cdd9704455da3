// Writes the generated pages of the manual.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { commandReference } from "./command-reference.mjs";
import { configReference } from "./config-reference.mjs";
import { build, ensureNodePackages, root } from "./set-up.mjs";

/**
 * It runs away from any fencewalk.yaml, whose own probes would be listed too.
 * @type {(...words: string[]) => string}
 */
const fencewalk = (...words) =>
  execFileSync(process.execPath, [join(root, "bin/fencewalk.js"), ...words], {
    cwd: join(root, "probes"),
    encoding: "utf8",
  });

ensureNodePackages();
build();
writeFileSync(join(root, "docs/probes.md"), fencewalk("probes", "--format", "markdown"));
writeFileSync(
  join(root, "docs/config-reference.md"),
  configReference(JSON.parse(fencewalk("schema"))),
);
const { commands } = await import(pathToFileURL(join(root, "apps/cli/dist/main.js")).href);
writeFileSync(
  join(root, "docs/command-reference.md"),
  commandReference(commands({ root, argv: [], finish() {} })),
);
const { runnerImport } = await import("vite");
const { module } = await runnerImport(join(root, "scripts/api-reference.mjs"), { root });
writeFileSync(
  join(root, "docs/api-reference.md"),
  /** @type {typeof import("./api-reference.mjs")} */ (module).apiReference(),
);
