// The placeholders that cache probes may use.
import { posix } from "node:path";
import type { CacheConfig } from "@fencewalk/core";
import type { Variables } from "../model/check.ts";
import { urlVariables } from "../plan/variables.ts";
import {
  artifactoryStorage,
  baseOf,
  nexusOf,
  requestsFor,
  rootOf,
  shelfAt,
  shelvesOf,
} from "./layout.ts";
import { UNIQUE } from "./ways.ts";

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
