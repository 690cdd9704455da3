import { readFileSync } from "node:fs";

/** A process may end at any moment, or be hidden. */
export function ifShown<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A file under /proc/PID. */
export function textOf(pid: string, file: string): string | undefined {
  return ifShown(() => readFileSync(`/proc/${pid}/${file}`, "latin1").trim());
}

/** The clock that a scout on this kernel reads too. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}
