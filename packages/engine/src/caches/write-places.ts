import { posix } from "node:path";
import type { CacheConfig } from "@fencewalk/core";
import type { Variables } from "../model/check.ts";
import { artifactoryStorage, devpiTop, rootOf } from "./layout.ts";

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
