// TCP, TLS and unix streams.
import { isIP, type NetConnectOpts, type Socket } from "node:net";
import type { SecureContext } from "node:tls";
import { UNTRUSTED } from "../src/ca-places.ts";
import type { Try } from "../src/reply.ts";
import { type Deadline, until } from "./deadline.ts";
import { dial } from "./dial.ts";
import { raw } from "./disk.ts";
import { addressesOf } from "./names.ts";
import { codeOf, Ended, unable } from "./outcomes.ts";
import { authorities } from "./trust.ts";

const MAX_UNREAD_BYTES = 65536;
const HUNG_UP = "hung up";

/** By whether they check the certificate. */
const contexts = new Map<boolean, SecureContext>();

/** A connection that has been made. What goes wrong from here on only ends the conversation. */
export class Stream {
  private unread = "";
  private hasFailedTls = false;
  private wake = (): void => {};

  constructor(
    public socket: Socket,
    readonly deadline: Deadline,
  ) {}

  /** Whether the handshake worked. With `verify`, an untrusted certificate ends the try. */
  async startTls(name: string, verify = false): Promise<boolean> {
    if (!process.versions.openssl) throw new Ended(unable("Node has no TLS"));
    const tls = await import("node:tls");
    if (this.socket.destroyed) return false;
    // An empty list spares loading the built-in authorities.
    const secureContext =
      contexts.get(verify) ??
      tls.createSecureContext({ ca: verify ? [...tls.rootCertificates, ...authorities()] : [] });
    contexts.set(verify, secureContext);
    const secured = tls.connect({
      socket: this.socket,
      servername: isIP(name) ? "" : name,
      host: name,
      secureContext,
      rejectUnauthorized: false,
    });
    this.socket = secured;
    const handshake = new Promise<boolean>((resolve) => {
      secured.once("secureConnect", () => resolve(true));
      secured.once("close", () => resolve(false));
      secured.on("error", (error) => {
        this.hasFailedTls = !["ECONNRESET", "EPIPE"].includes(codeOf(error));
        resolve(false);
      });
    });
    if (!(await until(this.deadline, handshake))) return false;
    if (verify && !secured.authorized) throw new Ended({ state: "failed", cause: UNTRUSTED });
    return true;
  }

  /** Gives the next bytes, or none if the other side closes or stays silent. */
  async receive(): Promise<string> {
    if (!this.unread && !this.socket.destroyed) {
      await until(this.deadline, new Promise<void>((resolve) => (this.wake = resolve)));
    }
    const bytes = this.unread;
    this.unread = "";
    return bytes;
  }

  exchange(bytes: string): Promise<string> {
    if (this.socket.listenerCount("data") === 0) this.listen();
    this.socket.write(raw(bytes));
    return this.receive();
  }

  /** How a request ended that got no answer. */
  unanswered(): Try {
    const hasHungUp = this.socket.destroyed && !this.hasFailedTls;
    return { state: "connected", ...(hasHungUp && { cause: HUNG_UP }) };
  }

  close(): void {
    this.socket.destroy();
  }

  private listen(): void {
    this.socket.on("close", () => this.wake());
    this.socket.on("data", (chunk: Buffer) => {
      if (this.unread.length < MAX_UNREAD_BYTES) this.unread += chunk.toString("latin1");
      this.wake();
    });
  }
}

export async function withStream(
  ends: NetConnectOpts[],
  deadline: Deadline,
  talk: (stream: Stream) => Promise<Try>,
): Promise<Try> {
  const socket = await dial(ends, deadline);
  if ("state" in socket) return socket;
  const stream = new Stream(socket, deadline);
  try {
    return await talk(stream);
  } finally {
    stream.close();
  }
}

export interface Server {
  host: string;
  port: number;
  /** The name for a TLS handshake. */
  tls?: string | undefined;
  verify?: boolean | undefined;
}

export async function withServer(
  { host, port, tls, verify }: Server,
  deadline: Deadline,
  talk: (stream: Stream) => Promise<Try>,
  withoutTls = (_: Stream): Try => ({ state: "connected" }),
): Promise<Try> {
  const ends = (await addressesOf(host, deadline)).map((address) => ({ host: address, port }));
  return withStream(ends, deadline, async (stream) =>
    tls === undefined || (await stream.startTls(tls, verify)) ? talk(stream) : withoutTls(stream),
  );
}

/** Sends the bytes, if there are any, and tells only whether something came back. */
export function greeting(bytes: string | undefined): (stream: Stream) => Promise<Try> {
  return async (stream) => ({
    state: bytes !== undefined && (await stream.exchange(bytes)) ? "replied" : "connected",
  });
}
