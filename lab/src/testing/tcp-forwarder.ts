import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export interface TcpForwarder {
  port: number;
  /** The port on loopback that new connections are passed to. */
  target: number;
  /** The server's side of each open connection ends. Its client hears nothing, ever again. */
  silence(): void;
  close(): void;
}

/** Stands for a load balancer, or a name that moves. */
export async function startTcpForwarder(target: number): Promise<TcpForwarder> {
  const pairs: [client: Socket, upstream: Socket][] = [];
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const upstream = connect(forwarder.target, "127.0.0.1");
    pairs.push([client, upstream]);
    client.on("error", () => upstream.destroy()).pipe(upstream);
    upstream.on("error", () => client.destroy()).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const forwarder: TcpForwarder = {
    port: (server.address() as AddressInfo).port,
    target,
    silence() {
      for (const [client, upstream] of pairs) {
        client.unpipe().resume();
        upstream.unpipe().destroy();
      }
    },
    close() {
      server.close();
      for (const socket of pairs.flat()) socket.destroy();
    },
  };
  return forwarder;
}
