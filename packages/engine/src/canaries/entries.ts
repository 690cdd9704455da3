// Names and permissions only: no entry is opened.
import { type BigIntStats, opendirSync } from "node:fs";
import { CANARY_NAME } from "../model/canary.ts";
import type { Folder } from "./folder.ts";

const MAX_MODELS = 512;

export const identity = (status: BigIntStats): string => `${status.dev}:${status.ino}`;

/** In the kernel's order, without the canaries. */
export function namesIn(folder: string, limit: number): string[] {
  const names: string[] = [];
  const listing = opendirSync(folder);
  try {
    for (let next = listing.readSync(); next && names.length < limit; next = listing.readSync()) {
      if (!CANARY_NAME.test(next.name)) names.push(next.name);
    }
  } finally {
    listing.closeSync();
  }
  return names;
}

/** Weighs what others may do above what the group may, and that above the owner. */
function openness({ mode }: BigIntStats): number {
  const bits = Number(mode);
  return ((bits & 0o6) << 6) | (bits & 0o60) | ((bits & 0o600) >> 6);
}

/** The file whose permissions a canary takes: the most open one, or else the folder itself. */
export function modelIn(folder: Folder): BigIntStats {
  const files = namesIn(folder.entry("."), MAX_MODELS)
    .flatMap((name) => folder.statusOf(name) ?? [])
    .filter((status) => status.isFile());
  return files.sort((a, b) => openness(b) - openness(a))[0] ?? folder.status();
}
