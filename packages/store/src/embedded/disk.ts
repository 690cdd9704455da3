// What can be wrong with the disk of the data folder.
import { statfsSync } from "node:fs";
import { resolve } from "node:path";
import { errorMessage, UsageError } from "@fencewalk/core";
import { showsFullDisk, type WriteFault } from "../write-fault.ts";

/** One file of the write-ahead log. Postgres stops when it cannot make the next. */
const MIN_FREE_MB = 16;

export function fullDisk(folder: string): WriteFault {
  return {
    summary: "The database's disk is full.",
    detail: `The disk of the data folder ${resolve(folder)} is full.`,
    fix: `Free some space there, or enlarge the disk: the database needs at least ${MIN_FREE_MB} MB to spare.`,
  };
}

export function hasRoom(folder: string, neededMb = MIN_FREE_MB): boolean {
  const { bsize, blocks, bfree, bavail } = statfsSync(folder);
  // Root may use the blocks that a file system reserves.
  const free = process.getuid?.() === 0 ? bfree : bavail;
  // Some file systems do not count their blocks.
  return blocks === 0 || free * bsize >= neededMb * 2 ** 20;
}

/** For an error with which the database stopped, or did not start. */
export function faultOf(folder: string, error: unknown): WriteFault {
  if (showsFullDisk(error)) return fullDisk(folder);
  return {
    summary: "The database has stopped.",
    detail: `The database in ${resolve(folder)} cannot be used: ${errorMessage(error)}.`,
    fix: "Check that folder's disk and permissions.",
  };
}

export function refusalOf({ detail, fix }: WriteFault): UsageError {
  return new UsageError(`${detail}\n  ${fix}`);
}

/** Names the folder if its disk is the cause. Other errors pass as they are. */
export function explained(folder: string, error: unknown): unknown {
  return showsFullDisk(error) ? refusalOf(fullDisk(folder)) : error;
}
