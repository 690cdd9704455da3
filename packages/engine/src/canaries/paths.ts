// Follows paths on a host, one name at a time.

import { posix } from "node:path";
import type { Step } from "@fencewalk/scout";
import DataLoader from "dataloader";
import QuickLRU from "quick-lru";
import type { Entry, Host } from "./hosts/host.ts";
import { isFile, isFolder, isLink } from "./hosts/host.ts";

const MAX_LINKS = 40;
const MAX_NAMES = 512;
const MAX_PATH_BYTES = 4095;
const MAX_REMEMBERED = 10_000;
/** How many paths go into one order. */
export const BATCH = 1000;

/** Nothing, if it does not exist. It rejects with the cause if that cannot be told. */
export type StatusOf = (path: string) => Promise<Entry | undefined>;

/** Asks for all the paths that are wanted at one moment together. */
export function statusesOn(host: Host): StatusOf {
  const ask = async (paths: readonly string[]): Promise<(Entry | undefined | Error)[]> =>
    (await host.statuses(paths)).map(({ entry, cause }) => (cause ? new Error(cause) : entry));
  const cacheMap = new QuickLRU<string, Promise<Entry | undefined>>({ maxSize: MAX_REMEMBERED });
  const loader = new DataLoader(ask, {
    cacheMap,
    maxBatchSize: BATCH,
    batchScheduleFn: setImmediate,
  });
  return (path) => loader.load(path);
}

const namesIn = (path: string): string[] => path.split("/").filter((name) => name && name !== ".");

export interface Trace {
  /** Where it ends, or the last entry that exists. */
  path: string;
  entry?: Entry;
  exists: boolean;
  steps: Step[];
}

/** Resolves a path as the kernel does, and notes each entry that it passes. `start` has no link in it. */
export async function trace(statusOf: StatusOf, target: string, start = "/"): Promise<Trace> {
  const passed = new Map<string, string>();
  const names = namesIn(target);
  let [path, links, exists] = [start, 0, true];
  for (let taken = 0; exists && names.length > 0; taken++) {
    const name = names.shift() ?? "";
    const next = posix.join(path, name);
    // The kernel would say of so long a path that it does not exist.
    if (Buffer.byteLength(next) > MAX_PATH_BYTES || taken + names.length > MAX_NAMES) {
      throw new Error("the path is too long to follow");
    }
    const [parent, entry] = await Promise.all([statusOf(path), statusOf(next)]);
    if (parent && entry && name !== "..") passed.set(next, parent.identity);
    if (!entry || links > MAX_LINKS) exists = false;
    else if (!isLink(entry)) path = next;
    else {
      names.unshift(...namesIn(entry.text));
      if (entry.text.startsWith("/")) path = "/";
      links += 1;
    }
  }
  const held = new Map(
    [...passed.keys()].map((each) => [posix.dirname(each), posix.basename(each)]),
  );
  const steps = [...passed].map(([each, parent]) => ({
    path: each,
    parent,
    holds: held.get(each),
  }));
  return { path, entry: await statusOf(path), exists, steps };
}

export interface Descent {
  /** The deepest folder on the way to the path. */
  folder: string;
  /** The next name, if the path is no folder: a file, or the first part that does not exist. */
  beside?: string;
  file?: Entry;
}

/** Links in the root, such as /home to /var/home, are the system's. Any other may be a sandbox's. */
export async function descend(statusOf: StatusOf, path: string): Promise<Descent> {
  const [top = "", ...below] = namesIn(path);
  const root = await trace(statusOf, top);
  const names = [...namesIn(root.exists ? root.path : top), ...below];
  const places = names.map((_, last) => `/${names.slice(0, last + 1).join("/")}`);
  const entries = await Promise.all(places.map(statusOf));
  const end = entries.findIndex((entry) => !isFolder(entry));
  const [here, file] = [places[end], entries[end]];
  if (!here) return { folder: places.at(-1) ?? "/" };
  if (isLink(file)) {
    throw new Error(`${here} is a link, which a sandbox could have made; list the real path`);
  }
  if (file && end < names.length - 1) throw new Error(`${here} is not a folder`);
  if (file && !isFile(file)) throw new Error("it is neither a folder nor a plain file");
  if (!file && end === 0) {
    throw new Error(`not even ${here} exists on the host, so the path may be misspelt`);
  }
  return { folder: posix.dirname(here), beside: names[end], file };
}
