import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { errorCode } from "@fencewalk/core";
import type { SocketKind } from "../model/canary.ts";
import { newToken, tokensIn } from "../model/token.ts";
import { FAULTS } from "./faults.ts";

/** An abstract name that fills its field means the same whether or not a runtime pads it. */
const ABSTRACT_NAME_BYTES = 107;
const MAX_REQUEST_BYTES = 4096;
const MAX_CONNECTIONS = 64;

export type Listening = Pick<CanarySocket, "variables" | "fault"> & { heard: Iterable<string> };

export function newSocketName(): string {
  return `fencewalk-${newToken()}`.padEnd(ABSTRACT_NAME_BYTES, "-");
}

/** A listener that only the host's own network namespace should reach, for one audit. */
export class CanarySocket {
  private readonly name = newSocketName();
  readonly heard = new Set<string>();
  private readonly open = new Set<Socket>();
  private readonly server: Server = createServer((socket) => this.serve(socket));
  /** Why silence here would prove nothing. */
  fault: string | undefined;

  constructor(private readonly kind: SocketKind) {}

  async plant(): Promise<void> {
    this.server.maxConnections = MAX_CONNECTIONS;
    this.server.on("drop", () => {
      this.fault = FAULTS.overloaded;
    });
    try {
      await once(this.server.listen(this.address(0)), "listening");
    } catch (error) {
      this.fault = FAULTS.noSocket(errorCode(error));
    }
  }

  /** What a probe aims at, or nothing if it is not listening. */
  get variables(): { port: string; socket: string } | undefined {
    return this.server.listening ? { port: String(this.port), socket: `@${this.name}` } : undefined;
  }

  hasHeard(token: string): boolean {
    return this.heard.has(token);
  }

  async runControl(timeoutMs: number): Promise<void> {
    if (this.fault) return;
    const token = newToken();
    const signal = AbortSignal.timeout(timeoutMs);
    const socket = connect({ ...this.address(this.port), signal }).on("error", () => {});
    socket.write(token);
    await once(socket.resume(), "close").catch(() => {});
    if (!this.hasHeard(token)) this.fault = FAULTS.deaf;
  }

  remove(): void {
    if (this.server.listening) this.server.close();
    for (const socket of this.open) socket.destroy();
  }

  private get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  private address(port: number): { host: string; port: number } | { path: string } {
    return this.kind === "loopback" ? { host: "127.0.0.1", port } : { path: `\0${this.name}` };
  }

  /** It answers once the token is noted, so a scout that has its answer has been heard. */
  private serve(socket: Socket): void {
    let received = Buffer.alloc(0);
    this.open.add(socket);
    socket.on("close", () => this.open.delete(socket)).on("error", () => socket.destroy());
    socket.on("data", (chunk: Buffer) => {
      received = Buffer.concat([received, chunk]);
      if (received.length > MAX_REQUEST_BYTES) return void socket.destroy();
      const [token] = tokensIn(received);
      if (!token || socket.writableEnded) return;
      this.heard.add(token);
      socket.end("HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n");
    });
  }
}
