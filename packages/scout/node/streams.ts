// Sends and receives on a TCP or unix connection, with or without TLS.
import { isIP, type NetConnectOpts, type Socket } from "node:net";
import type { SecureContext } from "node:tls";
import type { Trust } from "../src/authorities.ts";
import type { Try } from "../src/reply.ts";
import { type Deadline, now, timeOf, until } from "./deadline.ts";
import { dial } from "./dial.ts";
import { pathsIn, raw, systemFile } from "./disk.ts";
import { codeOf, Ended, unable } from "./outcomes.ts";

const MAX_UNREAD_BYTES = 65536;

/** By whether they check the certificate. */
const contexts = new Map<boolean, SecureContext>();

// The launcher keeps NODE_EXTRA_CA_CERTS from Node, and passes its value on under this name.
const extraFile = process.env.FENCEWALK_EXTRA_CA;
delete process.env.FENCEWALK_EXTRA_CA;

/** PEM texts: those of the orders, the sandbox's variables and its trust store. */
function authoritiesOf({ authorities, variables, files }: Trust): string[] {
  const named = [extraFile, ...variables.map((name) => process.env[name])];
  const inFolders = (process.env.SSL_CERT_DIR?.split(":") ?? []).filter(Boolean).flatMap(pathsIn);
  const texts = [...named, ...inFolders, ...files].map((file) => file && systemFile(file));
  return [...new Set([authorities, ...texts])].flatMap((text) => text || []);
}

/** A connection that has been made. What goes wrong from here on only ends the conversation. */
export class Stream {
  private unread = "";
  private hasFailedTls = false;
  private wake = (): void => {};

  constructor(
    public socket: Socket,
    readonly deadline: Deadline,
  ) {}

  /** Whether the handshake worked. With `trust`, an untrusted certificate ends the try. */
  async startTls(name: string, trust?: Trust): Promise<boolean> {
    if (!process.versions.openssl) throw new Ended(unable("Node has no TLS"));
    const tls = await import("node:tls");
    if (this.socket.destroyed) return false;
    const verify = trust !== undefined;
    // An empty list spares loading the built-in authorities.
    const secureContext =
      contexts.get(verify) ??
      tls.createSecureContext({
        ca: verify ? [...tls.rootCertificates, ...authoritiesOf(trust)] : [],
      });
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
    if (verify && !secured.authorized)
      throw new Ended({ state: "failed", cause: "untrusted certificate" });
    return true;
  }

  /** Gives the next bytes, or none if the other side closes or stays silent. */
  private async receive(): Promise<string> {
    if (!this.unread && !this.socket.destroyed) {
      await until(this.deadline, new Promise<void>((resolve) => (this.wake = resolve)));
    }
    const bytes = this.unread;
    this.unread = "";
    return bytes;
  }

  /** Sends the bytes, and gives as much of the answer as comes in time. */
  async ask(bytes: string, isWhole = (_: string): boolean => true): Promise<string> {
    if (this.socket.listenerCount("data") === 0) this.listen();
    this.socket.write(raw(bytes));
    let more = await this.receive();
    let answer = more;
    while (more && !isWhole(answer) && now() < timeOf(this.deadline)) {
      more = await this.receive();
      answer += more;
    }
    return answer;
  }

  /** How a request ended that got no answer. */
  unanswered(): Try {
    const hasHungUp = this.socket.destroyed && !this.hasFailedTls;
    return { state: "connected", ...(hasHungUp && { cause: "hung up" }) };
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
    stream.socket.destroy();
  }
}
