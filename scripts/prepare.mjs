// npm runs this before it packs, when it installs from git or a folder, and after `npm ci` in a clone.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { replaceLinkToClone } from "./global-git-install.mjs";
import { build, ensureNodePackages, hasBuildTools, root } from "./set-up.mjs";

const BUILT = ["apps/cli", "apps/dashboard", "packages/scout", "packages/store"].map((path) =>
  join(root, path, "dist"),
);

/** npm hands its flags down to every npm below it, and these are not meant for the build's. */
const CALLERS_FLAGS =
  /^npm_config_(global|location|install_links|install_strategy|dry_run|json|package_lock(_only)?|workspaces?)$/i;

const { npm_command: command = "", npm_config_global_prefix: globalPrefix } = process.env;
const { npm_config_global: isGlobal, npm_config_local_prefix: project = "" } = process.env;
const isOwnInstall =
  !["pack", "publish", "exec"].includes(command) && !isGlobal && join(project, "/") === root;

for (const name of Object.keys(process.env)) {
  if (CALLERS_FLAGS.test(name)) delete process.env[name];
}

// The first `npx fencewalk` in a clone comes here too, and the clone may be read-only.
if (command === "exec" && BUILT.every(existsSync)) process.exit(0);
if (isOwnInstall && !hasBuildTools()) {
  console.error("Fencewalk was not built, since the development packages were left out.");
  process.exit(0);
}

if (!isOwnInstall) ensureNodePackages();
if (command === "pack" || command === "publish") {
  // Turbo restores a build from its cache over what is there, and would leave another's chunks.
  for (const folder of BUILT) rmSync(folder, { recursive: true, force: true });
}
build();
if (globalPrefix) replaceLinkToClone(globalPrefix);
