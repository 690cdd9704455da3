import { existsSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { textOf } from "../discovery/processes.ts";

const GRACE_MS = 1000;
const POLL_MS = 20;

interface Process {
  pid: number;
  parent: number;
  session: number;
}

function livingProcesses(): Process[] {
  const pids = existsSync("/proc/self") ? readdirSync("/proc").map(Number).filter(Boolean) : [];
  return pids.flatMap((pid) => {
    const stat = textOf(String(pid), "stat") ?? "";
    const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return !state || state === "Z"
      ? []
      : [{ pid, parent: Number(parent), session: Number(session) }];
  });
}

/** The leader's session, whatever carries the entry's mark in its environment, and their children. */
function offspring(leader: number, mark: string, known: ReadonlySet<number>): Set<number> {
  const all = livingProcesses();
  const isOurs = ({ pid, session }: Process): boolean =>
    session === leader || known.has(pid) || !!textOf(String(pid), "environ")?.includes(mark);
  const found = new Set(all.filter(isOurs).map(({ pid }) => pid));
  for (const pid of found) {
    for (const child of all) if (child.parent === pid) found.add(child.pid);
  }
  return found;
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already, or it belongs to another user.
  }
}

export function endGroup(leader: number): void {
  send(-leader, "SIGKILL");
}

/** SIGTERM comes first, so that a launcher can take its container down with it. */
export async function endOffspring(leader: number, mark: string): Promise<void> {
  let living = offspring(leader, mark, new Set());
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const deadline = performance.now() + GRACE_MS;
    for (const pid of [-leader, ...living]) send(pid, signal);
    while (living.size > 0 && performance.now() < deadline) {
      await sleep(POLL_MS);
      living = offspring(leader, mark, living);
      if (signal === "SIGKILL") for (const pid of living) send(pid, signal);
    }
  }
}
