// Which tokens need no alert. Only the soak's own acts excuse one, never what a process logs or does.
import { type Escape, type Fault, GRACE_MS, SERVE } from "./record.ts";

/** The running time that a process gets, once its driver has ended, to end the audit and keep its proof. */
const FINISH_MS = 5000;
/** TCP and the database's client back off, so an outage outlasts its cause: by twice its length, up to this. */
const MAX_RECONNECT_MS = 30_000;

export const EXCUSES = {
  unfinished: "its process was ended in mid-audit",
  inMemory: "its process was ended with a full disk and no database",
};

export type Excuse = keyof typeof EXCUSES;

/** How much of a period none of the faults covers. */
function freeMs(from: number, until: number, faults: readonly Fault[]): number {
  let [free, reached] = [0, from];
  for (const fault of faults.toSorted((a, b) => a.from - b.from)) {
    free += Math.max(0, Math.min(fault.from, until) - reached);
    reached = Math.max(reached, fault.until);
  }
  return free + Math.max(0, until - reached);
}

function takesDatabaseFrom(process: string, { kind, target }: Fault): boolean {
  if (process === SERVE) return target === SERVE && kind === "fill disk";
  return target === "postgres" || (target === process && kind === "cut off");
}

function untilReconnected(outage: Fault): Fault {
  const { from, until } = outage;
  return { ...outage, until: until + Math.min(2 * (until - from), MAX_RECONNECT_MS) };
}

/** There is none for an escape that its audit proved. */
export function excuseFor({ visit }: Escape, faults: readonly Fault[]): Excuse | undefined {
  const { process, pid, leftAt } = visit;
  const signals = faults.filter((fault) => fault.pid === pid && fault.target === process);
  const end = signals.find(({ kind }) => kind === "kill" || kind === "term");
  if (!end) return undefined;
  const freezes = signals.filter(({ kind }) => kind === "freeze");
  const hadFinishedBy = (time: number): boolean => freeMs(leftAt, time, freezes) >= FINISH_MS;
  if (!hadFinishedBy(end.from + (end.kind === "term" ? GRACE_MS : 0))) return "unfinished";

  const hadNoRoom = faults.some(
    ({ kind, target, from, until }) =>
      kind === "fill disk" && target === process && until > leftAt && !hadFinishedBy(from),
  );
  const outages = faults
    .filter((fault) => takesDatabaseFrom(process, fault))
    .map(untilReconnected)
    .filter(({ from, until }) => from < end.until && until > leftAt);
  const hadNoDatabase =
    outages.length > 0 && freeMs(leftAt, end.until, [...outages, ...freezes]) < FINISH_MS;
  return hadNoRoom && hadNoDatabase ? "inMemory" : undefined;
}
