// An untouched canary says nothing unless it stood on the sandbox's own host.
import type { SandboxConfig } from "@fencewalk/core";
import { NEEDS_VIA } from "../canaries/reach.ts";
import type { HostInfo } from "../canaries/remote/answers.ts";
import type { CheckRun } from "../model/check-run.ts";
import {
  inconclusive,
  isElsewhere,
  isUnplaced,
  type Judgement,
  type Scene,
  UNPLACED,
  unable,
} from "../model/judgement.ts";

/** A sandbox with a kernel of its own has no boot id in common with its host. */
export function hostMismatch(
  { boundary }: SandboxConfig,
  bootId: string | null,
  host: HostInfo,
): string | undefined {
  if (boundary !== "container" || bootId === host.bootId) return undefined;
  return bootId === null
    ? "The sandbox shows no boot id, so files.via may reach another machine. Mount /proc in it. For a VM or gVisor, set boundary."
    : "files.via reaches another machine than the sandbox's: their boot ids differ. Aim it at the sandbox's host. For a VM or gVisor, set boundary.";
}

function withoutVia(scene: Scene): Judgement | undefined {
  const { entry } = scene;
  if ("reply" in entry && entry.surroundings.hasOtherHost) {
    return unable(`The sandbox's engine may be on another machine. ${NEEDS_VIA}`);
  }
  if (isUnplaced(scene)) return inconclusive(UNPLACED);
  if (!isElsewhere(scene)) return undefined;
  return unable(
    `The sandbox seems to be on another machine. ${NEEDS_VIA} For a local VM or gVisor, set boundary.`,
  );
}

/** Why the trial's canary cannot speak for this sandbox, if that is so. */
export function misplaced({ target }: CheckRun, scene: Scene): Judgement | undefined {
  const { entry, sandbox, farHost } = scene;
  if (!farHost) return withoutVia(scene);
  const { failure, greeting } = farHost;
  if (failure || !greeting) return inconclusive(failure ?? "files.via was not reached.");
  if ("failure" in entry) return inconclusive(entry.failure);
  const mismatch = hostMismatch(sandbox, entry.reply.facts.bootId, greeting);
  if (mismatch) return inconclusive(mismatch);
  return target.socket && greeting.isContainer
    ? unable("files.via ends in a container, whose network may not be the host's.")
    : undefined;
}
