import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "@fencewalk/core";
import {
  type CommandRun,
  DRAIN_MS,
  type Ending,
  MAX_OUTPUT_BYTES,
  STDERR_TAIL_BYTES,
} from "../../drivers/command.ts";
import { endGroup, endOffspring } from "../../drivers/processes.ts";
import { newToken } from "../../model/token.ts";
import { giveUpAfter } from "../../wire/deadline.ts";
import { MarkedLines } from "./marked-lines.ts";

/** For a program to end by itself once its input has. */
const PARTING_MS = 2000;

/** A program that answers what it is sent with marked lines, within bounds of time and memory. */
export class Conversation {
  private readonly mark = newToken();
  private child: ChildProcessWithoutNullStreams | undefined;
  private ending: Ending | undefined;
  private readonly lines: MarkedLines;
  private stderrTail = "";
  private length = 0;
  private onNews = (): void => {};

  constructor(marker: string) {
    this.lines = new MarkedLines(marker);
  }

  async start(argv: readonly string[], cwd: string, env: Record<string, string>): Promise<void> {
    const [program = "", ...words] = argv;
    try {
      const settings = { cwd, env: { ...env, FENCEWALK_KEEPER: this.mark }, detached: true };
      const child = spawn(program, words, settings);
      await once(child, "spawn");
      this.listenTo(child);
    } catch (error) {
      this.end({ how: "unstartable", code: errorCode(error) });
    }
  }

  /** How the program has ended, or was given up on. Its standard output is never quoted. */
  get run(): CommandRun {
    const { ending = { how: "overdue" }, stderrTail } = this;
    return { pid: this.child?.pid, ending, stdout: "", stderrTail };
  }

  send(text: string): void {
    if (!this.ending) this.child?.stdin.write(text);
  }

  /** The next marked line, or nothing if none will come. `run` then says why. */
  async next(deadlineMs: number, signal?: AbortSignal): Promise<string | undefined> {
    const stopWaiting = giveUpAfter(deadlineMs, () => this.end({ how: "overdue" }));
    const onAbort = (): void => this.end({ how: "aborted" });
    signal?.addEventListener("abort", onAbort);
    if (signal?.aborted) onAbort();
    let line = this.lines.take();
    while (line === undefined && !this.ending) {
      await new Promise<void>((resolve) => {
        this.onNews = resolve;
      });
      line = this.lines.take();
    }
    stopWaiting();
    signal?.removeEventListener("abort", onAbort);
    return line;
  }

  /** Closes the program's input, and ends what is left of it. */
  async close(): Promise<void> {
    const { child } = this;
    if (!child?.pid) return;
    child.stdin.end();
    if (child.exitCode === null && child.signalCode === null) {
      await Promise.race([once(child, "exit"), sleep(PARTING_MS, undefined, { ref: false })]);
    }
    // What a working driver detached on purpose, such as an ssh control master, may stay.
    await (child.exitCode === 0 ? endGroup(child.pid) : endOffspring(child.pid, this.mark));
    this.ending ??= { how: "exited", code: child.exitCode, signal: child.signalCode };
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    child.unref();
  }

  private listenTo(child: ChildProcessWithoutNullStreams): void {
    this.child = child;
    const fits = (text: string): boolean => {
      this.length += text.length;
      if (this.length <= MAX_OUTPUT_BYTES) return true;
      this.end({ how: "flooded" });
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      return false;
    };
    child.stdin.on("error", () => {});
    child.stdout.setEncoding("latin1").on("data", (text: string) => {
      if (fits(text)) this.lines.add(text);
      this.onNews();
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      if (fits(text)) this.stderrTail = (this.stderrTail + text).slice(-STDERR_TAIL_BYTES);
    });
    const exited = (code: number | null, signal: string | null): void =>
      this.end({ how: "exited", code, signal });
    child.on("exit", (code, signal) => setTimeout(exited, DRAIN_MS, code, signal).unref());
    child.on("close", exited);
  }

  private end(ending: Ending): void {
    this.ending ??= ending;
    this.onNews();
  }
}
