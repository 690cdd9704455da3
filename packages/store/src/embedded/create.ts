// A new database is a copy of the blank one that the build has made.
import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { errorMessage, UsageError } from "@fencewalk/core";
import { hasRoom } from "./disk.ts";
import { unpack } from "./folder-archive.ts";
import { syncPath, syncTree } from "./sync-path.ts";

/** An empty database, and the room that it needs to run. */
const NEEDED_MB = 60;

function notMade(dataFolder: string, cause: string): UsageError {
  return new UsageError(
    `No database could be made in ${resolve(dataFolder)}: ${cause}.\n  That takes ${NEEDED_MB} MB of a disk that this user may write to.`,
  );
}

function readBlank(file: string): ReturnType<typeof unpack> {
  try {
    return unpack(fs.readFileSync(file));
  } catch (error) {
    throw new UsageError(
      `The blank database ${file} cannot be read: ${errorMessage(error)}.\n  Install Fencewalk again or, in a clone, run npm run build.`,
    );
  }
}

/** Under another name until it is whole, so that a crash cannot leave half a database. */
export async function createDatabase(folder: string, blankDatabase: string): Promise<void> {
  const [parent, draft] = [dirname(folder), `${folder}.new`];
  fs.rmSync(draft, { recursive: true, force: true });
  if (!hasRoom(parent, NEEDED_MB)) throw notMade(parent, "its disk is full");
  const entries = readBlank(blankDatabase);
  try {
    fs.mkdirSync(draft, { mode: 0o700 });
    for (const [path, content] of entries) {
      if (content) fs.writeFileSync(join(draft, path), content, { mode: 0o600 });
      else fs.mkdirSync(join(draft, path), { mode: 0o700 });
    }
    await syncTree(draft);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    throw notMade(parent, errorMessage(error));
  }
  fs.renameSync(draft, folder);
  syncPath(parent);
}
