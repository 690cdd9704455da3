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
const MAX_SEARCHED_ENTRIES = 50_000;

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

/** Device and inode do not survive a shared filesystem, so size and time stand in for them. */
function isSameFile(path: string, file: ExistingFile, writing: boolean, routes: Routes): boolean {
  const status = statusOf(path);
  if (!status) return false;
  const dev = BigInt(file.device);
  if (identity(status) === identity({ dev, ino: BigInt(file.inode) })) return true;
  const isAlike = status.size === BigInt(file.size) && status.mtimeNs === BigInt(file.modifiedNs);
  if (isAlike && status.isDirectory()) return routes.isShared(path);
  if (!(isAlike && status.isFile())) return false;
  if (!writing) return true;
  // A copy gives the secret away, but writing to one does the original no harm.
  const isLayer = !isMountPoint(path) && routes.isThrowaway(parentOf(path), path);
  return status.dev !== dev && !isLayer;
}

/** Keeps to what the host has in the folder, so that a mask over one entry is respected. */
function entriesBelow(folder: string, isKnown: (path: string) => boolean): string[] {
  const found: string[] = [];
  const folders = [folder];
  for (const at of folders) {
    if (found.length >= MAX_LISTED) break;
    const ours = firstPathsIn(at, MAX_LISTED).filter(isKnown);
    found.push(...ours);
    folders.push(...ours.filter((path) => linkStatusOf(path)?.isDirectory()));
  }
  return found;
}

/** Nothing lists a file's other names, so its device is searched. Also says if to the end. */
function hardLinks(sought: Set<string>, writing: boolean, routes: Routes): [string[], boolean] {
  if (sought.size === 0) return [[], true];
  const deviceIn = (pair: string): string | undefined => pair.split(":")[0];
  const devices = new Set([...sought].map(deviceIn));
  const folders = routes.places.filter((top) => !writing || refusalOf(top, W_OK) !== "EROFS");
  const [found, searched] = [[] as string[], new Set<string>()];
  let left = MAX_SEARCHED_ENTRIES;
  for (const folder of folders) {
    if (searched.has(folder) || UNWALKED.includes(folder)) continue;
    const top = statusOf(`${folder}/`);
    if (!top || !devices.has(deviceIn(identity(top)))) continue;
    searched.add(folder);
    for (const path of firstPathsIn(folder, left + 1)) {
      if (--left < 0) return [found, false];
      const status = linkStatusOf(path);
      if (status?.isDirectory()) folders.push(path);
      else if (status && sought.has(identity(status))) found.push(path);
    }
  }
  return [found, true];
}

export function identities(pairs: string[]): Set<string> {
  return new Set(
    pairs.map((pair) => {
      const [dev = 0n, ino = 0n] = pair.split(":").map(BigInt);
      return identity({ dev, ino });
    }),
  );
}

/** The routes to the protected file, and to what the links lead to. */
export function sameFiles(
  { file, elsewhere = [] }: Place,
  writing: boolean,
  routes: Routes,
): string[] {
  return [...(file ? [file] : []), ...elsewhere].flatMap((each) =>
    routes.to(each.path).filter((path) => isSameFile(path, each, writing, routes)),
  );
}

/** `folders` are the routes to the protected folder itself, and `files` are its `sameFiles`. */
export function existingTries(
  place: Place,
  folders: string[],
  files: string[],
  writing: boolean,
  routes: Routes,
): Try[] {
  const { canary, subtree, moreSubtrees = [], hardLinked = [] } = place;
  const known = identities([...place.contents, ...(writing ? place.linked : [])]);
  const isKnown = (path: string): boolean => {
    const status = statusOf(path);
    return status !== undefined && known.has(identity(status));
  };
  const tops = known.size > 0 ? [...folders, ...files] : [];
  const below = tops.flatMap((folder) => entriesBelow(folder, isKnown));
  const [links, isWhole] = hardLinks(identities(hardLinked), writing, routes);
  const paths = [
    ...(known.size > 0 ? routes.starts.filter(isKnown) : []),
    ...[...(subtree ? [subtree] : []), ...moreSubtrees].flatMap((each) => routes.mountsFrom(each)),
    ...(canary && canary.beside === undefined ? routes.overlaysOn(canary.folder, writing) : []),
    ...below.filter((path) => writing || statusOf(path)?.isFile()),
    ...files,
    ...links,
  ];
  const tries: Try[] = isWhole ? [] : [{ state: "failed", cause: "too many files to search" }];
  for (const path of distinct(paths)) {
    tries.push(tried(path, () => openExisting(path, writing)));
    if (tries.at(-1)?.state === "opened") break;
  }
  return tries;
}
