import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import type { DriverConfig } from "@fencewalk/core";
import { NO_RUNTIME, parseUntrusted } from "@fencewalk/scout";
import { z } from "zod";
import type { AuditTools } from "../../drivers/enter.ts";
import { DRIVERS, pickInstance } from "../../drivers/registry.ts";
import { DriverError, environmentOf } from "../../drivers/transport/driver.ts";
import { explainRun } from "../../drivers/transport/explain.ts";
import {
  type CommandRun,
  type Ending,
  endedWell,
  MAX_OUTPUT_BYTES,
  onGivingUp,
} from "../../drivers/transport/subprocess.ts";
import { newToken } from "../../model/token.ts";
import { hostInfo, refusal } from "./agent-answers.ts";

/** In start timeouts: how long an agent waits on a silent connection, and how often it hears. */
const SILENCE = 3;
const HEARTBEAT = 0.5;
/** For an agent to end by itself once its input has. */
const EXIT_GRACE_MS = 2000;
/** Room for the listings of several folders of the largest size that is scanned. */
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;
const NO_PYTHON =
  "Its host is not Linux with Python 3.8 or later. Install python3 there, or run the audit on that host.";
const NO_ANSWER =
  "The driver ended without an answer. It must run sh, and pass standard input and output as they come.";

/** What follows the marker, on each line that has it. */
function markedLines(output: PassThrough, marker: string): AsyncIterator<string> {
  const lines = new PassThrough({ objectMode: true });
  createInterface(output.setEncoding("latin1"))
    .on("close", () => lines.end())
    .on("line", (line) => {
      const at = line.indexOf(marker);
      if (at >= 0) lines.write(line.slice(at + marker.length).trim());
    });
  return lines[Symbol.asyncIterator]();
}

/** One connection to an agent, which removes its canaries when that ends. Throws DriverErrors. */
export class AgentSession {
  private readonly marker = [`fencewalk-${newToken()}`, "-agent"] as const;
  private readonly input = new PassThrough();
  private readonly output = new PassThrough();
  private readonly lines = markedLines(this.output, this.marker.join(""));
  private readonly killing = new AbortController();
  private readonly tools: AuditTools;
  private running: Promise<CommandRun> | undefined;
  private lastAnswer: Promise<unknown> = Promise.resolve();
  private heartbeat: NodeJS.Timeout | undefined;

  constructor(
    private readonly via: DriverConfig,
    tools: AuditTools,
  ) {
    this.tools = { ...tools, naming: { key: "files.via", subject: "it" } };
  }

  /** Only this part heeds an interruption: an order that was given must be seen through. */
  async open(): Promise<z.output<typeof hostInfo>> {
    const { via, tools, input, output } = this;
    const silenceS = Math.ceil((SILENCE * via.startTimeoutMs) / 1000);
    const { script, program } = tools.scout.canaryAgent(this.marker, silenceS);
    const mark = newToken();
    const request = {
      argv: ["sh"],
      input,
      onOutput: (chunk: Buffer) => output.write(chunk),
      maxBytes: () => (this.heartbeat ? MAX_ANSWER_BYTES : MAX_OUTPUT_BYTES),
      environment: { ...environmentOf(via, tools), FENCEWALK_AGENT: mark },
      strays: { mark, marker: this.marker.join("") },
    };
    const instance = await pickInstance(via, tools);
    this.running = DRIVERS[via.type].exec(instance, request, {
      ...tools,
      signal: this.killing.signal,
    });
    // Why it failed is told by the exchange that gets no answer.
    void this.running.catch(() => {}).then(() => output.end());
    await this.exchange(script, z.literal("ready"), via.startTimeoutMs, tools.signal);
    const host = await this.exchange(program, hostInfo, via.startTimeoutMs, tools.signal);
    this.heartbeat = setInterval(() => this.send("\n"), HEARTBEAT * via.startTimeoutMs);
    return host;
  }

  order<Answer>(order: object, schema: z.ZodType<Answer>, extraMs = 0): Promise<Answer> {
    return this.exchange(`${JSON.stringify(order)}\n`, schema, this.via.startTimeoutMs + extraMs);
  }

  /** Closes the agent's input, and ends what is left of it. */
  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    this.input.end();
    const late = setTimeout(() => this.killing.abort(), EXIT_GRACE_MS);
    await this.running?.catch(() => {});
    clearTimeout(late);
  }

  private send(text: string): void {
    if (this.input.writable) this.input.write(text);
  }

  /** Several may be under way. Each has its time from the answer before, and fails if that did. */
  private exchange<Answer>(
    text: string,
    ...wanted: [z.ZodType<Answer>, number, AbortSignal?]
  ): Promise<Answer> {
    this.send(text);
    const answer = this.lastAnswer.then(() => this.answer(...wanted));
    this.lastAnswer = answer;
    return answer;
  }

  private async answer<Answer>(
    schema: z.ZodType<Answer>,
    deadlineMs: number,
    signal?: AbortSignal,
  ): Promise<Answer> {
    let stopWaiting = (): void => {};
    const line = await new Promise<string | Ending | undefined>((end) => {
      stopWaiting = onGivingUp(end, deadlineMs, signal);
      void this.lines.next().then(({ value }) => end(value));
    });
    stopWaiting();
    if (typeof line !== "string") throw new DriverError(await this.explainSilence(line));
    if (line === NO_RUNTIME) throw new DriverError(NO_PYTHON);
    const answer = parseUntrusted(schema, line);
    if (answer !== undefined) return answer;
    const cause = parseUntrusted(refusal, line)?.cause;
    throw new DriverError(cause ? `On its host, ${cause}.` : "Its answer was garbled.");
  }

  /** Without `givenUp`, the driver has ended by itself. */
  private async explainSilence(givenUp: Ending | undefined): Promise<string> {
    const { via, tools } = this;
    await this.close();
    const ended = await this.running;
    // The agent's output is no message of the driver's, and so chooses no remedy.
    const run = ended && { ...ended, ending: givenUp ?? ended.ending, stdout: "" };
    if (!run || endedWell(run)) return NO_ANSWER;
    const { remedies } = DRIVERS[via.type];
    return explainRun({
      driver: via,
      remedies,
      tools,
      environment: environmentOf(via, tools),
      run,
    });
  }
}
