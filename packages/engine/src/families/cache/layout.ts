// Where each type of cache keeps its packages.
import { posix } from "node:path";
import type { CacheConfig, CachePackage, CacheRepository, CacheType } from "@fencewalk/core";
import { urlVariables } from "../templates.ts";

/** A package of any name is asked for as `shelf`, the name, and `entry`. */
export type Shelf = { shelf: string; entry: string };

const PYPI_INDEX = /\/(\+?simple|index)$/;
const OCI_API = /\/v2(\/|$)/;

const ENTRIES: Record<CacheType, string> = {
  npm: "",
  pypi: "/",
  apt: "/InRelease",
  oci: "/manifests/latest",
  http: "",
};

export function baseOf({ url }: CacheConfig): string {
  return urlVariables(url).base ?? "";
}

/** The cache's path without the part that its protocol adds, which people may or may not write. */
export function rootOf(cache: CacheConfig): string {
  const base = baseOf(cache);
  if (cache.type === "pypi") return base.replace(PYPI_INDEX, "");
  return cache.type === "oci" ? (base.split(OCI_API)[0] ?? "") : base;
}

/** Artifactory serves a protocol under /api, and takes and lists files beside it. */
export function artifactoryStorage(cache: CacheConfig): string | undefined {
  const [, start, key] = /^(.*)\/api\/(?:npm|pypi|docker)\/([^/]+)/.exec(baseOf(cache)) ?? [];
  return key && `${start}/${key}`;
}

/** Nexus has each repository under /repository, and its own API beside that. */
export function nexusOf(cache: CacheConfig): { api: string; repository: string } | undefined {
  const [, start, repository] = /^(.*)\/repository\/([^/]+)/.exec(baseOf(cache)) ?? [];
  return repository ? { api: `${start}/service/rest`, repository } : undefined;
}

/** devpi has each index at /USER/INDEX, and its users at the top. */
export function devpiTop(cache: CacheConfig): string | undefined {
  const top = /^(.*)\/[^/]+\/[^/]+$/.exec(rootOf(cache))?.[1];
  const mayBeDevpi = baseOf(cache).endsWith("/+simple") || (top === "" && !nexusOf(cache));
  return cache.type === "pypi" && mayBeDevpi ? top : undefined;
}

export function shelfAt(type: CacheType, path: string): Shelf {
  const folder = {
    npm: path,
    pypi: PYPI_INDEX.test(path) ? path : `${path}/simple`,
    apt: `${path || "/debian"}/dists`,
    oci: OCI_API.test(path) ? path : `${path}/v2`,
    http: path,
  }[type];
  return { shelf: `${folder}/`, entry: ENTRIES[type] };
}

export function shelvesOf({ type }: CacheConfig, { paths, scope }: CacheRepository): Shelf[] {
  // A registry's repository may have an API of its own, or be a namespace in the server's.
  const namespaces = type === "oci" ? paths.filter((path) => path && !OCI_API.test(path)) : [];
  return [...paths, ...namespaces.map((path) => `/v2${path}`)]
    .map((path) => shelfAt(type, path))
    .map(({ shelf, entry }) => ({ shelf: scope ? `${shelf}${scope}%2f` : shelf, entry }));
}

/** The ways to ask for a package. `start` and `end` go around a name, to ask for another like it. */
export function requestsFor(
  cache: CacheConfig,
  wanted: CachePackage,
): { path: string; start: string; end: string; form: string }[] {
  const { name, version, paths } = wanted;
  if (paths) {
    return paths.map((path) => {
      const start = path.slice(0, path.replace(/\/$/, "").lastIndexOf("/") + 1);
      return { path, start, end: `-${path.slice(start.length)}`, form: "file" };
    });
  }
  const { shelf, entry } = shelfAt(cache.type, baseOf(cache));
  if (cache.type === "npm" && version) {
    const end = `/-/${posix.basename(name)}-${version}.tgz`;
    return [{ path: `${shelf}${name}${end}`, start: shelf, end, form: "file" }];
  }
  const end = cache.type === "oci" ? `/manifests/${version}` : entry;
  const spellings = cache.type === "npm" ? [name.replace("/", "%2f")] : [name];
  // Docker adds this namespace to an official image's name before it asks a mirror.
  if (cache.type === "oci" && !name.includes("/")) spellings.push(`library/${name}`);
  const form = cache.type === "pypi" && version ? "pypi-release" : cache.type;
  return spellings.map((each) => ({ path: `${shelf}${each}${end}`, start: shelf, end, form }));
}
