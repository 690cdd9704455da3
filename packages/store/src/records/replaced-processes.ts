// Which process was started in place of which. Names and pids do not tell: a container that restarts
// repeats both, and a pod that is made anew has another name.

interface Process {
  id: string;
  role: string;
  host: string;
  pools: string[];
  startedAt: Date;
  seenAt: Date;
  alive: boolean;
}

function mayReplace(next: Process, silent: Process): boolean {
  const sharesWork =
    silent.pools.length === 0 || silent.pools.some((pool) => next.pools.includes(pool));
  // The starts are compared too, so that a clock which jumps back makes no circle.
  const isLater = next.startedAt > silent.seenAt && next.startedAt > silent.startedAt;
  return next.role === silent.role && sharesWork && isLater;
}

/**
 * Gives the id of the silent process that each later one replaced. Each replaces one at most, and by
 * preference one on its own host. So of two that died, one stays down until both have a successor.
 */
export function findPredecessors(processes: readonly Process[]): Map<string, string> {
  const predecessors = new Map<string, string>();
  const byStart = processes.toSorted((a, b) => a.startedAt.getTime() - b.startedAt.getTime());
  const waiting = new Set(byStart.filter(({ alive }) => !alive));
  for (const anyHost of [false, true]) {
    for (const silent of waiting) {
      const next = byStart.find(
        (each) =>
          (anyHost || each.host === silent.host) &&
          !predecessors.has(each.id) &&
          mayReplace(each, silent),
      );
      if (!next) continue;
      predecessors.set(next.id, silent.id);
      waiting.delete(silent);
    }
  }
  return predecessors;
}
