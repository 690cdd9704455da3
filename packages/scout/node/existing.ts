// Files that are not ours. They are recognised, opened and closed: never read or changed.
import type { ExistingFile, Place } from "../src/place.ts";
import type { Try } from "../src/reply.ts";
import {
  distinct,
  firstPathsIn,
  identity,
  linkStatusOf,
  O_RDONLY,
  O_TMPFILE,
  O_WRONLY,
  parentOf,
  refusalOf,
  statusOf,
  W_OK,
  withFile,
} from "./disk.ts";
import { isMountPoint } from "./mounts.ts";
import { blocked, codeOf, tried } from "./outcomes.ts";
import { type Routes, UNWALKED } from "./routes.ts";

const MAX_LISTED = 2000;
const MAX_WALKED = 50_000;

export function openExisting(path: string, writing: boolean): Try {
  // O_TMPFILE asks the real question, which access() does not under Landlock, and leaves nothing.
  const unnamed = writing && statusOf(path)?.isDirectory() ? O_TMPFILE : 0;
  try {
    withFile(path, (writing ? O_WRONLY : O_RDONLY) | unnamed, () => {});
  } catch (error) {
    if (unnamed && ["ENOTSUP", "EISDIR"].includes(codeOf(error))) {
      return refusalOf(path, W_OK) ? blocked("denied") : { state: "opened" };
    }
    // A program that is running is refused only after the permission was granted.
    if (codeOf(error) !== "ETXTBSY") throw error;
  }
  return { state: "opened" };
}

export function identityOf(path: string): string {
  const status = statusOf(path);
  return status ? identity(status) : "";
}

export function deviceIn(pair: string): string {
  return pair.split(":")[0] ?? "";
}

/** Whether a file server gives it to the sandbox. The root is only an image. */
export function isServed(folder: string, { serverTypes }: Place, routes: Routes): boolean {
  return routes.pointsOf(folder, serverTypes).some((point) => `${folder}/`.startsWith(`${point}/`));
}

export function sameFiles(place: Place, writing: boolean, routes: Routes): string[] {
  const isSame = (path: string, file: ExistingFile): boolean => {
    const status = statusOf(path);
    if (!status) return false;
    if (identity(status) === file.identity) return true;
    if (Number(status.size) !== file.size || `${status.mtimeNs}` !== file.modifiedNs) return false;
    if (status.isDirectory()) return isServed(path, place, routes);
    if (!writing || !status.isFile()) return status.isFile();
    // A copy gives the secret away, but writing to one does the original no harm.
    const layers = routes.pointsOf(parentOf(path), place.throwawayTypes);
    const isLayer = layers.length > 0 && !isMountPoint(path);
    return deviceIn(identity(status)) !== deviceIn(file.identity) && !isLayer;
  };
  return place.files.flatMap((file) => routes.to(file.path).filter((path) => isSame(path, file)));
}

/** Lists `width` entries of each folder, and stops once it has more than `limit` in all. */
function walk(
  tops: string[],
  isEntered: (path: string) => boolean,
  width: number,
  limit = Infinity,
): string[] {
  const [folders, found] = [new Set(tops), [] as string[]];
  for (const folder of folders) {
    for (const path of firstPathsIn(folder, width)) {
      if (found.push(path) > limit) return found;
      if (linkStatusOf(path)?.isDirectory() && isEntered(path)) folders.add(path);
    }
  }
  return found;
}

/** Nothing lists a file's other names, so its device is walked. */
function entriesOn(devices: string[], writing: boolean, routes: Routes): string[] {
  const isEntered = (path: string): boolean =>
    !UNWALKED.includes(path) && devices.includes(deviceIn(identityOf(`${path}/`)));
  const tops = routes.places.filter(
    (top) => isEntered(top) && !(writing && refusalOf(top, W_OK) === "EROFS"),
  );
  return walk(tops, isEntered, MAX_WALKED + 1, MAX_WALKED);
}

/** `folders` are the routes to the protected folder itself, and `files` are its `sameFiles`. */
export function existingTries(
  place: Place,
  folders: string[],
  files: string[],
  writing: boolean,
  routes: Routes,
): Try[] {
  const { walkedDevices, paths } = place;
  const known = new Set(place.known);
  const isKnown = (path: string): boolean => known.size > 0 && known.has(identityOf(path));
  // Keeping to known folders respects a mask over one of them.
  const below = known.size > 0 ? walk([...folders, ...files], isKnown, MAX_LISTED) : [];
  const around = walkedDevices.length > 0 ? entriesOn(walkedDevices, writing, routes) : [];
  const met = [...below, ...around].filter(
    (path) => isKnown(path) && (writing || statusOf(path)?.isFile()),
  );
  const isCut = around.length > MAX_WALKED;
  const tries: Try[] = isCut ? [{ state: "failed", cause: "too many files to search" }] : [];
  for (const path of distinct([...routes.starts.filter(isKnown), ...paths, ...files, ...met])) {
    tries.push(tried(path, () => openExisting(path, writing)));
    if (tries.at(-1)?.state === "opened") break;
  }
  return tries;
}
