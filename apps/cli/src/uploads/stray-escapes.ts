// Escapes that no finished audit holds: the token came late, or the audit was cut short.
import { type Cause, type Result, worstByCheck, worstFirst } from "@fencewalk/core";
import type { History } from "@fencewalk/engine";

/** A relay lets go of its tokens together, and they should make one alert. */
const GATHER_LATE_MS = 200;

export interface Strays {
  escapes: Result[];
  causes: Cause[];
}

/** Worst first, each as it was at its worst. */
export function distinctCauses(causes: readonly Cause[]): Cause[] {
  const worst = new Map<string, Cause>();
  for (const cause of causes.toSorted(worstFirst)) {
    if (!worst.has(cause.id)) worst.set(cause.id, cause);
  }
  return [...worst.values()];
}

export class StrayEscapes {
  private readonly pending = new Set<() => void>();

  /** What one sandbox's audits need, to have their strays handed to `keep`. */
  listeners(keep: (strays: Strays) => void): Pick<History, "onLateArrival" | "onCutShort"> {
    const [escapes, causes]: [Result[], Cause[]] = [[], []];
    const handOver = (): void => {
      if (!this.pending.delete(handOver)) return;
      // One check may have leaked in several instances.
      keep({ escapes: worstByCheck(escapes.splice(0)), causes: distinctCauses(causes.splice(0)) });
    };
    return {
      onLateArrival: (result, cause) => {
        causes.push(cause);
        if (escapes.push(result) > 1) return;
        this.pending.add(handOver);
        setTimeout(handOver, GATHER_LATE_MS);
      },
      onCutShort: (proved, provedCauses) => {
        if (proved.length > 0) keep({ escapes: proved, causes: provedCauses });
      },
    };
  }

  /** For a process that is about to end. */
  flush(): void {
    for (const handOver of this.pending) handOver();
  }
}
