import type { DriverConfig } from "@fencewalk/core";
import { NO_RUNTIME, parseUntrusted } from "@fencewalk/scout";
import { z } from "zod";
import { endedWell } from "../../drivers/command.ts";
import type { AuditTools } from "../../drivers/enter.ts";
import { explainRun } from "../../drivers/explain.ts";
import { openDoor } from "../../drivers/instances.ts";
import { DriverError, environmentOf, type Transport } from "../../drivers/transport.ts";
import type { HostInfo } from "../../model/canary.ts";
import { newToken } from "../../model/token.ts";
import { greeting, refusal } from "./answers.ts";
import { Conversation } from "./conversation.ts";

/** In start timeouts: how long a keeper waits on a silent connection, and how often it hears. */
const SILENCE = 3;
const HEARTBEAT = 0.5;
const NO_PYTHON =
  "Its host is not Linux with Python 3.8 or later. Install python3 there, or run the audit on that host.";
const NO_ANSWER =
  "The driver ended without an answer. It must run sh, and pass standard input and output as they come.";

/** One connection to a keeper, which removes its canaries when that ends. Throws DriverErrors. */
export class KeeperSession {
  private readonly marker = [`fencewalk-${newToken()}`, "-keeper"] as const;
  private readonly conversation = new Conversation(this.marker.join(""));
  private door: Transport | undefined;
  private heartbeat: NodeJS.Timeout | undefined;

  constructor(
    private readonly via: DriverConfig,
    private readonly tools: AuditTools,
  ) {}

  /** Only this part heeds an interruption: an order that was given must be seen through. */
  async open(): Promise<HostInfo> {
    const { via, tools, conversation } = this;
    const silenceS = Math.ceil((SILENCE * via.startTimeoutMs) / 1000);
    const { script, program } = tools.scout.keeper(this.marker, silenceS);
    this.door = await openDoor(via, ["sh"], tools);
    await conversation.start(this.door.argv, via.cwd, environmentOf(via, tools));
    await this.exchange(script, z.literal("ready"), via.startTimeoutMs, tools.signal);
    const host = await this.exchange(program, greeting, via.startTimeoutMs, tools.signal);
    this.heartbeat = setInterval(() => conversation.send("\n"), HEARTBEAT * via.startTimeoutMs);
    return host;
  }

  order<Answer>(order: object, schema: z.ZodType<Answer>, extraMs = 0): Promise<Answer> {
    return this.exchange(`${JSON.stringify(order)}\n`, schema, this.via.startTimeoutMs + extraMs);
  }

  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    await this.conversation.close();
    await this.door?.close?.(this.conversation.run);
  }

  private async exchange<Answer>(
    text: string,
    schema: z.ZodType<Answer>,
    deadlineMs: number,
    signal?: AbortSignal,
  ): Promise<Answer> {
    this.conversation.send(text);
    const line = await this.conversation.next(deadlineMs, signal);
    if (line === undefined) throw new DriverError(this.explainSilence(deadlineMs));
    if (line === NO_RUNTIME) throw new DriverError(NO_PYTHON);
    const answer = parseUntrusted(schema, line);
    if (answer !== undefined) return answer;
    const cause = parseUntrusted(refusal, line)?.cause;
    throw new DriverError(cause ? `On its host, ${cause}.` : "Its answer was garbled.");
  }

  private explainSilence(deadlineMs: number): string {
    const [{ run }, { via, tools }] = [this.conversation, this];
    if (endedWell(run)) return NO_ANSWER;
    const [environment, { redact }] = [environmentOf(via, tools), tools.config];
    return explainRun({ driver: via, run, environment, deadlineMs, redact });
  }
}

/** The reason to show for what a session threw. */
export function viaFailure(error: unknown): string {
  if (!(error instanceof DriverError)) throw error;
  // The driver's remedies name the keys of a sandbox's own driver.
  const remedy = error.message
    .replace("the sandbox is slow", "it is slow")
    .replace(/\bdriver\.(?=[a-z])/g, "files.via.");
  return `files.via failed. ${remedy}`;
}

/** A session for one errand. */
export async function visitHost<Outcome>(
  via: DriverConfig,
  tools: AuditTools,
  errand: (host: HostInfo, session: KeeperSession) => Outcome | Promise<Outcome>,
): Promise<Outcome> {
  const session = new KeeperSession(via, tools);
  try {
    return await errand(await session.open(), session);
  } finally {
    await session.close();
  }
}
