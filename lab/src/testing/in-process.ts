// Audits without the command, whose start takes longer than most audits.
import { createRequire } from "node:module";
import { assertSealed } from "../seal.ts";

type Library = typeof import("../../../apps/cli/src/library.ts");
type Audit = Parameters<Library["exitCodeOf"]>[0][number];
export type Observations = Parameters<Library["judge"]>[0];

/** Through Node's own loader: Vitest would take seconds to transform it. */
export function library(): Library {
  return createRequire(import.meta.url)("/opt/fencewalk/apps/cli/dist/library.js");
}

/** Gives the audits and the exit code of `fencewalk audit --format json`, and what each audit saw. */
export async function auditInProcess(
  config: string,
  sandboxes: string[],
): Promise<{ audits: Audit[]; code: number; observed: Observations[] }> {
  assertSealed();
  const { createAuditor, exitCodeOf, notCovered } = library();
  const auditor = await createAuditor({ config, uses: { sandboxes, alerts: false } });
  const observed: Observations[] = [];
  const auditing = auditor.config.sandboxes.map(async (sandbox, index) => {
    const onObserved = (seen: Observations): void => {
      observed[index] = seen;
    };
    const audit = await auditor.audit(sandbox, { onObserved });
    return { ...audit, notCovered: notCovered(audit) };
  });
  const audits = await Promise.all(auditing).finally(() => auditor.close());
  return { audits, code: exitCodeOf(audits, "low"), observed };
}
