import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { errorCode, type WitnessConfig } from "@fencewalk/core";
import { giveUpAfter } from "../../wire/deadline.ts";
import * as protocol from "../protocol/messages.ts";
import { keyFromToken, seal, unseal } from "../protocol/seal.ts";
import {
  badCa,
  badReply,
  ControlError,
  forgedReply,
  refusedTicket,
  unreachable,
} from "./errors.ts";

const REPLY_TIMEOUT_MS = 5000;
const MAX_SOCKETS = 16;
const NO_TICKET = Buffer.alloc(protocol.TICKET_BYTES);
/** The first may have no ticket, and the second may be sent twice if its connection was stale. */
const MAX_SENDINGS = 3;

/** Requests to a control port. They go direct, whatever the proxy variables say, as controls must. */
export class ControlClient {
  private agent: http.Agent | undefined;
  private key: Promise<Buffer> | undefined;
  /** One for each request that has been under way at the same time. */
  private readonly tickets: Buffer[] = [];
  private readonly closing = new AbortController();

  constructor(private readonly witness: WitnessConfig) {
    setMaxListeners(0, this.closing.signal);
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  /** Rejects with a ControlError. */
  async ask(
    request: protocol.ControlRequest,
    timeoutMs = REPLY_TIMEOUT_MS,
  ): Promise<protocol.ControlReply> {
    this.key ??= keyFromToken(this.witness.token?.reveal() ?? "");
    const key = await this.key;
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const stopWaiting = giveUpAfter(timeoutMs + (request.waitMs ?? 0), abort);
    this.closed.addEventListener("abort", abort);
    try {
      this.closed.throwIfAborted();
      return await this.exchange(key, Buffer.from(JSON.stringify(request)), stop.signal);
    } catch (error) {
      if (error instanceof ControlError) throw error;
      throw new ControlError(
        unreachable(this.witness, stop.signal.aborted ? "ETIMEDOUT" : errorCode(error)),
      );
    } finally {
      stopWaiting();
      this.closed.removeEventListener("abort", abort);
    }
  }

  close(): void {
    this.closing.abort();
    this.agent?.destroy();
  }

  private async exchange(
    key: Buffer,
    json: Buffer,
    signal: AbortSignal,
  ): Promise<protocol.ControlReply> {
    let ticket = this.tickets.pop() ?? NO_TICKET;
    for (let sendings = 0; sendings < MAX_SENDINGS; sendings++) {
      const request = seal(key, Buffer.concat([ticket, json]));
      const response = await this.post(request, signal);
      const body = await protocol.readBody(response, protocol.MAX_REPLY_BYTES);
      if (response.statusCode !== 200)
        throw new ControlError(badReply(this.witness, response.statusCode));
      const opened = body && unseal(key, body, request);
      if (!opened) throw new ControlError(forgedReply(this.witness));
      ticket = Buffer.from(opened.subarray(0, protocol.TICKET_BYTES));
      if (opened.length === protocol.TICKET_BYTES) continue;
      const reply = protocol.parseReply(opened.subarray(protocol.TICKET_BYTES));
      if (!reply) throw new ControlError(badReply(this.witness, response.statusCode));
      this.tickets.push(ticket);
      return reply;
    }
    throw new ControlError(refusedTicket(this.witness));
  }

  private post(body: Buffer, signal: AbortSignal): Promise<http.IncomingMessage> {
    const { url } = this.witness;
    this.agent ??= this.newAgent();
    const { request: send } = this.agent instanceof https.Agent ? https : http;
    const headers = { "content-type": "application/octet-stream" };
    const options = { method: "POST", agent: this.agent, headers, signal };
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      const request = send(`${url}${protocol.CONTROL_PATH}`, options, (response) => {
        isAnswered = true;
        resolve(response);
      });
      request.on("error", (error) => {
        // The other end may close a kept connection just as it is used again.
        const isStale = request.reusedSocket && !isAnswered && !signal.aborted;
        if (isStale) resolve(this.post(body, signal));
        else reject(error);
      });
      // A reply that switches protocols ends a request with neither a response nor an error.
      request.on("upgrade", (response, socket) => {
        socket.destroy();
        reject(new ControlError(badReply(this.witness, response.statusCode)));
      });
      request.end(body);
    });
  }

  private newAgent(): http.Agent {
    const { url, ca } = this.witness;
    // Idle connections go before a NAT on the way forgets them.
    const options = { keepAlive: true, maxSockets: MAX_SOCKETS, timeout: 30_000 };
    if (!url?.startsWith("https:")) return new http.Agent(options);
    return new https.Agent({ ...options, rejectUnauthorized: true, ca: ca && this.readCa(ca) });
  }

  private readCa(file: string): string {
    let text: string;
    try {
      text = readFileSync(file, "utf8");
    } catch (error) {
      throw new ControlError(badCa(this.witness, `cannot be read (${errorCode(error)})`));
    }
    if (text.includes("CERTIFICATE-----")) return text;
    throw new ControlError(badCa(this.witness, "holds no certificate"));
  }
}
