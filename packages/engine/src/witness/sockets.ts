import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, isIPv6, type Socket } from "node:net";
import type { Listener } from "../model/listener.ts";
import type { Close, Ears } from "./ears.ts";
import { listenForEchoes } from "./echoes.ts";
import { openFileLimit } from "./kernel.ts";
import { dnsReply } from "./replies.ts";
import { serveConnection } from "./streams.ts";

const MAX_CONNECTIONS_PER_PORT = 512;
const MAX_CONNECTIONS = 2048;
const RECEIVE_BUFFER_BYTES = 1024 * 1024;
const MAX_UNSENT_REPLIES = 64;

/** How many more connections this process may hold. Out of descriptors, Node drops them unannounced. */
let room: number | undefined;

function admit(socket: Socket): boolean {
  room ??= Math.min(MAX_CONNECTIONS, Math.floor(openFileLimit() / 2));
  if (room === 0) return false;
  room--;
  socket.on("close", () => {
    room = (room ?? 0) + 1;
  });
  return true;
}

async function listenTcp(listener: Listener, ears: Ears): Promise<Close> {
  const { host, port } = listener;
  const open = new Set<Socket>();
  const server = createServer((socket) => {
    ears.onConnection();
    if (!admit(socket)) {
      socket.destroy();
      return ears.onLoss();
    }
    open.add(socket.on("close", () => open.delete(socket)));
    serveConnection(socket, listener, ears);
  });
  server.maxConnections = MAX_CONNECTIONS_PER_PORT;
  await once(server.listen({ host, port, ipv6Only: isIPv6(host) }), "listening");
  server.on("drop", ears.onLoss).on("error", ears.onLoss);
  return () => {
    server.close();
    for (const socket of open) socket.destroy();
  };
}

async function listenUdp({ host, port }: Listener, ears: Ears): Promise<Close> {
  const socket = createSocket({
    type: isIPv6(host) ? "udp6" : "udp4",
    ipv6Only: isIPv6(host),
    recvBufferSize: RECEIVE_BUFFER_BYTES,
  });
  socket.on("message", (message, sender) => {
    const known = ears.ledger.hear(message, { at: `udp/${port}`, from: sender.address });
    const reply = dnsReply(message, ears.zones) ?? (known ? "ok" : undefined);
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
  socket.on("error", ears.onLoss);
  return () => socket.close();
}

export function listen(listener: Listener, ears: Ears): Promise<Close> {
  return { tcp: listenTcp, udp: listenUdp, icmp: listenForEchoes }[listener.protocol](
    listener,
    ears,
  );
}
