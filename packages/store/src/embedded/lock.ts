import { spawnSync } from "node:child_process";
import { closeSync, constants, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { errorCode, UsageError } from "@fencewalk/core";
import { explained } from "./disk.ts";
import { unusableFolder } from "./unusable-folder.ts";

/** On macOS and the BSDs, open() itself can take the lock. */
const O_EXLOCK = 0x20;

function lock(file: string): number | undefined {
  const flags = constants.O_RDWR | constants.O_CREAT;
  if (process.platform !== "linux") {
    try {
      return openSync(file, flags | O_EXLOCK | constants.O_NONBLOCK, 0o600);
    } catch (error) {
      if (errorCode(error) === "EAGAIN") return undefined;
      throw error;
    }
  }
  const descriptor = openSync(file, flags, 0o600);
  // Node has no flock(). The lock belongs to the open file, so it outlives the helper that takes it.
  const helper = spawnSync("flock", ["-n", "3"], {
    stdio: ["ignore", "ignore", "pipe", descriptor],
  });
  if (helper.status === 0) return descriptor;
  closeSync(descriptor);
  if (helper.status === 1 && helper.stderr.length === 0) return undefined;
  const cause = helper.error?.message ?? helper.stderr.toString().trim();
  throw new UsageError(
    `${file} cannot be locked: ${cause}\n  Install util-linux, and keep the data on a local disk.`,
  );
}

/**
 * PGlite has no lock, and two processes on one folder lose rows. This is the kernel's lock: it ends
 * with its process, however that ends, and holds across containers. Gives a function to release it.
 */
function lockFolder(
  folder: string,
  remedy = "Stop that one, or name another folder with --data.",
): () => void {
  const descriptor = lock(join(folder, "lock"));
  if (descriptor !== undefined) return () => closeSync(descriptor);
  throw new UsageError(`The data folder ${folder} is in use by another Fencewalk.\n  ${remedy}`);
}

/** Makes the folder if need be, and locks it. */
export function claimFolder(folder: string, remedy?: string): () => void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return lockFolder(folder, remedy);
  } catch (error) {
    const known = explained(folder, error);
    throw known instanceof UsageError ? known : unusableFolder(folder, errorCode(error));
  }
}
