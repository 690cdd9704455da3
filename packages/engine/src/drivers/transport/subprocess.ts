// Runs a program within fixed bounds of time and memory, and ends whatever it leaves behind.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "@fencewalk/core";
import { ifShown, textOf } from "../../discovery/processes.ts";
import { giveUpAfter } from "../../wire/deadline.ts";

export const MAX_OUTPUT_BYTES = 4 * 1024 * 1024;
const STDERR_TAIL_BYTES = 4096;
/** After the program exits, a child that it left may hold the pipes open for ever. */
const DRAIN_MS = 500;
const GRACE_MS = 1000;
const POLL_MS = 20;

export type Ending =
  | { how: "exited"; code: number | null; signal: string | null }
  | { how: "unstartable"; code: string }
  | { how: "overdue"; afterMs: number }
  | { how: "flooded" | "aborted" };

export interface CommandRun {
  ending: Ending;
  stdout: string;
  stderrTail: string;
}

export interface CommandOptions {
  /** A stream keeps standard input open until it ends. */
  input: string | Readable;
  onStart?(pid: number): void;
  /** Is given standard output as it comes. */
  onOutput?(chunk: Buffer): void;
  /** How much output is a flood by now. */
  maxBytes?(): number;
  cwd: string;
  environment: Record<string, string>;
  deadlineMs?: number;
  signal?: AbortSignal;
  /** In nanoseconds. */
  timerSlack?: string;
  /**
   * Unless the program ends well and has printed `marker`, all is ended that has `mark` in its
   * environment. What a working one detached on purpose, such as an ssh control master, may stay.
   */
  strays?: { mark: string; marker: string };
}

export function endedWell({ ending }: CommandRun): boolean {
  return ending.how === "exited" && ending.code === 0;
}

/** Calls `end` when the time is up or the signal comes. Gives its undoing. */
export function onGivingUp(
  end: (ending: Ending) => void,
  afterMs?: number,
  signal?: AbortSignal,
): () => void {
  const stopWaiting = afterMs && giveUpAfter(afterMs, () => end({ how: "overdue", afterMs }));
  const onAbort = (): void => end({ how: "aborted" });
  signal?.addEventListener("abort", onAbort);
  if (signal?.aborted) onAbort();
  return () => {
    if (stopWaiting) stopWaiting();
    signal?.removeEventListener("abort", onAbort);
  };
}

const TIMER_SLACK = "/proc/self/timerslack_ns";

/** A child keeps the timer slack that its parent had at the fork, and passes it on. */
function withTimerSlack<Child>(slack: string | undefined, start: () => Child): Child {
  const own = slack && ifShown(() => readFileSync(TIMER_SLACK, "ascii"));
  if (!own) return start();
  ifShown(() => writeFileSync(TIMER_SLACK, slack));
  try {
    return start();
  } finally {
    ifShown(() => writeFileSync(TIMER_SLACK, own));
  }
}

export async function runCommand(argv: string[], options: CommandOptions): Promise<CommandRun> {
  const [program = "", ...words] = argv;
  const { cwd, environment: env, timerSlack, strays } = options;
  let child: ChildProcessWithoutNullStreams;
  try {
    child = withTimerSlack(timerSlack, () => spawn(program, words, { cwd, env, detached: true }));
    await once(child, "spawn");
  } catch (error) {
    return { ending: { how: "unstartable", code: errorCode(error) }, stdout: "", stderrTail: "" };
  }
  const leader = Number(child.pid);
  options.onStart?.(leader);
  const run = await collect(child, options);
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  // One that runs as another user cannot be ended, and must not keep this process alive.
  child.unref();
  if (!strays || (endedWell(run) && run.stdout.includes(strays.marker))) kill(-leader, "SIGKILL");
  else await endDescendants(leader, strays.mark);
  return run;
}

function collect(
  child: ChildProcessWithoutNullStreams,
  { input, onOutput, deadlineMs, signal, maxBytes = () => MAX_OUTPUT_BYTES }: CommandOptions,
): Promise<CommandRun> {
  const stdout: Buffer[] = [];
  let stderr = Buffer.alloc(0);
  let bytes = 0;
  const undo: (() => void)[] = [() => child.removeAllListeners("exit")];
  return new Promise<Ending>((end) => {
    const fits = (chunk: Buffer): boolean => {
      bytes += chunk.length;
      if (bytes > maxBytes()) end({ how: "flooded" });
      return bytes <= maxBytes();
    };
    child.stdout.on("data", (chunk: Buffer) => {
      if (!fits(chunk)) return;
      if (bytes <= MAX_OUTPUT_BYTES) stdout.push(chunk);
      onOutput?.(chunk);
    });
    child.stderr.on("data", (chunk: Buffer) => {
      if (fits(chunk)) stderr = Buffer.concat([stderr, chunk]).subarray(-STDERR_TAIL_BYTES);
    });
    child.on("exit", (code, signal) => {
      undo.push(giveUpAfter(DRAIN_MS, () => end({ how: "exited", code, signal })));
    });
    child.on("close", (code, signal) => end({ how: "exited", code, signal }));
    undo.push(onGivingUp(end, deadlineMs, signal));
    // A program that does not read its input is explained by what it prints, or does not.
    child.stdin.on("error", () => {});
    if (typeof input === "string") child.stdin.end(input);
    else input.pipe(child.stdin);
  }).then((ending) => {
    for (const each of undo) each();
    return { ending, stdout: Buffer.concat(stdout).toString(), stderrTail: stderr.toString() };
  });
}

function livingProcesses(): { pid: number; parent: number; session: number }[] {
  const pids = (ifShown(() => readdirSync("/proc")) ?? []).map(Number).filter(Boolean);
  return pids.flatMap((pid) => {
    const stat = textOf(String(pid), "stat") ?? "";
    const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return !state || state === "Z" ? [] : { pid, parent: Number(parent), session: Number(session) };
  });
}

/**
 * The leader's session, whatever has the mark in its environment, and their children. A process that
 * leaves its parent, its session and its environment behind is not found.
 */
export function descendants(leader: number, mark: string, known: ReadonlySet<number>): Set<number> {
  const all = livingProcesses();
  const ours = all.filter(
    ({ pid, session }) =>
      session === leader || known.has(pid) || textOf(String(pid), "environ")?.includes(mark),
  );
  const found = new Set(ours.map(({ pid }) => pid));
  for (const pid of found) {
    for (const child of all) if (child.parent === pid) found.add(child.pid);
  }
  return found;
}

function kill(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already, or it belongs to another user.
  }
}

/** SIGTERM comes first, so that a launcher can take its container down with it. */
async function endDescendants(leader: number, mark: string): Promise<void> {
  let living = descendants(leader, mark, new Set());
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const deadline = performance.now() + GRACE_MS;
    for (const pid of [-leader, ...living]) kill(pid, signal);
    while (living.size > 0 && performance.now() < deadline) {
      await sleep(POLL_MS);
      living = descendants(leader, mark, living);
      if (signal === "SIGKILL") for (const pid of living) kill(pid, signal);
    }
  }
}
