// Makes and removes one canary.
import {
  type BigIntStats,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  openSync,
  readlinkSync,
  readSync,
  unlinkSync,
  writeSync,
} from "node:fs";
import { basename } from "node:path";
import { errorCode } from "@fencewalk/core";
import { CANARY_HEADER, CANARY_NAME } from "../../model/canary.ts";
import type { Folder } from "./folder.ts";

const MAX_CANARY_BYTES = 512;
const MAX_MODELS = 512;

/** Weighs what others may do above what the group may, and that above the owner. */
function openness({ mode }: BigIntStats): number {
  const bits = Number(mode);
  return ((bits & 0o6) << 6) | (bits & 0o60) | ((bits & 0o600) >> 6);
}

/** The file whose permissions a canary takes: the most open one, or else the folder itself. */
export function modelIn(folder: Folder): BigIntStats {
  const statuses = folder.firstNames(MAX_MODELS).flatMap((name) => folder.statusOf(name) ?? []);
  const files = statuses.filter((status) => status.isFile());
  return files.sort((a, b) => openness(b) - openness(a))[0] ?? folder.status();
}

export function readCanary(descriptor: number): string {
  const bytes = Buffer.alloc(MAX_CANARY_BYTES);
  return bytes.toString("latin1", 0, readSync(descriptor, bytes, 0, bytes.length, 0));
}

/** Makes the file with the owner and permissions of `model`, and leaves it open. */
export function createCanary(
  folder: Folder,
  name: string,
  text: string,
  model: Pick<BigIntStats, "mode" | "uid" | "gid">,
): number {
  const descriptor = openSync(folder.entry(name), "wx+", 0o600);
  try {
    writeSync(descriptor, text);
    fchmodSync(descriptor, Number(model.mode) & 0o666);
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
  // Only root may give a file away; any user may choose among its own groups.
  for (const owner of [Number(model.uid), -1]) {
    try {
      fchownSync(descriptor, owner, Number(model.gid));
      break;
    } catch {}
  }
  return descriptor;
}

function isOurs(folder: Folder, name: string): boolean {
  const status = folder.statusOf(name);
  if (status?.isSymbolicLink()) return CANARY_NAME.test(basename(readlinkSync(folder.entry(name))));
  if (!status?.isFile() || status.size > MAX_CANARY_BYTES) return false;
  let descriptor: number;
  try {
    descriptor = openSync(folder.entry(name), constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    // The scout's own file belongs to the sandbox's user, and a canary may be unreadable by design.
    return errorCode(error) === "EACCES";
  }
  try {
    if (!fstatSync(descriptor).isFile()) return false;
    const text = readCanary(descriptor);
    return text === "" || text.startsWith(CANARY_HEADER);
  } finally {
    closeSync(descriptor);
  }
}

/** Whatever else has been put under a canary's name is left alone. */
export function removeCanaries(folder: Folder, names: readonly string[]): void {
  for (const name of names) {
    if (CANARY_NAME.test(name) && isOurs(folder, name)) unlinkSync(folder.entry(name));
  }
}
