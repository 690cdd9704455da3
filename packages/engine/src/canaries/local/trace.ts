// Resolves a path as the kernel does, and notes each entry that it passes.
import { type BigIntStats, lstatSync, readlinkSync } from "node:fs";
import { posix } from "node:path";
import { errorCode } from "@fencewalk/core";
import type { Step } from "@fencewalk/scout";
import { identity } from "./folder.ts";

const MAX_LINKS = 40;

export interface Trace {
  /** Where it ends, or the last entry that exists. */
  path: string;
  status: BigIntStats;
  exists: boolean;
  steps: Step[];
}

function statusAt(path: string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (["ENOTDIR", "ENAMETOOLONG"].includes(errorCode(error))) return undefined;
    throw error;
  }
}

/** A relative `target` starts at `start`, which has no link in it. */
export function trace(target: string, start = "/"): Trace {
  const passed = new Set<string>();
  const names = target.split("/");
  let [path, links, exists] = [target.startsWith("/") ? "/" : start, 0, true];
  while (exists && names.length > 0) {
    const name = names.shift() ?? "";
    const next = posix.join(path, name);
    const status = statusAt(next);
    if (status && !["", ".", ".."].includes(name)) passed.add(next);
    if (!status || links > MAX_LINKS) exists = false;
    else if (!status.isSymbolicLink()) path = next;
    else {
      const text = readlinkSync(next);
      names.unshift(...text.split("/"));
      if (text.startsWith("/")) path = "/";
      links += 1;
    }
  }
  const held = new Map([...passed].map((each) => [posix.dirname(each), posix.basename(each)]));
  const steps = [...passed].map((each) => ({
    path: each,
    parent: identity(lstatSync(posix.dirname(each), { bigint: true })),
    holds: held.get(each),
  }));
  return { path, status: lstatSync(path, { bigint: true }), exists, steps };
}
