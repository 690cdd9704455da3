// UDP, and what can be told of ping.
import { createSocket, type Socket } from "node:dgram";
import { isIP, isIPv6 } from "node:net";
import { bytesOf } from "../src/packets.ts";
import type { Try } from "../src/reply.ts";
import { type Deadline, now, timeOf, until } from "./deadline.ts";
import { raw, refusalOf, systemFile, X_OK } from "./disk.ts";
import { addressesOf, noteShortage } from "./names.ts";
import { blocked, fromError, furthest, unable } from "./outcomes.ts";

const SENDS = 3;
const CAP_NET_RAW = 1n << 13n;
/** How the kernel shows a group that this user namespace does not map. */
const UNMAPPED_GROUP = 65534;
const DISCARD_PORT = 9;
const PROGRAM_FOLDERS = ["/bin", "/sbin", "/usr/bin", "/usr/sbin"];

function wasMade(socket: Socket): boolean {
  try {
    return socket.getSendBufferSize() > 0;
  } catch {
    return false;
  }
}

/** Connecting sends nothing. `use` is handed a promise of the socket's first error. */
async function withDatagramSocket(
  address: string,
  port: number,
  use: (socket: Socket, failure: Promise<never>) => Promise<Try>,
): Promise<Try> {
  const socket = createSocket(isIPv6(address) ? "udp6" : "udp4");
  const failure = new Promise<never>((_, reject) => socket.on("error", reject));
  try {
    socket.connect(port, address);
    await Promise.race([failure, new Promise((resolve) => socket.once("connect", resolve))]);
    return await use(socket, failure);
  } catch (error) {
    noteShortage(error);
    const outcome = fromError(error);
    // Node binds before it sends. Other programs need not, so a rule against that is no wall.
    const isUnbound = (error as NodeJS.ErrnoException).syscall === "bind" && wasMade(socket);
    return isUnbound && outcome.cause === "denied" ? unable("Node needs bind() for UDP") : outcome;
  } finally {
    socket.close();
  }
}

/** Sends more than once, so that one lost packet does not pass for a wall. */
function sendTo(address: string, port: number, bytes: string, deadline: Deadline): Promise<Try> {
  return withDatagramSocket(address, port, async (socket, failure) => {
    const reply = new Promise<boolean>((resolve) => socket.once("message", () => resolve(true)));
    for (let remaining = SENDS; remaining > 0; remaining--) {
      socket.send(raw(bytes), (error) => error && socket.emit("error", error));
      const turn = now() + (timeOf(deadline) - now()) / remaining;
      if (await until(turn, Promise.race([reply, failure]))) return { state: "replied" };
    }
    return { state: "sent" };
  });
}

export async function tryDatagram(
  host: string,
  port: number,
  bytes: string,
  deadline: Deadline,
): Promise<Try> {
  const addresses = await addressesOf(host, deadline);
  return furthest(await Promise.all(addresses.map((each) => sendTo(each, port, bytes, deadline))));
}

function mayHavePingSocket(): boolean {
  const range = systemFile("/proc/sys/net/ipv4/ping_group_range")?.match(/\d+/g);
  const [low, high] = range?.map(Number) ?? [];
  if (low === undefined || high === undefined) return true;
  if (low === UNMAPPED_GROUP && high === UNMAPPED_GROUP) return true;
  // Node's list includes the effective group.
  return process.getgroups?.().some((group) => low <= group && group <= high) ?? true;
}

function mayHaveRawSocket(): boolean {
  const permitted = systemFile("/proc/self/status")?.match(/^CapPrm:\s*(\S+)/m)?.[1];
  return permitted === undefined || (BigInt(`0x${permitted}`) & CAP_NET_RAW) !== 0n;
}

/** It may have privileges of its own. */
function hasPingProgram(): boolean {
  const folders = [...bytesOf(process.env.PATH ?? "").split(":"), ...PROGRAM_FOLDERS];
  return folders.some((at) => ["ping", "ping6"].some((name) => !refusalOf(`${at}/${name}`, X_OK)));
}

/** Node has no ICMP sockets. It can only tell where the kernel would refuse any program. */
export async function tryPing(address: string): Promise<Try> {
  const noSockets = unable("Node has no ICMP sockets");
  if (!isIP(address)) return noSockets;
  const routing = await withDatagramSocket(address, DISCARD_PORT, async () => noSockets);
  if (routing.cause === "unreachable" || routing.state === "failed") return routing;
  const mayPing = mayHavePingSocket() || mayHaveRawSocket() || hasPingProgram();
  return mayPing ? noSockets : blocked("denied");
}
