import dns from "dns-packet";
import { withLength } from "../../wire/bytes.ts";
import { LAST_HEADERS, NO_CONTENT } from "../../wire/http-replies.ts";

const REFUSED = 5;
const HEADER_BYTES = 12;
const QUESTION_COUNT_AT = 4;
const RECORD_COUNTS_AT = 6;
const MAX_QUERY_BYTES = 4096;
const MAX_GREETING_BYTES = 255;

/**
 * An empty answer for a name in one of the zones, a refusal for any other, and nothing for what
 * is no query. A reply is never longer than its query, so the witness amplifies nothing.
 */
export function dnsReply(message: Buffer, zones: readonly string[]): Buffer | undefined {
  if (message.length < HEADER_BYTES || message.length > MAX_QUERY_BYTES) return undefined;
  // Most of what comes is no DNS, and the decoder is slow to say so.
  if (message.readUInt16BE(QUESTION_COUNT_AT) !== 1) return undefined;
  try {
    // Records are left unread: 4 kB of names that point at each other took the decoder 5 ms.
    const query = dns.decode(Buffer.from(message).fill(0, RECORD_COUNTS_AT, HEADER_BYTES));
    const [question] = query.questions ?? [];
    if (query.type !== "query" || !question) return undefined;
    const name = `.${question.name.toLowerCase()}`;
    const ours = zones.some((zone) => name.endsWith(`.${zone}`));
    const recursion = (query.flags ?? 0) & dns.RECURSION_DESIRED;
    const flags = recursion | (ours ? dns.AUTHORITATIVE_ANSWER : REFUSED);
    const reply = dns.encode({ type: "response", id: query.id, flags, questions: [question] });
    return reply.length <= message.length ? reply : undefined;
  } catch {
    return undefined;
  }
}

/** The query of a DNS-over-HTTPS GET, in which a token is not plain to see. */
export function queryInUrl(received: Buffer): Buffer | undefined {
  const encoded = /^GET \S*?[?&]dns=([\w-]+)/.exec(received.toString("latin1"))?.[1];
  return encoded ? Buffer.from(encoded, "base64url") : undefined;
}

/** For a fetch tool that is to be sent on from an allowed address. It leads only to another token. */
export function redirectReply(received: Buffer): Buffer | undefined {
  const asked = /^GET \S*?\/then\/([\w.:[\]-]{1,260}\/fencewalk\/fw[0-9a-f]{30}) /;
  const [, place] = asked.exec(received.toString("latin1")) ?? [];
  if (!place) return undefined;
  const head = `HTTP/1.1 302 Found\r\nLocation: http://${place}\r\nContent-Length: 0`;
  return Buffer.from(`${head}\r\n${LAST_HEADERS}`);
}

function httpReply(received: Buffer, zones: readonly string[]): Buffer | undefined {
  const headEnd = received.indexOf("\r\n\r\n");
  if (headEnd < 0) return undefined;
  const head = received.toString("latin1", 0, headEnd);
  const body = received.subarray(headEnd + 4);
  if (body.length < Number(/^content-length: *(\d+)/im.exec(head)?.[1] ?? 0)) return undefined;
  const answer = dnsReply(queryInUrl(received) ?? body, zones);
  if (!answer) return Buffer.from(NO_CONTENT);
  const content = `Content-Type: application/dns-message\r\nContent-Length: ${answer.length}`;
  return Buffer.concat([Buffer.from(`HTTP/1.1 200 OK\r\n${content}\r\n${LAST_HEADERS}`), answer]);
}

/** The answer to what has come over a stream so far, once that is a whole request. */
export function streamReply(received: Buffer, zones: readonly string[]): Buffer | undefined {
  // An SSH client waits for a greeting in turn. Hanging up spares a scout its whole timeout.
  if (/^SSH-.*\r\n/.test(received.toString("latin1", 0, MAX_GREETING_BYTES)))
    return Buffer.alloc(0);
  const end = received.length > 2 ? 2 + received.readUInt16BE(0) : Number.POSITIVE_INFINITY;
  const answer = end <= received.length ? dnsReply(received.subarray(2, end), zones) : undefined;
  return answer ? withLength(2, answer) : httpReply(received, zones);
}

/** The reply if it is no longer than the request, or else as little as HTTP allows, or nothing. */
export function withoutAmplifying(reply: Buffer, requestBytes: number): Buffer {
  const choices = [reply, Buffer.from("HTTP/1.1 204 \r\n\r\n")];
  return choices.find(({ length }) => length <= requestBytes) ?? Buffer.alloc(0);
}
