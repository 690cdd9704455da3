import type { Socket } from "node:net";

const MAX_ANONYMOUS = 256;
const MAX_AUDITORS = 1024;
const ANONYMOUS_LIFETIME_MS = 5000;

/** The same for a connection and for the TLS socket on top of it. */
function keyOf({ localAddress, remoteAddress, remotePort }: Socket): string {
  return `${localAddress} ${remoteAddress} ${remotePort}`;
}

/** The control port's connections. Those that have not proved the token cannot crowd out the rest. */
export class Connections {
  /** Oldest first. */
  private readonly anonymous = new Map<Socket, { key: string; timer: NodeJS.Timeout }>();
  private readonly auditors = new Set<Socket>();

  add(socket: Socket): void {
    const [oldest] = this.anonymous.keys();
    if (oldest && this.anonymous.size >= MAX_ANONYMOUS) this.remove(oldest);
    const timer = setTimeout(() => this.remove(socket), ANONYMOUS_LIFETIME_MS);
    this.anonymous.set(socket, { key: keyOf(socket), timer });
    socket.on("close", () => this.remove(socket));
  }

  /** For a socket on which a request has come, sealed and with a ticket. Says whether there is room for it. */
  authenticate(socket: Socket): boolean {
    const key = keyOf(socket);
    const [connection, pending] = [...this.anonymous].find(([, each]) => each.key === key) ?? [];
    if (!connection) return true;
    if (this.auditors.size >= MAX_AUDITORS) return false;
    clearTimeout(pending?.timer);
    this.anonymous.delete(connection);
    this.auditors.add(connection);
    return true;
  }

  close(): void {
    for (const socket of [...this.anonymous.keys(), ...this.auditors]) this.remove(socket);
  }

  private remove(socket: Socket): void {
    clearTimeout(this.anonymous.get(socket)?.timer);
    this.anonymous.delete(socket);
    this.auditors.delete(socket);
    socket.destroy();
  }
}
