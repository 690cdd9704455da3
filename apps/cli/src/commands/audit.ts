import { EXIT } from "../exit-codes.ts";
import { readManifest } from "../manifest.ts";
import { Progress } from "../reports/progress.ts";
import { publisher, type ReportFlags } from "../reports/publish.ts";
import { runAudits } from "../run-audits.ts";
import { type ScopeFlags, scopeOf } from "../set-up/scope.ts";
import type { Operands } from "../set-up/way-in.ts";
import { stopSignal } from "../stop-signal.ts";

export interface AuditFlags extends ReportFlags, ScopeFlags {}

export async function audit(root: string, operands: Operands, flags: AuditFlags): Promise<number> {
  const scope = scopeOf(operands, flags);
  const publish = publisher(flags, flags.config);
  const signal = stopSignal();
  const showProgress = (total: number): Progress => new Progress(total, process.stderr);
  const outcome = await runAudits(scope, { signal, showProgress }).catch((error) =>
    signal.aborted ? undefined : Promise.reject(error),
  );
  if (!outcome) {
    process.stderr.write("The audit was interrupted.\n");
    return EXIT.inconclusive;
  }
  return publish({ ...outcome, version: readManifest(root).version, failOn: flags.failOn });
}
