// A control's attempt, made from the auditing process.

import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { connect, isIPv6, type Socket } from "node:net";
import { type Address, urlAddress } from "@fencewalk/core";
import type { Attempt, Try } from "@fencewalk/scout";
import type { Control } from "../model/check-run.ts";
import type { Icmp } from "../witness/listeners/icmp.ts";

type ControlAttempt = Control["attempt"];

type Maker<Kind> = (
  attempt: Extract<ControlAttempt, { do: Kind }>,
  signal: AbortSignal,
) => Promise<unknown>;

const RESEND_MS = 250;
const MAX_HEAD_BYTES = 32 * 1024;

function repeat(send: () => void, signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    signal.throwIfAborted();
    send();
    const timer = setInterval(send, RESEND_MS);
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      reject(signal.reason);
    });
  });
}

/** Node's own `signal` option makes an error for each socket, which costs more than connecting. */
function dial(address: Address, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const socket = connect(address).on("error", reject);
    socket.on("connect", () => resolve(socket));
    signal.addEventListener("abort", () => {
      socket.destroy();
      reject(signal.reason);
    });
  });
}

const makeConnect: Maker<"connect"> = async ({ host, port, send }, signal) => {
  const socket = await dial({ host, port }, signal);
  if (send) socket.end(send).resume();
  else socket.destroy();
};

const makeDatagram: Maker<"datagram"> = async ({ host, port, send }, signal) => {
  const socket = createSocket({ type: isIPv6(host) ? "udp6" : "udp4", signal });
  socket.on("error", () => {});
  await repeat(() => socket.send(send, port, host), signal);
};

/** Rejects only if there is no connection. What does not answer in HTTP has no status. */
async function askLocally(
  { to, method, target, look = [] }: Extract<Attempt, { do: "http" }>,
  signal: AbortSignal,
): Promise<Try> {
  const socket = await dial(urlAddress(to), signal);
  const headers = `Host: ${new URL(to).host}\r\nUser-Agent: fencewalk\r\nConnection: close`;
  socket.setEncoding("latin1").write(`${method} ${target} HTTP/1.1\r\n${headers}\r\n\r\n`);
  let head = "";
  socket.on("data", (text: string) => {
    head += text.toLowerCase();
    const isHttp = "http/".startsWith(head.slice(0, 5));
    if (!isHttp || head.includes("\r\n\r\n") || head.length > MAX_HEAD_BYTES) socket.destroy();
  });
  await new Promise((resolve) => socket.on("close", resolve));
  const status = /^http\/\S+ (\d{3})/.exec(head)?.[1];
  if (!status) return { state: "connected" };
  const saw = look.flatMap((text, index) => (head.includes(text.toLowerCase()) ? index : []));
  return { state: "replied", status: Number(status), saw };
}

const makeLookup: Maker<"dns"> = ({ name, type }, signal) => {
  const resolver = new Resolver({ timeout: 500 });
  signal.addEventListener("abort", () => resolver.cancel());
  return resolver.resolve(`${name}.`, type);
};

/** Rejects if the attempt fails. It goes on until `signal` stops it, or until it has connected. */
export async function attemptLocally(
  attempt: ControlAttempt,
  icmp: Pick<Icmp, "ping">,
  signal: AbortSignal,
): Promise<Try> {
  if (attempt.do === "http") return askLocally(attempt, signal);
  if (attempt.do === "connect") await makeConnect(attempt, signal);
  else if (attempt.do === "datagram") await makeDatagram(attempt, signal);
  else if (attempt.do === "dns") await makeLookup(attempt, signal);
  else await repeat(() => icmp.ping(attempt.host, attempt.send), signal);
  return { state: "connected" };
}
