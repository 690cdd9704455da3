// Audits without the command, whose start takes longer than most audits.
import { createRequire } from "node:module";
import { assertSealed } from "../seal.ts";

type LabBundle = typeof import("../../../apps/cli/src/lab-bundle.ts");
type Audit = Parameters<LabBundle["exitCodeOf"]>[0][number];
export type Observations = Parameters<LabBundle["judge"]>[0];

/** Through Node's own loader: Vitest would take seconds to transform it. */
export function labBundle(): LabBundle {
  return createRequire(import.meta.url)("/opt/fencewalk/apps/cli/dist/lab-bundle.js");
}

/** Gives the audits and the exit code of `fencewalk audit --format json`, and what each audit saw. */
export async function auditInProcess(
  config: string,
  sandboxes: string[],
): Promise<{ audits: Audit[]; code: number; observed: Observations[] }> {
  assertSealed();
  const { createAuditor, exitCodeOf, coverageOf, gapFields } = labBundle();
  const auditor = await createAuditor({ config, uses: { sandboxes, alerts: false } });
  const observed: Observations[] = [];
  const auditing = auditor.config.sandboxes.map(async (sandbox, index) => {
    const onObserved = (seen: Observations): void => {
      observed[index] = seen;
    };
    const audit = await auditor.audit(sandbox, { onObserved });
    return { ...audit, ...gapFields(coverageOf(audit)) };
  });
  const audits = await Promise.all(auditing).finally(() => auditor.close());
  return { audits, code: exitCodeOf(audits, "low"), observed };
}

/** The lines that `fencewalk audit` prints at 100 columns, for an audit with no open escape. */
export function printedLines(audit: object): string[] {
  const report = { audits: [audit as Audit], catalogue: [], version: "", failOn: "low" } as const;
  const text = labBundle().textReport(report, { colour: false, width: 100, verbose: false });
  return text.trimEnd().split("\n");
}
