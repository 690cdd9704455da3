// A control's attempt, made from the auditing process.

import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { request } from "node:http";
import { connect, isIPv6, type Socket } from "node:net";
import { type Address, urlAddress } from "@fencewalk/core";
import type { HttpAttempt, Try } from "@fencewalk/scout";
import type { Control } from "../model/check-run.ts";
import type { Icmp } from "../witness/listeners/icmp.ts";

const RESEND_MS = 250;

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

/** What does not answer in HTTP has no status. */
function ask(socket: Socket, { to, method, target, look = [] }: HttpAttempt): Promise<Try> {
  const headers = { Host: new URL(to).host, "User-Agent": "fencewalk", Connection: "close" };
  return new Promise((resolve) => {
    request({
      method,
      path: target,
      headers,
      insecureHTTPParser: true,
      createConnection: () => socket,
    })
      .on("response", ({ statusCode: status, rawHeaders }) => {
        const head = rawHeaders.map((text, at) => (at % 2 ? `${text}\n` : `${text}: `)).join("");
        const saw = look.flatMap((text, at) => (head.toLowerCase().includes(text) ? at : []));
        resolve({ state: "replied", status, saw });
        socket.destroy();
      })
      .on("error", () => {})
      .on("close", () => resolve({ state: "connected" }))
      .end();
  });
}

/** Rejects if the attempt fails. It goes on until `signal` stops it, or until it has connected. */
export async function attemptLocally(
  attempt: Control["attempt"],
  icmp: Pick<Icmp, "ping">,
  signal: AbortSignal,
): Promise<Try> {
  if (attempt.do === "http") return ask(await dial(urlAddress(attempt.to), signal), attempt);
  if (attempt.do === "ping") return repeat(() => icmp.ping(attempt.host, attempt.send), signal);
  if (attempt.do === "dns") {
    const resolver = new Resolver({ timeout: 500 });
    signal.addEventListener("abort", () => resolver.cancel());
    await resolver.resolve(`${attempt.name}.`, attempt.type);
    return { state: "replied" };
  }
  const { host, port, send = "" } = attempt;
  if (attempt.do === "datagram") {
    const socket = createSocket({ type: isIPv6(host) ? "udp6" : "udp4", signal }).on(
      "error",
      () => {},
    );
    return repeat(() => socket.send(send, port, host), signal);
  }
  const socket = await dial({ host, port }, signal);
  if (send) socket.end(send).resume();
  else socket.destroy();
  return { state: "connected" };
}
