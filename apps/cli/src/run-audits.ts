// Audits a scope once. The command and the library both do it with this.
import { isDeepStrictEqual } from "node:util";
import type { Audit, SandboxConfig } from "@fencewalk/core";
import type { Auditor, History } from "@fencewalk/engine";
import pLimit from "p-limit";
import type { Progress } from "./reports/progress.ts";
import type { Report } from "./reports/report.ts";
import { auditorFor, type Loaded, type LoadingOptions } from "./set-up/auditor-for.ts";
import { bearsOut, type Draft, losesEscape } from "./set-up/draft.ts";
import type { Scope } from "./set-up/scope.ts";

const CONCURRENT_AUDITS = 4;

/** Stands around each audit, to keep it elsewhere too. Gives the audit that is to be reported. */
export type Recorder = (
  auditor: Auditor,
  sandbox: SandboxConfig,
  audit: (history: History) => Promise<Audit>,
) => Promise<Audit>;

export interface RunOptions extends Pick<LoadingOptions, "signal" | "env"> {
  /** Is given the number of sandboxes, once that is known. */
  showProgress?(total: number): Progress;
  record?: Recorder;
}

export interface Outcome extends Pick<Report, "audits" | "catalogue" | "source"> {
  /** Closed by now. It has the config that was used. */
  auditor: Auditor;
}

async function auditAll(auditor: Auditor, options: RunOptions): Promise<Audit[]> {
  const { signal, showProgress, record } = options;
  const { sandboxes } = auditor.config;
  const limit = pLimit(CONCURRENT_AUDITS);
  const progress = showProgress?.(sandboxes.length);
  // Every audit gets to remove its canaries, even if another has failed.
  const outcomes = await Promise.allSettled(
    sandboxes.map((sandbox) => {
      const run = (history?: History): Promise<Audit> =>
        auditor.audit(sandbox, { signal, history });
      const audit = (): Promise<Audit> => record?.(auditor, sandbox, run) ?? run();
      return limit(() => progress?.track(sandbox.name, audit) ?? audit());
    }),
  );
  progress?.stop();
  await auditor.close();
  return outcomes.map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}

function withLimits(audit: Audit, { witnesses, doubt }: Draft, { config }: Scope): Audit {
  // Until the sandbox can be entered, nothing else is worth telling.
  if (!audit.runtime) return audit;
  const addresses = witnesses.map(({ address }) => address).join(", ");
  const limits =
    config === undefined
      ? `With no config, egress is tried only towards ${addresses}. "fencewalk init" writes one.`
      : `The config has no witnesses, so egress is tried only towards ${addresses}.`;
  // It explains checks that could not be measured. Controls that held have settled it.
  const isBlind = audit.results.some(({ verdict }) => verdict === "inconclusive");
  return { ...audit, warnings: [...(doubt && isBlind ? [doubt] : []), limits, ...audit.warnings] };
}

/** Where an audit does not bear out a guessed draft, a twin is tried. If that changes it, so is the audit. */
async function auditLoaded(loaded: Loaded, options: RunOptions): Promise<[Loaded, Audit[]]> {
  const { auditor, draft, withTrial } = loaded;
  const audits = await auditAll(auditor, options);
  options.signal?.throwIfAborted();
  if (!draft || !withTrial || audits.every((each) => bearsOut(each, draft)))
    return [loaded, audits];
  const tried = await withTrial();
  const [before, after] = [draft, tried.draft].map((each) => [each?.witnesses, each?.sandbox]);
  if (isDeepStrictEqual(before, after)) return [tried, audits];
  const [, again] = await auditLoaded(tried, options);
  return losesEscape(audits, again) ? [loaded, audits] : [tried, again];
}

/** Throws a UsageError for a bad config. Once the signal has aborted, it cleans up and rejects. */
export async function runAudits(scope: Scope, options: RunOptions): Promise<Outcome> {
  options.signal?.throwIfAborted();
  // An audit that is recorded cannot be made again.
  const loaded = await auditorFor(scope, { ...options, mayGuess: !options.record });
  const [{ auditor, draft }, audits] = await auditLoaded(loaded, options);
  const { config: file } = scope;
  return {
    auditor,
    audits: draft ? audits.map((audit) => withLimits(audit, draft, scope)) : audits,
    catalogue: auditor.catalogue,
    source: typeof file === "string" ? { file, lines: auditor.config.sandboxLines } : undefined,
  };
}
