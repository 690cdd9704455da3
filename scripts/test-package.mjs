// Installs the working tree in two ways, which takes the registry and runs no probe. Each install is
// then copied into a lab, for its file in lab/package/.
import { execFile } from "node:child_process";
import {
  closeSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { enterLab } from "../lab/machine/enter.mjs";
import { runInLabs } from "./labs.mjs";
import { prepareLab } from "./prepare-lab.mjs";
import { projectFiles } from "./project-files.mjs";
import { VITEST } from "./select-tests.mjs";
import { ensureNodePackages, root } from "./set-up.mjs";

const INSTALL = ["install", "--prefer-offline", "--no-audit", "--no-fund"];
/** The archive comes on standard input, and its folder is read-only by the time the tests start. */
const UNPACK = `mkdir "$0" && tar -xf - --no-same-owner -C "$0" &&
  mount -o bind,ro "$0" "$0" && INSTALLED=$0 exec "$@" </dev/null`;

const [filter = ""] = process.argv.slice(2);
const WAYS = { git: installFromGit, tarball: installTarball };
const chosen = Object.entries(WAYS).filter(([name]) => name.includes(filter));
if (chosen.length === 0) {
  console.error(`No test file has this in its path: ${filter}`);
  process.exit(2);
}

prepareLab();
ensureNodePackages();

const scratch = mkdtempSync(join(tmpdir(), "fencewalk package "));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/**
 * @param {string} cwd
 * @param {string} program
 * @param {string[]} words
 * @returns {Promise<string>} Its standard output.
 */
async function run(cwd, program, words) {
  // As on a server. It must not keep the build from its tools.
  const env = { ...process.env, NODE_ENV: "production" };
  return (await promisify(execFile)(program, words, { cwd, env, timeout: 600_000 })).stdout;
}

/**
 * @param {string} project
 * @returns {Promise<string[]>} Variables for its tests.
 */
async function installTarball(project) {
  const [packed, unpacked] = await Promise.all([
    run(root, "npm", ["pack", "--json", "--pack-destination", scratch]),
    // In a process of its own, since a download would hold up this one.
    run(root, process.execPath, ["scripts/node-layers.mjs"]),
  ]);
  const [{ filename }] = JSON.parse(packed);
  writeFileSync(join(project, "package.json"), "{}");
  await run(project, "npm", [...INSTALL, join(scratch, filename)]);
  return [`NODES=${unpacked.trim().split("\n").at(-1)}`];
}

/**
 * Globally, since the build must then fetch its own tools, as in a fresh clone.
 * @param {string} prefix
 * @returns {Promise<string[]>}
 */
async function installFromGit(prefix) {
  const repository = join(scratch, "repository");
  for (const file of projectFiles([])) cpSync(file, join(repository, file));
  const settings = ["user.name=test", "user.email=test@lab.test", "commit.gpgSign=false"];
  const git = settings.flatMap((setting) => ["-c", setting]);
  for (const words of ["init", "add --all", "commit --quiet --no-verify --message=test"]) {
    await run(repository, "git", [...git, ...words.split(" ")]);
  }
  const url = `git+${pathToFileURL(repository)}`;
  await run(scratch, "npm", [...INSTALL, "--global", "--prefix", prefix, url]);
  return [];
}

/**
 * @param {string} name
 * @param {(folder: string) => Promise<string[]>} install
 * @returns {Promise<boolean>}
 */
async function test(name, install) {
  const [folder, archive] = [join(scratch, name), join(scratch, `${name}.tar`)];
  mkdirSync(folder);
  const variables = [`BUILT_IN=${root}`, ...(await install(folder))];
  await run(folder, "tar", ["-cf", archive, "."]);
  const file = `lab/package/${name}.test.ts`;
  const vitest = [...variables, "node", ...VITEST, "--project=package", file];
  const command = ["sh", "-c", UNPACK, "/srv/installed here", "env", ...vitest];
  /** @type {import("./labs.mjs").Enter} */
  const enter = (words) => {
    const input = openSync(archive, "r");
    const lab = enterLab(root, words, [input, "pipe", "pipe"]);
    closeSync(input);
    return lab;
  };
  return runInLabs([{ name: file, command, enter }]);
}

const ways = await Promise.allSettled(chosen.map(([name, install]) => test(name, install)));
for (const way of ways) if (way.status === "rejected") console.error(way.reason.message);
process.exitCode = ways.every((way) => way.status === "fulfilled" && way.value) ? 0 : 1;
