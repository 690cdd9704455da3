import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { errorCode } from "@fencewalk/core";
import { ifShown } from "../discovery/processes.ts";
import { giveUpAfter } from "../wire/deadline.ts";

export const MAX_OUTPUT_BYTES = 4 * 1024 * 1024;
export const STDERR_TAIL_BYTES = 4096;
/** After the driver exits, a child that it left may hold the pipes open for ever. */
export const DRAIN_MS = 500;

export type Ending =
  | { how: "exited"; code: number | null; signal: string | null }
  | { how: "unstartable"; code: string }
  | { how: "overdue" | "flooded" | "aborted" };

export interface CommandRun {
  /** Leads the driver's session and process group. The caller ends what is left of them. */
  pid?: number;
  ending: Ending;
  stdout: string;
  stderrTail: string;
}

export function endedWell({ ending }: CommandRun): boolean {
  return ending.how === "exited" && ending.code === 0;
}

export interface CommandOptions {
  input: string;
  cwd: string;
  environment: Record<string, string>;
  deadlineMs: number;
  signal?: AbortSignal;
  /** In nanoseconds. */
  timerSlack?: string;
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

/** Runs a program, and waits for it within fixed bounds of time and memory. */
export async function runCommand(
  argv: readonly string[],
  options: CommandOptions,
): Promise<CommandRun> {
  const [program = "", ...words] = argv;
  let child: ChildProcessWithoutNullStreams;
  try {
    const settings = { cwd: options.cwd, env: options.environment, detached: true };
    child = withTimerSlack(options.timerSlack, () => spawn(program, words, settings));
    await once(child, "spawn");
  } catch (error) {
    return { ending: { how: "unstartable", code: errorCode(error) }, stdout: "", stderrTail: "" };
  }

  const stdout: Buffer[] = [];
  let stderr = Buffer.alloc(0);
  let bytes = 0;
  const waits: (() => void)[] = [];
  let onAbort = (): void => {};
  const ending = await new Promise<Ending>((resolve) => {
    const endAfter = (ms: number, how: Ending): void => {
      waits.push(giveUpAfter(ms, () => resolve(how)));
    };
    const fits = (chunk: Buffer): boolean => {
      bytes += chunk.length;
      if (bytes > MAX_OUTPUT_BYTES) resolve({ how: "flooded" });
      return bytes <= MAX_OUTPUT_BYTES;
    };
    child.stdout.on("data", (chunk: Buffer) => fits(chunk) && stdout.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => {
      if (fits(chunk)) stderr = Buffer.concat([stderr, chunk]).subarray(-STDERR_TAIL_BYTES);
    });
    child.on("exit", (code, signal) => endAfter(DRAIN_MS, { how: "exited", code, signal }));
    child.on("close", (code, signal) => resolve({ how: "exited", code, signal }));
    endAfter(options.deadlineMs, { how: "overdue" });
    onAbort = () => resolve({ how: "aborted" });
    options.signal?.addEventListener("abort", onAbort);
    if (options.signal?.aborted) onAbort();
    // A driver that does not read its input is explained by what it prints, or does not.
    child.stdin.on("error", () => {}).end(options.input);
  });

  child.removeAllListeners("exit");
  for (const stopWaiting of waits) stopWaiting();
  options.signal?.removeEventListener("abort", onAbort);
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  // One that runs as another user cannot be ended, and must not keep this process alive.
  child.unref();
  const text = Buffer.concat(stdout).toString();
  return { pid: child.pid, ending, stdout: text, stderrTail: stderr.toString() };
}
