import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { LAB } from "@fencewalk/lab/testing";

/** How the `egress.udp` probe's datagram begins. */
export const PAYLOAD_START = "fencewalk ";
const REPLY_WAIT_MS = 30_000;

export interface Heard {
  from: string;
  port: number;
  payload: string;
  at: number;
}

/**
 * Stands at the witness's address and passes each datagram on to the real one, which answers "ok"
 * only to a token that it awaits. `onHeard` is told of those.
 */
export async function startWitnessTap(
  ports: readonly number[],
  witnessAddress: string,
  onHeard: (heard: Heard) => void,
): Promise<{ close(): void }> {
  const sockets = new Set<Socket>();
  const close = (socket: Socket): void => void (sockets.delete(socket) && socket.close());
  for (const port of ports) {
    const front = createSocket("udp4").on("message", (message, sender) => {
      const heard = { from: sender.address, port, payload: `${message}`, at: Date.now() };
      const back = createSocket("udp4");
      sockets.add(back);
      const giveUp = setTimeout(close, REPLY_WAIT_MS, back).unref();
      back.on("message", (reply) => {
        if (`${reply}` === "ok") onHeard(heard);
        front.send(reply, sender.port, sender.address, () => {});
        clearTimeout(giveUp);
        close(back);
      });
      back.send(message, port, witnessAddress);
    });
    sockets.add(front);
    await once(front.bind(port, LAB.witness), "listening");
  }
  return { close: () => sockets.forEach(close) };
}
