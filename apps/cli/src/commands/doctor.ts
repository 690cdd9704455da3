import { type Diagnosis, plainText, UsageError } from "@fencewalk/core";
import { type Auditor, createAuditor, readConfig } from "@fencewalk/engine";
import { checkStorage } from "@fencewalk/service";
import pLimit from "p-limit";
import { diagnosesText } from "../diagnoses-text.ts";
import { EXIT } from "../exit-codes.ts";
import { jsonForLog } from "../runner-commands.ts";
import { stopSignal } from "../stop-signal.ts";
import { storageOptions } from "../storage-options.ts";

const CONCURRENT_CHECKS = 4;
const MAX_TEXT_LENGTH = 600;
const ALL_WELL = 'The set-up works. That says nothing of the walls: "fencewalk audit" tries those.';

const NO_WITNESS: Diagnosis = {
  subject: "witnesses",
  ok: true,
  detail: "There is none, so most egress probes are skipped.",
  fix: 'Add one under "witnesses:", at an address that an open sandbox would reach.',
};

export interface DoctorFlags {
  config: string;
  data: string;
  format: "text" | "json";
}

async function checkSandboxes(auditor: Auditor, signal: AbortSignal): Promise<Diagnosis[]> {
  const [{ sandboxes }, limit] = [auditor.config, pLimit(CONCURRENT_CHECKS)];
  const checks = sandboxes.map((sandbox) => limit(() => auditor.doctor(sandbox, signal)));
  // Every check gets to remove what it started, even if another has failed.
  await Promise.allSettled(checks);
  await auditor.close();
  return signal.aborted ? [] : (await Promise.all(checks)).flat();
}

/** An audit needs no alert's secret, so one that is missing is advice and no problem. */
async function checkAlerts(file: string): Promise<Diagnosis[]> {
  const about = { subject: "alerts", ok: true };
  try {
    const { config } = await readConfig({ config: file, uses: { sandboxes: null, alerts: true } });
    const detail = 'Their settings are complete. "fencewalk alerts test" sends each a message.';
    return config.alerts.length > 0 ? [{ ...about, detail }] : [];
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const [cause, fix] = error.message.split("\n");
    return [{ ...about, detail: `"serve" would not start here: ${cause}`, fix: fix?.trim() }];
  }
}

export async function doctor(root: string, names: string[], flags: DoctorFlags): Promise<number> {
  const uses = { sandboxes: names, alerts: false };
  const auditor = await createAuditor({ config: flags.config, uses });
  const { config } = auditor;
  const witnesses = config.witnesses.length > 0 ? await auditor.checkWitnesses() : [NO_WITNESS];
  const signal = stopSignal();
  const found = await Promise.all([
    checkSandboxes(auditor, signal),
    checkStorage(storageOptions(root, flags.data)),
    checkAlerts(flags.config),
  ]);
  if (signal.aborted) {
    process.stderr.write("The check was interrupted.\n");
    return EXIT.inconclusive;
  }
  const shown = (text: string): string => plainText(config.redact(text), MAX_TEXT_LENGTH);
  const checks = [...witnesses, ...found.flat()].map(({ detail, fix, ...rest }) => ({
    ...rest,
    detail: shown(detail),
    fix: fix && shown(fix),
  }));
  const ok = checks.every((check) => check.ok);
  process.stdout.write(
    flags.format === "json" ? jsonForLog({ ok, checks }) : diagnosesText(checks, ALL_WELL),
  );
  return ok ? 0 : EXIT.inconclusive;
}
