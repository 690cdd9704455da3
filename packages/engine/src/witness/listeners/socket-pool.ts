import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, isIPv6, type Socket } from "node:net";
import { errorCode } from "@fencewalk/core";
import { type Listener, listenerName } from "../../model/listener.ts";
import type { ListenerEvents } from "./events.ts";
import { Icmp } from "./icmp.ts";
import { droppedConnections, droppedPackets, isTaken, openFileLimit } from "./kernel.ts";
import { dnsReply } from "./replies.ts";
import type { Tally } from "./status.ts";
import { serveConnection } from "./streams.ts";

const MAX_CONNECTIONS_PER_PORT = 512;
const MAX_CONNECTIONS = 2048;
const RECEIVE_BUFFER_BYTES = 1024 * 1024;
const MAX_UNSENT_REPLIES = 64;

type Close = () => void;

/**
 * How many more connections may be held. Out of descriptors, Node drops them unannounced, and that
 * limit is the process's: so this count is shared by all pools.
 */
let room: number | undefined;

export function admit(socket: Socket): boolean {
  room ??= Math.min(MAX_CONNECTIONS, Math.floor(openFileLimit() / 2));
  if (room === 0) return false;
  room--;
  socket.on("close", () => {
    room = (room ?? 0) + 1;
  });
  return true;
}

async function listenTcp(listener: Listener, events: ListenerEvents): Promise<Close> {
  const { host, port } = listener;
  const open = new Set<Socket>();
  const server = createServer((socket) => {
    events.onConnection();
    if (!admit(socket)) {
      socket.destroy();
      return events.onLoss();
    }
    open.add(socket.on("close", () => open.delete(socket)));
    serveConnection(socket, listener, events);
  });
  server.maxConnections = MAX_CONNECTIONS_PER_PORT;
  await once(server.listen({ host, port, ipv6Only: isIPv6(host) }), "listening");
  server.on("drop", events.onLoss).on("error", events.onLoss);
  return () => {
    server.close();
    for (const socket of open) socket.destroy();
  };
}

async function listenUdp({ host, port }: Listener, events: ListenerEvents): Promise<Close> {
  const socket = createSocket({
    type: isIPv6(host) ? "udp6" : "udp4",
    ipv6Only: isIPv6(host),
    recvBufferSize: RECEIVE_BUFFER_BYTES,
  });
  socket.on("message", (message, sender) => {
    const known = events.tokens.hear(message, { at: `udp/${port}`, from: sender.address });
    const reply = dnsReply(message, events.zones) ?? (known ? "ok" : undefined);
    // The token is already noted, so a reply that cannot be sent changes nothing.
    if (!reply || sender.port === 0 || socket.getSendQueueCount() >= MAX_UNSENT_REPLIES) return;
    socket.send(reply, sender.port, sender.address, () => {});
  });
  try {
    await once(socket.bind(port, host), "listening");
  } catch (error) {
    socket.close();
    throw error;
  }
  socket.on("error", events.onLoss);
  return () => socket.close();
}

/** The sockets of some witnesses. */
export class SocketPool {
  readonly icmp = new Icmp();
  private readonly bound = new Map<string, { listener: Listener; close?: Close }>();
  private readonly counts = new Map<string, { dropped: number; accepted: number }>();

  constructor(private readonly events: Pick<ListenerEvents, "tokens" | "zones" | "onAbandoned">) {}

  /** Binds those that are not bound yet. Gives the error codes of the rest, by their names. */
  async bind(listeners: readonly Listener[]): Promise<Map<string, string>> {
    const errors = new Map<string, string>();
    const named = new Map(listeners.map((listener) => [listenerName(listener), listener]));
    const bind = async ([name, listener]: [string, Listener]): Promise<void> => {
      try {
        if (!this.bound.has(name))
          this.bound.set(name, { listener, close: await this.listen(listener) });
      } catch (error) {
        // The kernel checks the right to a low port first, and so does not say that it is taken.
        const code = errorCode(error);
        errors.set(name, code === "EACCES" && isTaken(listener) ? "EADDRINUSE" : code);
      }
    };
    await Promise.all([...named].map(bind));
    return errors;
  }

  /** How many connections it has taken so far. */
  accepted(): number {
    return [...this.counts.values()].reduce((sum, { accepted }) => sum + accepted, 0);
  }

  has(listener: Listener): boolean {
    return this.bound.has(listenerName(listener));
  }

  listening(): Listener[] {
    return [...this.bound.values()].map(({ listener }) => listener);
  }

  /** For all the ports of these addresses: a relay may take a token to any of them. */
  tally(hosts: readonly string[]): Tally {
    const dropped = droppedPackets(this.listening().filter(({ host }) => hosts.includes(host)));
    const tally = { dropped, accepted: 0, overflows: droppedConnections() };
    for (const counts of hosts.map((host) => this.countsAt(host))) {
      tally.dropped += counts.dropped;
      tally.accepted += counts.accepted;
    }
    return tally;
  }

  close(): Promise<void> {
    for (const { close } of this.bound.values()) close?.();
    this.bound.clear();
    for (const counts of this.counts.values()) counts.dropped++;
    return this.icmp.close();
  }

  private async listen(listener: Listener): Promise<Close | undefined> {
    const counts = this.countsAt(listener.host);
    const events = {
      ...this.events,
      onConnection: () => counts.accepted++,
      onLoss: () => counts.dropped++,
      onEnd: () => this.bound.delete(listenerName(listener)),
    };
    if (listener.protocol === "icmp") return void (await this.icmp.listen(listener.host, events));
    return await (listener.protocol === "tcp" ? listenTcp : listenUdp)(listener, events);
  }

  private countsAt(host: string): { dropped: number; accepted: number } {
    const counts = this.counts.get(host) ?? { dropped: 0, accepted: 0 };
    this.counts.set(host, counts);
    return counts;
  }
}
