import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { type Address, cannotListen, errorCode, UsageError } from "@fencewalk/core";
import {
  CONTROL_PATH,
  keyFromToken,
  MAX_REQUEST_BYTES,
  parseRequest,
  readBody,
  type StandaloneWitness,
  seal,
  TICKET_BYTES,
  unseal,
} from "@fencewalk/engine";
import { Connections } from "./connections.ts";
import { Tickets } from "./tickets.ts";

const ANY_VERSION = /^\/v\d+\/exchange$/;

const SERVER_OPTIONS = {
  maxHeaderSize: 8192,
  requestTimeout: 10_000,
  connectionsCheckingInterval: 1000,
  keepAliveTimeout: 60_000,
  // Node would answer such a request itself.
  requireHostHeader: false,
};

export interface ControlSettings extends Address {
  token: string;
  tls?: { cert: Buffer; key: Buffer };
}

interface Port {
  witness: StandaloneWitness;
  key: Buffer;
  tickets: Tickets;
  connections: Connections;
}

/** A client without the token gets a bare status line, which is shorter than any HTTP/1 request, and is hung up on. */
function refuse(socket: Socket, status: 403 | 404 | 426): void {
  if (socket.writableEnded) return;
  const refusal = `HTTP/1.1 ${status} \r\n\r\n`;
  socket.end(socket.bytesRead >= refusal.length ? refusal : "", () => socket.destroy());
}

async function answer(
  request: http.IncomingMessage,
  response: http.ServerResponse,
  { witness, key, tickets, connections }: Port,
): Promise<void> {
  const { socket, method, url = "" } = request;
  if (method !== "POST" || !ANY_VERSION.test(url)) return refuse(socket, 404);
  if (url !== CONTROL_PATH) return refuse(socket, 426);
  const sealed = await readBody(request, MAX_REQUEST_BYTES);
  const opened = sealed && unseal(key, sealed);
  if (!opened) return refuse(socket, 403);
  const reply = (json: string): void => {
    const body = seal(key, Buffer.concat([tickets.issue(), Buffer.from(json)]), sealed);
    response.setHeader("content-type", "application/octet-stream").end(body);
  };
  if (!tickets.spend(opened.subarray(0, TICKET_BYTES))) return reply("");
  if (!connections.authenticate(socket)) return void response.writeHead(429).end();
  const asked = parseRequest(opened.subarray(TICKET_BYTES));
  if (!asked) return void response.writeHead(400).end();
  const heard = await witness.exchange(asked);
  if (heard) reply(JSON.stringify(heard));
  else response.writeHead(429).end();
}

function newServer(tls: ControlSettings["tls"]): http.Server {
  if (!tls) return http.createServer(SERVER_OPTIONS);
  try {
    return https.createServer({ ...SERVER_OPTIONS, ...tls });
  } catch (error) {
    const remedy = "Give a PEM certificate and its own unencrypted key.";
    throw new UsageError(
      `--tls-cert and --tls-key are unusable (${errorCode(error)}).\n  ${remedy}`,
    );
  }
}

export async function openControlPort(
  witness: StandaloneWitness,
  { host, port, token, tls }: ControlSettings,
): Promise<{ port: number; close(): void }> {
  const connections = new Connections();
  const state = { witness, key: await keyFromToken(token), tickets: new Tickets(), connections };
  const onRequest: http.RequestListener = (request, response) => {
    answer(request, response, state).catch(() => response.destroy());
  };
  const server = newServer(tls);
  for (const event of ["request", "checkContinue", "checkExpectation"]) server.on(event, onRequest);
  server.on("connection", (socket: Socket) => connections.add(socket));
  server.on("clientError", (_, socket) => socket.destroy());
  await once(server.listen({ host, port }), "listening").catch((error) => {
    throw cannotListen({ host, port }, error);
  });
  // A connection that could not be accepted is the auditor's to report.
  server.on("error", () => {});
  const close = (): void => {
    server.close();
    connections.close();
  };
  return { port: (server.address() as AddressInfo).port, close };
}
