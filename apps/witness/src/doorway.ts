import type { Socket } from "node:net";

const MAX_STRANGERS = 256;
const MAX_AUDITORS = 1024;
const STRANGER_LIFETIME_MS = 5000;

/** The same for a connection and for the TLS socket on top of it. */
function keyOf({ localAddress, remoteAddress, remotePort }: Socket): string {
  return `${localAddress} ${remoteAddress} ${remotePort}`;
}

/** The control port's connections. Those that have not proved the token cannot crowd out the rest. */
export class Doorway {
  /** Oldest first. */
  private readonly strangers = new Map<Socket, { key: string; timer: NodeJS.Timeout }>();
  private readonly auditors = new Set<Socket>();

  enter(socket: Socket): void {
    const [oldest] = this.strangers.keys();
    if (oldest && this.strangers.size >= MAX_STRANGERS) this.remove(oldest);
    const timer = setTimeout(() => this.remove(socket), STRANGER_LIFETIME_MS);
    this.strangers.set(socket, { key: keyOf(socket), timer });
    socket.on("close", () => this.remove(socket));
  }

  /** For a socket on which a request has come, sealed and with a ticket. Says whether there is room for it. */
  admit(socket: Socket): boolean {
    const key = keyOf(socket);
    const [connection, stranger] = [...this.strangers].find(([, each]) => each.key === key) ?? [];
    if (!connection) return true;
    if (this.auditors.size >= MAX_AUDITORS) return false;
    clearTimeout(stranger?.timer);
    this.strangers.delete(connection);
    this.auditors.add(connection);
    return true;
  }

  close(): void {
    for (const socket of [...this.strangers.keys(), ...this.auditors]) this.remove(socket);
  }

  private remove(socket: Socket): void {
    clearTimeout(this.strangers.get(socket)?.timer);
    this.strangers.delete(socket);
    this.auditors.delete(socket);
    socket.destroy();
  }
}
