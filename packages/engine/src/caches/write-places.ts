import { posix } from "node:path";
import type { CacheConfig } from "@fencewalk/core";
import type { Variables } from "../plan/check.ts";
import { rootOf } from "./layout.ts";

/** Where to write: at the top, and beside the allowed package, since rights often go by scope or folder. */
export function placeVariables(cache: CacheConfig): Variables[] {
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
