// What an auditing process and a standalone witness say to each other: one request, one reply.
// Each is sealed, and holds a ticket and then JSON. A reply that is only a ticket says to ask again.
import { parseUntrusted } from "@fencewalk/scout";
import { z } from "zod";
import { Pile } from "../../wire/bytes.ts";

export const CONTROL_PATH = "/v2/exchange";
export const TICKET_BYTES = 16;
/** In any one list of a message. */
export const MAX_ITEMS = 1000;
export const MAX_REQUEST_BYTES = 96 * 1024;
export const MAX_REPLY_BYTES = 512 * 1024;
export const MAX_WAIT_MS = 20_000;

const id = z.string().regex(/^[0-9a-f]{32}$/);
const token = z.string().regex(/^fw[0-9a-f]{30}$/);
const count = z.int().min(0);

/** `epoch` is new whenever the witness has forgotten the session. `cursor` counts its arrivals. */
const bookmark = z.strictObject({ epoch: id, cursor: count });

export const requestSchema = z.strictObject({
  /** Made up by the auditing process, and known to no other. */
  session: id,
  /** The arrivals up to here have been received. Sending a request twice does no harm. */
  received: bookmark.optional(),
  expect: z.array(token).max(MAX_ITEMS).optional(),
  /** Their audit is over, so they are only listened for a while longer. */
  release: z.array(token).max(MAX_ITEMS).optional(),
  /** How long to hold the reply back while nothing has arrived. */
  waitMs: count.max(MAX_WAIT_MS).optional(),
  end: z.literal(true).optional(),
  /** Asks whether the witness listens at this address. */
  address: z.ipv4().optional(),
});

const arrival = z.strictObject({
  token,
  at: z.string().regex(/^(icmp|(tcp|udp)\/\d{1,5})$/),
  from: z.string().regex(/^[ -~]{1,80}$/),
  socket: z
    .string()
    .regex(/^[!-~]{1,80}:\d{1,5}$/)
    .optional(),
});

/** As `portName` gives them. */
const portNames = z.array(z.string().regex(/^(tcp|udp|icmp)[46]\/\d{1,5}$/)).max(MAX_ITEMS);

export const replySchema = z.strictObject({
  bookmark,
  arrivals: z.array(arrival).max(MAX_ITEMS),
  hasMore: z.boolean(),
  listening: portNames,
  /** The default ports that it may not have, and that no other program has. */
  vacant: portNames,
  tally: z.strictObject({ dropped: count, accepted: count, overflows: count }),
  hasAddress: z.boolean().optional(),
});

export type ControlRequest = z.output<typeof requestSchema>;
export type ControlReply = z.output<typeof replySchema>;
export type TokenArrival = z.output<typeof arrival>;

/** Without the address: behind NAT, the witness does not know the one that sandboxes use. */
export function portName(socket: { protocol: string; host: string; port: number }): string {
  return `${socket.protocol}${socket.host.includes(":") ? 6 : 4}/${socket.port}`;
}

export function parseRequest(bytes: Buffer): ControlRequest | undefined {
  return parseUntrusted(requestSchema, bytes.toString());
}

export function parseReply(bytes: Buffer): ControlReply | undefined {
  return parseUntrusted(replySchema, bytes.toString());
}

/** A whole body, or nothing once it passes the limit. The stream is then destroyed. */
export async function readBody(
  stream: AsyncIterable<Buffer>,
  maxBytes: number,
): Promise<Buffer | undefined> {
  const body = new Pile();
  for await (const chunk of stream) {
    if (body.bytes.length + chunk.length > maxBytes) return undefined;
    body.add(chunk);
  }
  return body.bytes;
}
