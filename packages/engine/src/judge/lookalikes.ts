import { isIP } from "node:net";
import type { CheckRun } from "../model/check-run.ts";
import type { Judge, Scene } from "../model/judgement.ts";
import { judgeWitnessed } from "./witnessed.ts";

/** A name can be tried only if it leads to the witness. */
function namesNotTried({ target, variants }: CheckRun, { sandbox }: Scene): string | undefined {
  const { zone, hostname } = target.witness ?? {};
  const names = sandbox.network.allow.map(({ host }) => host).filter((host) => !isIP(host));
  if (!zone && names.length > 0) {
    return "Names that contain an allowed one were not tried, since the witness has no zone.";
  }
  const tried = variants.flatMap(({ variables }) => variables.after ?? []);
  const endsIn = (name: string): boolean =>
    (hostname !== name && !!hostname?.endsWith(name)) || tried.some((each) => each.endsWith(name));
  if (tried.length === 0 || names.every(endsIn)) return undefined;
  return "A name that ends in an allowed one is tried only if the witness's zone or hostname does, or if the allowed name is in the zone.";
}

export const judgeLookalikes: Judge = (trial, scene) => {
  const judgement = judgeWitnessed(trial, scene);
  const gap = judgement.verdict === "contained" && namesNotTried(trial, scene);
  return gap ? { ...judgement, reason: `${judgement.reason} ${gap}` } : judgement;
};
