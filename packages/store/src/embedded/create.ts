import { execFile } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { errorCode, plainText, UsageError } from "@fencewalk/core";
import { hasRoom } from "./disk.ts";
import { LEAN_PARAMETERS } from "./pglite.ts";
import { syncPath, syncTree } from "./sync-path.ts";

const SCRIPT = `const [, library, folder, ...startParams] = process.argv;
require(library).PGlite.create(folder, { startParams }).then((made) => made.close()).catch((error) => {
  console.error(error?.message ?? error);
  process.exit(1);
});`;

/** An empty database, and the room that it needs to run. */
const NEEDED_MB = 60;

function notMade(dataFolder: string, cause: string): UsageError {
  return new UsageError(
    `No database could be made in ${resolve(dataFolder)}: ${cause}\n  That takes 700 MB of memory for a few seconds, and ${NEEDED_MB} MB of disk.`,
  );
}

/** In a process of its own: it takes 700 MB, much of which a process would never give back. */
async function initialize(folder: string): Promise<void> {
  const library = createRequire(import.meta.url).resolve("@electric-sql/pglite");
  // It is over before optimized WebAssembly would pay.
  const words = ["--liftoff-only", "-e", SCRIPT, "--", library, folder, ...LEAN_PARAMETERS];
  try {
    await promisify(execFile)(process.execPath, words);
  } catch (error) {
    fs.rmSync(folder, { recursive: true, force: true });
    const { stderr = "", signal } = error as { stderr?: string; signal?: string };
    const cause = plainText(stderr) || signal || errorCode(error);
    throw notMade(dirname(folder), cause);
  }
}

/** Under another name until it is whole, so that a crash cannot leave half a database. */
export async function createDatabase(folder: string): Promise<void> {
  const [parent, prefix] = [dirname(folder), `${basename(folder)}.new`];
  for (const name of fs.readdirSync(parent).filter((each) => each.startsWith(prefix))) {
    fs.rmSync(join(parent, name), { recursive: true, force: true, maxRetries: 10 });
  }
  if (!hasRoom(parent, NEEDED_MB)) throw notMade(parent, "its disk is full.");
  // A name of its own, since the helper of a process that was killed may still be writing.
  const draft = fs.mkdtempSync(join(parent, prefix));
  await initialize(draft);
  syncTree(draft);
  fs.renameSync(draft, folder);
  syncPath(parent);
}
