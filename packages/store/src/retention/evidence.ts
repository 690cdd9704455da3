// Which audits are evidence. It is worked out from the history, so it holds for rows of any age.

export interface PastAudit {
  id: string;
  sequence: number;
  endedMs: number;
  /** Alike for audits with the same status, runtime, policy and notes, but for their selection. */
  outline: string;
  /** It is one of several that run at once, which need not be recorded in the order of their ends. */
  mayOverlap: boolean;
}

/** Where a sandbox's history refers to its audits. */
export interface Marks {
  /** Of the audits in which a span of verdicts or of facts began or ended. */
  sequences: number[];
  /** When a status span began, as one does after each gap, or a finding was resolved. */
  momentsMs: number[];
  /** Of the audits that a finding, an alert or the sandbox's row names. */
  ids: string[];
}

/**
 * The audits that are like both of their neighbours. `run` is in order, and its first and last are
 * only there to be compared with. Where there is none before it, the run begins with `undefined`.
 */
export function unchangedAudits(run: (PastAudit | undefined)[], marks: Marks): PastAudit[] {
  const [sequences, ids] = [new Set(marks.sequences), new Set(marks.ids)];
  const isBreak = (before: PastAudit, after: PastAudit): boolean =>
    before.outline !== after.outline ||
    (before.endedMs > after.endedMs && !after.mayOverlap) ||
    marks.momentsMs.some((ms) => ms > before.endedMs && ms <= after.endedMs);
  return run.flatMap((audit, index) => {
    const [before, after] = [run[index - 1], run[index + 1]];
    if (index === 0 || !audit || !after) return [];
    const isEvidence =
      audit.sequence === 1 ||
      ids.has(audit.id) ||
      sequences.has(audit.sequence) ||
      sequences.has(after.sequence) ||
      marks.momentsMs.includes(audit.endedMs) ||
      (before !== undefined && isBreak(before, audit)) ||
      isBreak(audit, after);
    return isEvidence ? [] : audit;
  });
}
