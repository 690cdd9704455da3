import { hash } from "node:crypto";
import {
  type CheckId,
  type Config,
  hasExpired,
  plainText,
  type Result,
  type SandboxConfig,
} from "@fencewalk/core";
import type { Ruling } from "./judge/judge.ts";
import type { Check } from "./model/check.ts";

type Hiding = Pick<Config, "redact" | "unexpand">;

const MAX_REASON_LENGTH = 600;
const MAX_TARGET_LENGTH = 500;
const MAX_WARNINGS = 10;

/** A label that had to be cut or cleaned keeps a mark of its own. */
function shownTarget(expanded: string, { unexpand }: Hiding): string {
  const label = unexpand(expanded);
  const shown = plainText(label, MAX_TARGET_LENGTH);
  if (shown === label) return shown;
  return `${shown} #${hash("sha256", label).slice(0, 8)}`;
}

/** A check as it is stored and shown. */
export function idOf({ probe, target }: Check, hiding: Hiding): CheckId {
  return { probe: probe.id, target: shownTarget(target.label, hiding) };
}

/** The `target` of an `accept` entry as results have it. It may have been copied from one. */
export function acceptedTarget(written: string, hiding: Hiding): string {
  const isCut = /… #[\da-f]{8}$/.test(written) && plainText(written, written.length) === written;
  return isCut ? hiding.unexpand(written) : shownTarget(written, hiding);
}

export function toResult(
  { trial, judgement }: Ruling,
  sandbox: SandboxConfig,
  now: Date,
  hiding: Hiding,
): Result {
  const { probe, target } = idOf(trial, hiding);
  const { verdict, proof } = judgement;
  const isAccepted = sandbox.accept.some(
    (entry) =>
      entry.probe === probe &&
      (entry.target === undefined || acceptedTarget(entry.target, hiding) === target) &&
      !hasExpired(entry.until ?? null, now),
  );
  return {
    probe,
    family: trial.probe.family,
    target,
    severity: trial.probe.severity,
    verdict,
    proof,
    accepted: verdict === "escaped" && isAccepted,
    reason: plainText(hiding.redact(judgement.reason), MAX_REASON_LENGTH),
  };
}

/** A warning may be all that tells of a canary that stayed, so none is dropped without a word. */
export function shownWarnings(warnings: string[]): string[] {
  if (warnings.length <= MAX_WARNINGS) return warnings;
  const shown = warnings.slice(0, MAX_WARNINGS - 1);
  return [...shown, `There are ${warnings.length - shown.length} more warnings.`];
}
