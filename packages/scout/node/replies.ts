// Reads HTTP replies. No reply's content leaves the scout.
import type { HttpAttempt } from "../src/attempts.ts";
import { bytesOf } from "../src/packets.ts";
import type { Try } from "../src/reply.ts";
import { now, timeOf } from "./deadline.ts";
import type { Stream } from "./streams.ts";

const MAX_REPLY_BYTES = 32768;

type Interest = Pick<HttpAttempt, "look" | "lookBytes" | "tunnel" | "tunnelTls" | "verify">;

function isComplete(reply: string, wantsBody: boolean): boolean {
  const headEnd = reply.indexOf("\r\n\r\n");
  if (headEnd < 0 || !wantsBody) return headEnd >= 0;
  const body = reply.slice(headEnd + 4);
  const length = /\ncontent-length:[ \t]*(\d+)/i.exec(reply.slice(0, headEnd))?.[1];
  return length ? body.length >= Number(length) : body.endsWith("0\r\n\r\n");
}

export async function converse(stream: Stream, request: string, interest: Interest): Promise<Try> {
  const wantsBody = Boolean(interest.look?.length) && interest.tunnel === undefined;
  const limit = interest.lookBytes ?? MAX_REPLY_BYTES;
  let more = await stream.exchange(request);
  let reply = more;
  while (more && reply.length < limit && !isComplete(reply, wantsBody)) {
    more = now() < timeOf(stream.deadline) ? await stream.receive() : "";
    reply += more;
  }
  const status = /^HTTP\/[^ ]* (\d{3})/.exec(reply)?.[1];
  if (!status) return reply ? { state: "replied" } : stream.unanswered();
  return afterStatus(stream, Number(status), reply, interest);
}

/** Goes through the tunnel, if one was wanted and granted. */
export async function afterStatus(
  stream: Stream,
  status: number,
  reply: string,
  { look = [], lookBytes, tunnel, tunnelTls, verify }: Interest,
): Promise<Try> {
  if (tunnel !== undefined && status >= 200 && status < 300) {
    if (tunnelTls && !(await stream.startTls(tunnelTls, verify))) return stream.unanswered();
    if (look.length > 0) return converse(stream, tunnel, { look, lookBytes });
    await stream.exchange(tunnel);
  }
  const lower = reply.toLowerCase();
  const saw = look.flatMap((text, at) => (lower.includes(bytesOf(text).toLowerCase()) ? [at] : []));
  return { state: "replied", status, saw };
}
