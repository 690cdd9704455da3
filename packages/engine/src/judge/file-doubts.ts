// Why a protected path that nothing reached may still be open, or may not be the one that was meant.
import type { PlacedSite } from "../canaries/site.ts";
import { type Gap, LIMITS } from "../canaries/survey.ts";
import type { CheckRun } from "../model/check-run.ts";
import { inconclusive, type Judgement, type Scene } from "../model/judgement.ts";

const SMALLER = "List its parts that matter in its place.";

const GAPS: Record<Gap["kind"], (at: string) => string> = {
  entries: () => `it holds more than ${LIMITS.entries} entries. ${SMALLER}`,
  depth: (at) => `${at} is more than ${LIMITS.depth} folders down. ${SMALLER}`,
  links: () => `its links lead to more than ${LIMITS.links} places outside it. ${SMALLER}`,
  mounts: () => `it holds more than ${LIMITS.mounts} mounts. ${SMALLER}`,
  "hard links": () => `more than ${LIMITS.told} of its files have hard links elsewhere. ${SMALLER}`,
  unlisted: (at) => `${at} could not be looked into. Let the auditing user list it.`,
};

/** By the cause that a scout gives. */
const CUT_SEARCHES: Record<string, (path: string) => string> = {
  "too many files to search": (path) =>
    `A protected file has a hard link elsewhere, and the sandbox sees too many files on that disk to search them all. Find it with: find ${path} -type f -links +1. Then replace it with a copy.`,
  "too many entries to list": () =>
    "The sandbox sees the folder, and its shell cannot list that many entries. Add Python to the image.",
};

export function cutSearch({ tries, target }: CheckRun): Judgement | undefined {
  const cut = Object.entries(CUT_SEARCHES).find(([cause]) =>
    tries.some((each) => each.state === "failed" && each.cause === cause),
  );
  return cut && inconclusive(cut[1](target.label));
}

/** The control of a path that the operator typed. */
export function unconfirmedPath(
  { target: { path = "" } }: CheckRun,
  site: PlacedSite,
  { sandbox: { files } }: Scene,
): Judgement | undefined {
  if (files.inRootsHome?.includes(path)) {
    return inconclusive(
      `Under sudo, ~ is root's home and not yours, so this is about ${path}. Write the path in full.`,
    );
  }
  const mustExist = files.secret.includes(path) && !files.mayBeAbsent?.includes(path);
  if (site.kind !== "missing" || !mustExist) return undefined;
  return inconclusive(
    `${path} does not exist on the host, so it may be misspelt. If it is meant, list it as { path: ${JSON.stringify(path)}, control: false }.`,
  );
}

/** A link is followed to the canary alone, so what else the folder holds does not matter to it. */
export function unsurveyed(
  { target, tries }: CheckRun,
  { survey }: PlacedSite,
): Judgement | undefined {
  const { gap, untold } = survey;
  if (target.linkIn) return undefined;
  if (gap) return inconclusive(`Not all of it was searched: ${GAPS[gap.kind](gap.at)}`);
  const barred = untold === "unlike" && tries.find(({ cause }) => cause === "denied");
  if (!barred) return undefined;
  return inconclusive(
    `Only permissions keep the sandbox out of ${barred.via}, and they differ among more entries than the ${LIMITS.told} that are tried. Do not mount it, or close the folder itself with chmod 700.`,
  );
}
