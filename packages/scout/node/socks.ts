// SOCKS 5, with its answers put as HTTP statuses.
import type { HttpAttempt } from "../src/attempts.ts";
import { MAX_SOCKS_FIELD_BYTES, SOCKS_ADDRESS, socksConnect, withLength } from "../src/packets.ts";
import type { Try } from "../src/reply.ts";
import { Ended, unable } from "./outcomes.ts";
import { afterStatus } from "./replies.ts";
import type { Stream } from "./streams.ts";
import type { Endpoint } from "./urls.ts";

const [NO_LOGIN, PASSWORD] = ["\0", "\x02"];
const STATUSES: Record<string, number> = { "\0": 200, "\x02": 403 };

function field(bytes: string): string {
  if (bytes.length > MAX_SOCKS_FIELD_BYTES) throw new Ended(unable("too long for SOCKS"));
  return withLength(bytes);
}

/** A grant ends with the proxy's own address, which must not be taken for the tunnel's reply. */
function answerLength(answer: string): number {
  if (answer[1] !== "\0") return 2;
  if (answer[3] === SOCKS_ADDRESS.name) return 7 + (answer.charCodeAt(4) || 0);
  return answer[3] === SOCKS_ADDRESS.ipv6 ? 22 : 10;
}

async function ask(stream: Stream, bytes: string, length = (_: string) => 2): Promise<string> {
  let more = await stream.exchange(bytes);
  let answer = more;
  while (more && answer.length < length(answer)) {
    more = await stream.receive();
    answer += more;
  }
  if (answer.length < 2) throw new Ended(answer ? { state: "replied" } : stream.unanswered());
  return answer;
}

async function negotiate(stream: Stream, { login }: Endpoint, target: string): Promise<number> {
  const request = socksConnect(target);
  if (!request) throw new Ended(unable("not a target that SOCKS takes"));
  const offer = withLength(login ? NO_LOGIN + PASSWORD : NO_LOGIN);
  const [version, method] = await ask(stream, `\x05${offer}`);
  if (version !== "\x05") throw new Ended({ state: "replied" });
  if (method === PASSWORD && login) {
    const [, refusal] = await ask(stream, `\x01${field(login.user)}${field(login.password)}`);
    if (refusal !== "\0") return 407;
  } else if (method !== NO_LOGIN) return 407;
  const [, code = ""] = await ask(stream, request, answerLength);
  return STATUSES[code] ?? 502;
}

export async function talkSocks(
  stream: Stream,
  proxy: Endpoint,
  attempt: HttpAttempt,
): Promise<Try> {
  return afterStatus(stream, await negotiate(stream, proxy, attempt.target), "", attempt);
}
