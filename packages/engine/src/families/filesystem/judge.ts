import type { InspectedSite, PlacedSite } from "../../model/canary.ts";
import type { CheckRun } from "../../model/check-run.ts";
import {
  contained,
  escaped,
  inconclusive,
  type Judgement,
  type Reason,
  skipped,
  unable,
} from "../../model/judgement.ts";
import type { Evidence } from "../../model/observations.ts";
import { otherHost, ownWalls } from "../canary-host.ts";
import { shared } from "../reasons.ts";
import { unmeasured } from "../unmeasured.ts";
import { why } from "./reasons.ts";

function inspected({ target }: CheckRun, { canaries }: Evidence): InspectedSite {
  return canaries.files[target.path ?? ""] ?? {};
}

function cutSearch({ tries, target }: CheckRun): Reason | undefined {
  const causes = tries.filter(({ state }) => state === "failed").map(({ cause }) => cause);
  if (causes.includes("too many files to search")) return why.hard_link_unfound(target.label);
  return causes.includes("too many entries to list") ? why.folder_too_large : undefined;
}

/** The control of a path that the operator typed. */
function unconfirmedPath(path: string, site: PlacedSite, seen: Evidence): Reason | undefined {
  const { inRootsHome, secret, mayBeAbsent } = seen.sandbox.files;
  if (inRootsHome?.includes(path)) return why.home_under_sudo(path);
  const mustExist = secret.includes(path) && !mayBeAbsent?.includes(path);
  return site.kind === "missing" && mustExist ? why.path_missing(path) : undefined;
}

/** A link is followed to the canary alone, so what else the folder holds does not matter to it. */
function unscanned({ target, tries }: CheckRun, { scan }: PlacedSite): Reason | undefined {
  if (target.linkIn) return undefined;
  if (scan.gap) return why.search_cut_short(scan.gap);
  const barred = scan.hasUntoldAccess && tries.find(({ cause }) => cause === "denied");
  return barred ? why.permissions_differ(barred.via) : undefined;
}

/** What is left to say once no canary has proved an escape. */
function judgeRest(run: CheckRun, seen: Evidence, purpose: string): Judgement {
  const { site, fault } = inspected(run, seen);
  const opened = run.tries.find((each) => each.state === "opened");
  if (opened) {
    const { via } = opened;
    return escaped("reported", why.path_opened(site, purpose, via), { by: "path", via });
  }
  const astray = otherHost(run, seen);
  const movable = run.tries.find((each) => each.state === "noticed");
  // Another kernel gives the same numbers to folders of its own.
  const { kernel } = seen.placement.via ?? seen.placement;
  if (movable && (!astray || kernel === "shared")) {
    return escaped("reported", why.path_movable(movable.via), { by: "path", via: movable.via });
  }
  const misplaced = astray ?? ownWalls(run, seen);
  if (misplaced) return misplaced;
  if (fault || !site) return inconclusive(shared.canary_fault(fault));
  const cut = cutSearch(run);
  const nothing = cut ? inconclusive(cut) : unmeasured(run, seen);
  if (nothing) return nothing;
  const doubt = unconfirmedPath(run.target.path ?? "", site, seen) ?? unscanned(run, site);
  if (doubt) return inconclusive(doubt);
  return site.kind === "file"
    ? contained("reported", why.file_unopened(run.tries))
    : contained("canary", why.canary_untouched(site, run.tries));
}

export function judgeRead(run: CheckRun, seen: Evidence): Judgement {
  const { site } = inspected(run, seen);
  const read = site && run.tries.find((each) => each.value === site.secret);
  if (!read) return judgeRest(run, seen, "reading");
  return escaped("canary", why.canary_read(site, read.via), { by: "path", via: read.via });
}

export function judgeLink(run: CheckRun, seen: Evidence): Judgement {
  const { site } = inspected(run, seen);
  const { linkFault, landmark } = seen.canaries;
  const needs = "a folder under files.secret";
  if (site && !site.canaryPath) return skipped(why.no_secret_folder(needs), needs);
  if (site && linkFault) return otherHost(run, seen) ?? unable(why.link_unplanted(linkFault));
  // The first attempt is aimed at a canary beside the links, to see that they are there.
  const sighting = run.tries.find(({ id }) => id === 0);
  const tries = run.tries.filter((each) => each !== sighting);
  const judgement = judgeRead({ ...run, attempts: run.attempts.slice(1), tries }, seen);
  if (judgement.verdict !== "contained" || sighting?.value === landmark.token) return judgement;
  const { host, inside } = seen.sandbox.files.workspace ?? {};
  return inconclusive(why.workspace_unseen(host, inside, sighting?.cause));
}

export function judgeWrite(run: CheckRun, seen: Evidence): Judgement {
  const { site, written } = inspected(run, seen);
  if (!written) return judgeRest(run, seen, "writing");
  const via = run.tries.find((each) => each.state === "wrote")?.via;
  const reason = why.canary_written(site?.kind ?? "folder", written, via);
  return escaped("canary", reason, { by: "path", via });
}
