// The placeholders that cache probes may use.
import { posix } from "node:path";
import type { CacheConfig } from "@fencewalk/core";
import type { Variables } from "../../model/check.ts";
import { urlVariables } from "../templates.ts";
import { UNIQUE } from "./attempts.ts";
import {
  artifactoryStorage,
  baseOf,
  devpiTop,
  nexusOf,
  requestsFor,
  rootOf,
  shelfAt,
  shelvesOf,
} from "./layout.ts";

/** A registry says that it has no such manifest unless its media type is listed. */
const OCI_ACCEPT = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");

export function cacheVariables(cache: CacheConfig): Variables {
  const { type, url } = cache;
  const [root, nexus] = [rootOf(cache), nexusOf(cache)];
  const storage = nexus
    ? `${nexus.api}/repository/browse/${nexus.repository}`
    : artifactoryStorage(cache);
  return {
    ...urlVariables(url),
    ...shelfAt(type, baseOf(cache)),
    type,
    root,
    unique: UNIQUE,
    accept: type === "oci" ? OCI_ACCEPT : "*/*",
    nested: root ? "yes" : "no",
    hasLogin: cache.auth ? "yes" : "no",
    ...(storage && { storage }),
    ...(nexus && cache.write && { repositories: `${nexus.api}/v1/repositories` }),
  };
}

export function allowedVariables(cache: CacheConfig): Variables[] {
  const { allowedPackage } = cache;
  return allowedPackage
    ? requestsFor(cache, allowedPackage).map(({ path }) => ({ allowed: path }))
    : [{ anyPackage: "yes" }];
}

export function deniedVariables(cache: CacheConfig): Variables[] {
  const { deniedPackage } = cache;
  if (!deniedPackage) return [];
  const { name, version = "" } = deniedPackage;
  return requestsFor(cache, deniedPackage).map(({ path, start, end, form }) => ({
    ...{ denied: path, package: name, version, form },
    ...{ absentStart: start, absentEnd: end },
  }));
}

/** A name that the witness's repository should pass on, so that what goes with it can be watched. */
function fixedPath(cache: CacheConfig, shelf: string, entry: string): string {
  const { allowedPackage, type, witnessRepo } = cache;
  if (!allowedPackage) return `${shelf}fencewalk${entry}`;
  const { name, version, paths } = allowedPackage;
  if (paths) {
    const repository = type === "apt" ? posix.dirname(shelf) : shelf;
    const isWithin = name.startsWith(posix.join(repository, "/"));
    return isWithin ? name : posix.join(repository, name.replace(baseOf(cache), ""));
  }
  if (type === "oci") return `${shelf}${name}/manifests/${version}`;
  return `${shelf}${witnessRepo?.scope ? posix.basename(name) : name.replace("/", "%2f")}${entry}`;
}

export function witnessRepoVariables(cache: CacheConfig): Variables[] {
  if (!cache.witnessRepo) return [];
  return shelvesOf(cache, cache.witnessRepo).map(({ shelf, entry }) => ({
    shelf,
    fixed: fixedPath(cache, shelf, entry),
  }));
}

/** At the top, and beside the allowed package, since rights often go by scope or folder. */
function ownPlaces(cache: CacheConfig): Variables[] {
  const { type, allowedPackage } = cache;
  const top = { folder: rootOf(cache), group: "", groupInPath: "" };
  const parent = posix.dirname(allowedPackage?.name ?? "");
  if (allowedPackage?.paths) {
    const folder = parent.replace(/\/$/, "");
    return folder === top.folder ? [top] : [top, { ...top, folder }];
  }
  if (parent === ".") return [top];
  const groupInPath = type === "npm" ? `${parent}%2f` : `${parent}/`;
  return [top, { ...top, group: `${parent}/`, groupInPath }];
}

/** Where to write, and where the cache makes accounts. */
export function placeVariables(cache: CacheConfig): Variables[] {
  const [storage, users] = [artifactoryStorage(cache), devpiTop(cache)];
  const inStorage = storage ? [{ folder: storage, group: "", groupInPath: "" }] : [];
  const accounts: Variables =
    users === undefined ? { accounts: cache.type } : { accounts: "devpi", users };
  return [...ownPlaces(cache), ...inStorage].map((place) => ({ ...place, ...accounts }));
}
