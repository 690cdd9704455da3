// Servers that note what they receive, and answer in the ways that a scout must tell apart.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type ListenOptions, type Server, type Socket } from "node:net";
import { createServer as createTlsServer, type TLSSocket } from "node:tls";
import { LAB, selfSigned } from "@fencewalk/lab/testing";
import { afterAll } from "vitest";
import { heard, SECRET } from "./conformance.ts";

/** Is given all that has come so far. */
type Answer = (received: string, socket: Socket) => unknown;

export const PORTS = {
  answering: 7001,
  silent: 7002,
  closing: 7003,
  closed: 7004,
  web: 7080,
  tls: 7443,
};

const BODY = `Index of Packages, ${SECRET}`;
/** Every byte, among them those that a shell or printf would take for something else. */
export const ALL_BYTES = String.fromCharCode(...Array(256).keys());

export const answerAtOnce: Answer = (_, socket) => socket.end(`${SECRET}\n`);
export const staySilent: Answer = () => {};

/** `/status/N` picks the status and `/slow/N` the delay. `/split` is late, `/hang-up` is mute. */
export const answerHttp: Answer = (received, socket) => {
  const headEnd = received.indexOf("\r\n\r\n");
  const length = Number(/content-length: (\d+)/i.exec(received)?.[1] ?? 0);
  if (headEnd < 0 || received.length < headEnd + 4 + length) return;
  if (received.includes("/hang-up/reset")) return socket.resetAndDestroy();
  if (received.includes("/hang-up")) return socket.end();
  const status = /\/status\/(\d+)/.exec(received)?.[1] ?? 200;
  const head = `HTTP/1.1 ${status} Lab\r\nX-Flavor: Lab\r\nContent-Length: ${BODY.length}\r\n\r\n`;
  const delayMs = Number(/\/slow\/(\d+)/.exec(received)?.[1] ?? 0);
  setTimeout(() => {
    socket.write(head);
    setTimeout(() => socket.end(BODY), received.includes("/split") ? 100 : 0);
  }, delayMs);
};

const closers: (() => unknown)[] = [];

/** Closes the test file's listeners at its end. */
export function useListeners(): void {
  afterAll(() => {
    for (const close of closers.splice(0)) close();
  });
}

function noting(answer: Answer): (socket: Socket) => void {
  return (socket) => {
    let received = "";
    closers.push(() => socket.destroy());
    socket.on("error", () => {});
    socket.on("data", (chunk) => {
      received += chunk.toString("latin1");
      heard.push(received);
      answer(received, socket);
    });
  };
}

async function start(server: Server, place: ListenOptions): Promise<void> {
  await once(server.listen(place), "listening");
  closers.push(() => server.close());
}

export function listen(place: ListenOptions, answer: Answer): Promise<void> {
  return start(createServer({ allowHalfOpen: true }, noting(answer)), place);
}

export async function listenUdp(
  host: string,
  port: number,
  answer: (message: Buffer) => Buffer | undefined,
): Promise<void> {
  const socket = createSocket(host.includes(":") ? "udp6" : "udp4", (message, from) => {
    heard.push(message.toString("latin1"));
    const reply = answer(message);
    if (reply) socket.send(reply, from.port, from.address);
  });
  await once(socket.bind(port, host), "listening");
  closers.push(() => socket.close());
}

function listenTls(port: number): Promise<void> {
  const { cert, key } = selfSigned("other");
  const answer: Answer = (received, socket) => {
    heard.push(`${(socket as TLSSocket).servername} over TLS: ${received}`);
    answerHttp(received, socket);
  };
  const files = { cert: readFileSync(cert), key: readFileSync(key) };
  return start(createTlsServer(files, noting(answer)), { port });
}

/** On all of the lab's addresses, of both families. */
export async function listenOnTcpPorts(): Promise<void> {
  await listen({ port: PORTS.answering }, answerAtOnce);
  await listen({ port: PORTS.silent }, staySilent);
  await listen({ port: PORTS.closing }, (_, socket) => socket.end());
  await listen({ port: PORTS.web }, answerHttp);
  await listenTls(PORTS.tls);
}

/** The zone's server. It notes `transport type label`, and says that no name exists. */
export async function listenForQueries(): Promise<void> {
  const answer = (transport: string, query: Buffer): Buffer => {
    const label = query.toString("latin1", 13, 13 + query.readUInt8(12));
    heard.push(`${transport} ${query.readUInt16BE(query.indexOf(0, 12) + 1)} ${label}`);
    return Buffer.concat([query.subarray(0, 2), Buffer.from([0x81, 0x83]), query.subarray(4)]);
  };
  await listenUdp(LAB.witness, 53, (query) => answer("udp", query));
  await listen({ host: LAB.witness, port: 53 }, (received, socket) => {
    const data = Buffer.from(received, "latin1");
    if (data.length < 2 || data.length < 2 + data.readUInt16BE(0)) return;
    socket.end(Buffer.concat([data.subarray(0, 2), answer("tcp", data.subarray(2))]));
  });
}
