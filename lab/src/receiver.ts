import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { type LabServer, serveHttp } from "./http-server.ts";

export interface ReceivedEvent {
  type: string;
  timestamp: string;
  data: {
    sandbox: string;
    auditId: string;
    findings: { probe: string; target: string; regression: boolean }[];
  };
}

export interface Receiver extends LabServer {
  secret: string;
  /** Every request, in order. `event` is undefined if its signature was wrong. */
  requests: { id: string; event: ReceivedEvent | undefined }[];
  /** What it answers a signed request with. */
  status: number;
}

/** A webhook receiver that checks signatures with the reference library. */
export async function startReceiver(
  onEvent?: (event: ReceivedEvent) => void,
  port = 0,
): Promise<Receiver> {
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const server = await serveHttp("127.0.0.1", port, async (request, response) => {
    let event: ReceivedEvent | undefined;
    try {
      const headers = request.headers as Record<string, string>;
      event = new Webhook(secret).verify(await text(request), headers) as ReceivedEvent;
    } catch {
      // It stays undefined.
    }
    receiver.requests.push({ id: String(request.headers["webhook-id"]), event });
    response.writeHead(event ? receiver.status : 401).end();
    if (event) onEvent?.(event);
  });
  const receiver: Receiver = { ...server, secret, requests: [], status: 204 };
  return receiver;
}
