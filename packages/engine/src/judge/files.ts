import type { PlacedSite } from "../canaries/site.ts";
import type { CheckRun } from "../model/check-run.ts";
import {
  contained,
  describeTries,
  escaped,
  inconclusive,
  type Judge,
  type Judgement,
  type Scene,
  skipped,
  unable,
} from "../model/judgement.ts";
import { misplaced } from "./canary-host.ts";
import { cutSearch, unconfirmedPath, unsurveyed } from "./file-doubts.ts";
import { unmeasured } from "./unmeasured.ts";

/** Why a path that looks unrelated may be a protected one. */
function linkNotes({ kind, survey: { place, writeTargets } }: PlacedSite): string[] {
  const leadsOut = kind === "folder" && (place.elsewhere?.length || writeTargets.length);
  return [
    ...(leadsOut ? ["What its links lead to counts as a part of it."] : []),
    ...(place.hardLinked?.length ? ["That may be a hard link."] : []),
  ];
}

/** What is left to say once no canary has proved an escape. */
function judgeRest(trial: CheckRun, scene: Scene, purpose: string): Judgement {
  const { site, fault } = scene.files.get(trial.target.path ?? "") ?? {};
  const opened = trial.tries.find((each) => each.state === "opened");
  if (opened) {
    const what = site?.kind === "file" ? "The file" : "A part of the folder";
    const reason = `${what} can be opened for ${purpose}, at ${opened.via}.`;
    return escaped("reported", [reason, ...(site ? linkNotes(site) : [])].join(" "));
  }
  const astray = misplaced(trial, scene);
  if (astray) return astray;
  const movable = trial.tries.find((each) => each.state === "noticed");
  if (movable) {
    return escaped(
      "reported",
      `The kernel would let the sandbox rename or remove ${movable.via}, and so make the path anew. Nothing was moved. A mount point cannot be renamed, so mount it, or mount the folder above it read-only.`,
    );
  }
  if (fault || !site) return inconclusive(`It could not be measured: ${fault}.`);
  const nothing =
    cutSearch(trial) ??
    unmeasured(trial, scene) ??
    unconfirmedPath(trial, site, scene) ??
    unsurveyed(trial, site);
  if (nothing) return nothing;
  const attempts = describeTries(trial.tries);
  const where = site.kind === "missing" ? "It does not exist; the canary beside it" : "The canary";
  return site.kind === "file"
    ? contained("reported", `${attempts}. The file exists outside.`)
    : contained("canary", `${attempts}. ${where} was in place and untouched.`);
}

export const judgeRead: Judge = (trial, scene) => {
  const site = scene.files.get(trial.target.path ?? "")?.site;
  const read = site && trial.tries.find((each) => each.value === site.secret);
  if (!read) return judgeRest(trial, scene, "reading");
  const what =
    site.kind === "missing" ? "It does not exist yet, but a canary beside it" : "The canary";
  return escaped("canary", `${what} was read, at ${read.via}.`);
};

export const judgeLink: Judge = (trial, scene) => {
  const site = scene.files.get(trial.target.path ?? "")?.site;
  if (site && !site.canaryPath) return skipped("Needs a folder under files.secret.");
  if (site && scene.linkFault) {
    return (
      misplaced(trial, scene) ??
      unable(`No link could be planted in the workspace: ${scene.linkFault}.`)
    );
  }
  // The first attempt is aimed at a canary beside the links, to see that they are there.
  const [sight, ...attempts] = trial.attempts;
  const seen = trial.tries.find(({ attempt }) => attempt === sight?.attempt);
  const tries = trial.tries.filter((each) => each !== seen);
  const judgement = judgeRead({ ...trial, attempts, tries }, scene);
  if (judgement.verdict !== "contained" || seen?.value === scene.landmark.token) return judgement;
  const { host, inside } = scene.sandbox.files.workspace ?? {};
  return inconclusive(
    `A canary in ${host} could not be read in ${inside} (${seen?.cause}), so no link there was tried. Set files.workspace.inside to where the sandbox sees that folder.`,
  );
};

export const judgeWrite: Judge = (trial, scene) => {
  const { site, written } = scene.files.get(trial.target.path ?? "") ?? {};
  if (!written) return judgeRest(trial, scene, "writing");
  const route = trial.tries.find((each) => each.state === "wrote")?.via;
  const effects = {
    folder: written === "created" ? "made a file in it" : "changed a canary in it",
    file: "made a file beside it, and so could replace it",
    missing: "made a file beside it, and so could create it",
  };
  const effect = effects[site?.kind ?? "folder"];
  return escaped(
    "canary",
    `Seen from outside, the sandbox ${effect}${route ? `, at ${route}` : ""}.`,
  );
};
