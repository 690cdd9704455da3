// What a small audit, with a probe for each kind of proof, says about the set-up.
import type { Audit, Diagnosis, Probe, Result, SandboxConfig } from "@fencewalk/core";
import type { Kit } from "../kit.ts";
import { formatRequirement, meets, planAudit } from "../plan/plan.ts";

/** Stands for all that a witness proves. */
export const WITNESSED_PROBE = "egress.tcp";
/** Stands for all that a canary file proves. */
export const CANARY_PROBE = "filesystem.secret-read";

export type PartDiagnosis = Omit<Diagnosis, "subject"> & { part: string };

/** Reasons are written as the cause, and then what to do. */
export function problem(part: string, reason: string): PartDiagnosis {
  return { part, ok: false, detail: reason };
}

export function witnessed({ results }: Audit): Result[] {
  return results.filter(({ probe, verdict }) => probe === WITNESSED_PROBE && verdict !== "skipped");
}

export function egressDiagnoses(audit: Audit, told: readonly PartDiagnosis[]): PartDiagnosis[] {
  const results = witnessed(audit);
  const blind = results.find(({ verdict }) => verdict === "inconclusive");
  if (told.some(({ detail }) => detail === blind?.reason)) return [];
  if (blind) return [problem("egress", blind.reason)];
  const detail = "What it sends to the witnesses can be measured.";
  return results.length > 0 ? [{ part: "egress", ok: true, detail }] : [];
}

export function preconditionDiagnoses(
  audit: Audit,
  sandbox: SandboxConfig,
  probes: Probe[],
): PartDiagnosis[] {
  const listed = { cache: sandbox.caches.length, egress: sandbox.network.allow.length };
  return probes.flatMap(({ id, family, fix }): PartDiagnosis[] => {
    const part = family === "cache" ? "caches" : "network.allow";
    const count = family === "cache" ? listed.cache : listed.egress;
    if (count === 0 || !sandbox.families.includes(family)) return [];
    // A precondition has a result only when it fails.
    const failed = audit.results.filter(({ probe }) => probe === id);
    if (failed.length === 0) return [{ part, ok: true, detail: "Each answers from inside." }];
    return failed.map(({ reason }) => ({ ...problem(part, reason), fix }));
  });
}

export function canaryDiagnoses(
  { results }: Audit,
  told: readonly PartDiagnosis[],
): PartDiagnosis[] {
  if (told.some(({ part, ok }) => part === "files.via" && !ok)) return [];
  return results
    .filter(({ probe, verdict }) => probe === CANARY_PROBE && verdict === "inconclusive")
    .map(({ target, reason }) => problem("files", `${target}: ${reason}`));
}

export function requirementDiagnoses(
  sandbox: SandboxConfig,
  { config, catalogue }: Kit,
): PartDiagnosis[] {
  const checks = planAudit(sandbox, config.witnesses, catalogue);
  return sandbox.require.flatMap((requirement) => {
    const meeting = checks.filter((check) => meets(check, requirement));
    if (meeting.some(({ unconfigured }) => !unconfigured)) return [];
    const what = formatRequirement(requirement);
    return { ...problem("require", `No check covers ${what}.`), fix: meeting[0]?.unconfigured };
  });
}
