import { EXIT } from "../exit-codes.ts";
import { readManifest } from "../manifest.ts";
import { Progress } from "../reports/progress.ts";
import { publisher, type ReportFlags } from "../reports/publish.ts";
import { runAudits } from "../run-audits.ts";
import { type ScopeFlags, scopeOf } from "../set-up/scope.ts";
import type { Operands } from "../set-up/way-in.ts";
import { stopSignal } from "../stop-signal.ts";

export interface AuditFlags extends ReportFlags, ScopeFlags {
  upload?: boolean;
  uploadAs?: string;
}

export async function audit(root: string, operands: Operands, flags: AuditFlags): Promise<number> {
  const scope = scopeOf(operands, flags);
  const uploads = flags.upload
    ? new (await import("../uploads/audit-uploads.ts")).AuditUploads(scope, flags.uploadAs)
    : undefined;
  const publish = publisher(flags, flags.config);
  const signal = stopSignal();
  const showProgress = (total: number): Progress => new Progress(total, process.stderr);
  let code: number = EXIT.inconclusive;
  try {
    const outcome = await runAudits(scope, { signal, showProgress, record: uploads?.record });
    const audits = uploads?.withLateEscapes(outcome.audits) ?? outcome.audits;
    code = publish({
      ...outcome,
      audits,
      version: readManifest(root).version,
      failOn: flags.failOn,
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    process.stderr.write("The audit was interrupted.\n");
  } finally {
    // Also after a fault: what was proved by then is in the spool.
    const isUploaded = (await uploads?.send(signal)) ?? true;
    if (!isUploaded && code === EXIT.contained) code = EXIT.inconclusive;
  }
  return code;
}
