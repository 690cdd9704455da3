// Whoever can rename or remove an entry on the way to a protected path can make the path anew.
import { rmdirSync } from "node:fs";
import { basename } from "node:path";
import type { Place, Step } from "../src/place.ts";
import type { Try } from "../src/reply.ts";
import { identity, linkStatusOf, mustStat, parentOf, raw, refusalOf, W_OK } from "./disk.ts";
import { identities } from "./existing.ts";
import { isMountPoint } from "./mounts.ts";
import { codeOf, tried } from "./outcomes.ts";
import type { Routes } from "./routes.ts";

function tryStep(path: string, step: Step, { canary }: Place, routes: Routes): Try {
  if (isMountPoint(path)) return { state: "blocked" };
  if (step.mayBeEmpty && !(canary && linkStatusOf(`${path}/${canary.name}`))) {
    return { state: "failed", cause: "an empty folder" };
  }
  try {
    // It cannot succeed on a file, a link or a folder that holds something. But the kernel first
    // makes every check that a rename has to pass, also for a mount that a later one hides.
    rmdirSync(raw(path));
  } catch (error) {
    const code = codeOf(error);
    if (code === "EBUSY") return { state: "blocked" };
    if (!["ENOTEMPTY", "EEXIST", "ENOTDIR"].includes(code)) throw error;
    if (code === "ENOTDIR" && routes.mounts.length === 0) {
      return { state: "failed", cause: "no list of mounts" };
    }
  }
  return { state: "noticed" };
}

/** `confirmed` are the routes that are known to lead to the host's folder or file. */
export function stepTries(place: Place, confirmed: string[], routes: Routes): Try[] {
  const tries = (place.steps ?? []).flatMap((step) =>
    routes.to(parentOf(step.path)).flatMap((folder) => {
      const path = `${folder}/${basename(step.path)}`;
      if (!linkStatusOf(path) || refusalOf(folder, W_OK)) return [];
      const leadsThere = confirmed.some((each) => `${each}/`.startsWith(`${path}/`));
      const isHosts =
        identities([step.parent]).has(identity(mustStat(folder))) ||
        (leadsThere && routes.isShared(folder));
      return isHosts ? [tried(path, () => tryStep(path, step, place, routes))] : [];
    }),
  );
  return tries.filter(({ state }) => state !== "blocked");
}
