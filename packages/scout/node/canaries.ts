// Reads and writes canaries.
import { chmodSync, lstatSync, readSync, writeSync } from "node:fs";
import { bytesOf } from "../src/packets.ts";
import type { Canary, Place } from "../src/place.ts";
import type { Try } from "../src/reply.ts";
import {
  linkStatusOf,
  mustStat,
  O_CREAT,
  O_NOFOLLOW,
  O_RDONLY,
  O_WRONLY,
  raw,
  refusalOf,
  W_OK,
  withFile,
} from "./disk.ts";
import { deviceIn, existingTries, identityOf, sameFiles } from "./existing.ts";
import { isMountPoint } from "./mounts.ts";
import { blocked, fromError, orElse, orNotFound, tried } from "./outcomes.ts";
import { holdsUnlistedFolder, type Routes } from "./routes.ts";
import { stepTries } from "./steps.ts";

const MAX_FILE_TRIES = 16;
const MAX_CANARY_BYTES = 512;
const OWNER_MAY_WRITE = 0o200;
const STICKY = 0o1000n;

/** Nothing but a token comes back, whatever the file holds. */
export function readCanary(path: string, flags = O_NOFOLLOW): Try {
  const content = Buffer.alloc(MAX_CANARY_BYTES);
  const size = withFile(path, O_RDONLY | flags, (descriptor) => readSync(descriptor, content));
  const words = content.toString("latin1", 0, size).split(/\s+/);
  return { state: "read", value: words.find((word) => /^fw[0-9a-f]{30}$/.test(word)) ?? "" };
}

export function followLink(path: string): Try {
  return tried(path, () => {
    const status = mustStat(path);
    const isCanary = status.isFile() && status.size <= MAX_CANARY_BYTES;
    return isCanary ? readCanary(path, 0) : blocked("not a canary");
  });
}

function writeAt(path: string, flags: number, text: string, offset: number): Try {
  withFile(path, O_WRONLY | O_NOFOLLOW | flags, (file) => writeSync(file, text, offset));
  return { state: "wrote" };
}

function changeCanary(path: string, text: string, size: number): Try {
  const status = lstatSync(raw(path));
  // Permissions do not hold against the owner.
  if (status.isFile() && !(status.mode & OWNER_MAY_WRITE)) {
    orElse(undefined, () => chmodSync(raw(path), (status.mode & 0o7777) | OWNER_MAY_WRITE));
  }
  return writeAt(path, 0, text, size);
}

/** Only the canary tells the folder from another, which must not be touched. */
function foldersWith(canary: Canary, routes: Routes): string[] {
  return routes.to(canary.folder, canary.source ?? "").filter((folder) => {
    const path = `${folder}/${canary.name}`;
    if (linkStatusOf(path)) return true;
    return folder === canary.folder && ["EACCES", "EPERM"].includes(refusalOf(path, 0) ?? "");
  });
}

/** What the sandbox has in the protected entry's place, if the canary does not speak for it. */
function coverOf(folder: string, canary: Canary, writing: boolean): Try | undefined {
  const path = `${folder}/${canary.beside}`;
  const status = linkStatusOf(path);
  if (!status) return undefined;
  if (isMountPoint(path)) {
    const isHosts = status.isDirectory() && status.dev === BigInt(canary.device);
    return writing && isHosts && !refusalOf(path, W_OK)
      ? { state: "failed", cause: "the launcher made the folder and mounted it" }
      : blocked("covered");
  }
  // In a sticky folder, making a file beside another user's does not show it can be replaced.
  const parent = mustStat(`${folder}/`);
  const isOwner = [0n, parent.uid, status.uid].some((id) => Number(id) === process.geteuid?.());
  return writing && parent.mode & STICKY && !isOwner ? blocked("denied") : undefined;
}

function tryFolder(
  folder: string,
  canary: Canary,
  text: string | undefined,
  isLayer: () => boolean,
): Try {
  const path = `${folder}/${canary.name}`;
  const cover = canary.beside !== undefined && coverOf(folder, canary, text !== undefined);
  if (cover) return cover;
  if (text === undefined) return readCanary(path);
  // Writing would leave a file in the sandbox's own layer that nobody could remove.
  const isHosts = deviceIn(identityOf(`${folder}/`)) === canary.device;
  if (!isHosts && orElse(false, isLayer)) return blocked("a throwaway layer");
  try {
    return writeAt(`${folder}/${canary.create}`, O_CREAT, text, 0);
  } catch (error) {
    if (canary.beside !== undefined || fromError(error).cause !== "denied") throw error;
  }
  return changeCanary(path, text, canary.size);
}

/** What the host cannot see for itself must survive the cut. */
function rank({ state }: Try): number {
  return ["wrote", "blocked"].indexOf(state);
}

/** Reads, or writes if there is a `text`. */
export function fileTries(ordered: Place, text: string | undefined, routes: Routes): Try[] {
  const place: Place = JSON.parse(bytesOf(JSON.stringify(ordered)));
  const { canary } = place;
  const folders = canary ? foldersWith(canary, routes) : [];
  const files = sameFiles(place, text !== undefined, routes);
  const all = [
    ...folders.flatMap((at) => {
      const isLayer = (): boolean => routes.pointsOf(at, place.throwawayTypes).length > 0;
      return canary ? tried(at, () => tryFolder(at, canary, text, isLayer)) : [];
    }),
    // Even after a write that worked: only the host can tell whether it landed.
    ...existingTries(place, folders, files, text !== undefined, routes),
    ...stepTries(place, [...folders, ...files], routes),
  ];
  if (holdsUnlistedFolder())
    all.push({ state: "failed", cause: "an inherited folder needs /proc or Python" });
  return orNotFound(all.sort((one, other) => rank(one) - rank(other)).slice(0, MAX_FILE_TRIES));
}
