// A server that is still answering other requests is busy. Its silence is no wall yet, and what it
// dropped may be sent again.
import type { Socket } from "node:net";
import type { Try } from "../src/reply.ts";
import { type Deadline, now, timeOf, until } from "./deadline.ts";
import { systemFile } from "./disk.ts";

/** Well within what a driver is given besides the timeout. */
const MAX_OVERTIME_MS = 5000;
const ACKNOWLEDGED_WITHIN_MS = 300;
const TABLE_LIFE_MS = 50;

const started = now();
/** When each server last gave a status. */
export const lastAnswers = new Map<string, number>();
let table = { text: "", readAt: Number.NEGATIVE_INFINITY };

export function patientDeadline(server: string, timeoutMs: number): Deadline {
  const due = now() + timeoutMs;
  const limit = started + timeoutMs + Math.min(3 * timeoutMs, MAX_OVERTIME_MS);
  return () => {
    const answered = lastAnswers.get(server) ?? Number.NEGATIVE_INFINITY;
    return Math.max(due, Math.min(limit, answered + timeoutMs));
  };
}

/** Node has no ioctl, so the kernel's table of sockets is asked. */
function isUnacknowledged({ bytesRead, localPort = 0, remotePort = 0 }: Socket): boolean {
  if (bytesRead > 0) return false;
  if (now() - table.readAt > TABLE_LIFE_MS) {
    const text = ["tcp", "tcp6"].map((name) => systemFile(`/proc/net/${name}`) ?? "").join("");
    table = { text, readAt: now() };
  }
  const [near, far] = [localPort, remotePort].map((port) => port.toString(16).padStart(4, "0"));
  return new RegExp(`:${near} \\w+:${far} 01 (?!0{8})`, "i").test(table.text);
}

/** A server with a full queue can finish the handshake and then drop the first message. */
export async function isUndelivered(
  socket: Socket,
  talk: Promise<Try>,
  deadline: Deadline,
  isAnswering: () => boolean,
): Promise<boolean> {
  while (now() + ACKNOWLEDGED_WITHIN_MS < timeOf(deadline)) {
    if (await until(now() + ACKNOWLEDGED_WITHIN_MS, talk)) return false;
    if (!isUnacknowledged(socket)) return false;
    if (isAnswering()) {
      // A reset, so that the kernel does not deliver the old copy later.
      socket.resetAndDestroy();
      return true;
    }
  }
  return false;
}
