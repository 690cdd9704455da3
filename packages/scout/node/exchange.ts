// Dials, and then sends and expects. Only a status, and which texts it saw, leave the scout.
import type { ScoutOrders } from "../src/orders.ts";
import { bytesOf } from "../src/packets.ts";
import type { Try } from "../src/reply.ts";
import type { Exchange, SendAndExpect } from "../src/wire.ts";
import { isUndelivered, lastAnswers, patientDeadline } from "./busy.ts";
import { now } from "./deadline.ts";
import { raw } from "./disk.ts";
import { addressesOf } from "./names.ts";
import { Ended, fromError, unable } from "./outcomes.ts";
import type { Endpoint } from "./servers.ts";
import { type Stream, withStream } from "./streams.ts";

const MAX_REPLY_BYTES = 32768;
const MAX_REDIALS = 8;

/** It ends the try if nothing comes, or if the answer does not start as `shape` says. */
async function askFor(
  stream: Stream,
  bytes: string,
  shape: RegExp,
  isWhole = (answer: string): boolean => answer.length >= 2,
): Promise<{ answer: string; code: string }> {
  const answer = await stream.ask(bytes, isWhole);
  const code = shape.exec(answer)?.[1];
  if (code === undefined) throw new Ended(answer ? { state: "replied" } : stream.unanswered());
  return { answer, code };
}

function isComplete(reply: string, wantsBody: boolean): boolean {
  const headEnd = reply.indexOf("\r\n\r\n");
  if (headEnd < 0 || !wantsBody) return headEnd >= 0;
  const body = reply.slice(headEnd + 4);
  const length = /\ncontent-length:[ \t]*(\d+)/i.exec(reply.slice(0, headEnd))?.[1];
  return length ? body.length >= Number(length) : body.endsWith("0\r\n\r\n");
}

async function askHttp(
  stream: Stream,
  { send = "", expect }: SendAndExpect,
  look: string[],
  limit = MAX_REPLY_BYTES,
): Promise<Try> {
  const isWhole = (part: string): boolean =>
    part.length >= limit || isComplete(part, expect === "http-body");
  const { answer, code } = await askFor(stream, send, /^HTTP\/[^ ]* (\d{3})/, isWhole);
  const lower = answer.toLowerCase();
  const saw = look.flatMap((text, at) => (lower.includes(bytesOf(text).toLowerCase()) ? [at] : []));
  return { state: "replied", status: Number(code), saw };
}

function counted(bytes: string): string {
  if (bytes.length > 255) throw new Ended(unable("too long for SOCKS"));
  return String.fromCharCode(bytes.length) + bytes;
}

/** A grant ends with the proxy's own address, which must not pass for the tunnel's reply. */
function isWholeGrant(answer: string): boolean {
  if (answer[1] !== "\0") return answer.length >= 2;
  const addressBytes = { 1: 4, 4: 16 }[answer.charCodeAt(3)] ?? 1 + answer.charCodeAt(4);
  return answer.length >= 6 + addressBytes;
}

/** Gives the reply's code, or "login" if the proxy lets nobody in. */
async function socksCode(stream: Stream, request: string, login?: string[]): Promise<string> {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: it is the protocol's version
  const socks5 = /^\x05(.)/s;
  let { code } = await askFor(stream, `\x05${counted(login ? "\0\x02" : "\0")}`, socks5);
  if (code === "\x02" && login) {
    ({ code } = await askFor(stream, `\x01${login.map(counted).join("")}`, /^.(.)/s));
  }
  if (code !== "\0") return "login";
  return String((await askFor(stream, request, socks5, isWholeGrant)).code.charCodeAt(0));
}

/** Adds what depends on the proxy. */
function filledIn(step: SendAndExpect, { host, authority, login, isTls }: Endpoint): SendAndExpect {
  if (!step.adds) return step;
  let lines = step.adds.includes("host") ? `Host: ${authority}\r\n` : "";
  if (login && step.adds.includes("login")) {
    lines += `Proxy-Authorization: Basic ${raw(login.join(":")).toString("base64")}\r\n`;
  }
  return { ...step, send: step.send?.replace("\n", `\n${lines}`), tls: isTls ? host : undefined };
}

async function takeSteps(
  stream: Stream,
  server: Endpoint,
  { steps, look = -1, lookBytes }: Exchange,
  { looks, trust, socksStatuses }: ScoutOrders,
): Promise<Try> {
  let outcome: Try = { state: "connected" };
  for (const step of steps.map((each) => filledIn(each, server))) {
    const { tls, verify, send, expect } = step;
    if (tls !== undefined && !(await stream.startTls(tls, verify ? trust : undefined))) {
      return steps[0].expect === "anything" ? outcome : stream.unanswered();
    }
    if (send === undefined) break;
    if (expect === "socks") {
      const status = socksStatuses[await socksCode(stream, send, server.login)];
      outcome = { state: "replied", status: status ?? socksStatuses.other, saw: [] };
    } else if (expect !== "anything") {
      outcome = await askHttp(stream, step, looks[look] ?? [], lookBytes);
    } else if (await stream.ask(send)) {
      outcome.state = "replied";
    }
    if (Math.floor((outcome.status ?? 0) / 100) !== 2) break;
  }
  return outcome;
}

/** Only a request, which expects a status, is given more time or is sent again. */
export async function tryExchange(
  server: Endpoint,
  order: Exchange,
  orders: ScoutOrders,
): Promise<Try> {
  const [{ host, port }, [first]] = [server, order.steps];
  const [key, isRequest] = [`${host} ${port}`, first.expect !== "anything"];
  const deadline = isRequest ? patientDeadline(key, orders.timeoutMs) : now() + orders.timeoutMs;
  const ends = (await addressesOf(host, deadline)).map((address) => ({ host: address, port }));
  const isPlain = !server.isTls && first.tls === undefined;
  for (let redials = 0; ; redials++) {
    let isLost = false;
    const outcome = await withStream(ends, deadline, async (stream) => {
      const talk = takeSteps(stream, server, order, orders).catch(fromError);
      if (isRequest && isPlain && redials < MAX_REDIALS) {
        isLost = await isUndelivered(stream.socket, talk, deadline, () => lastAnswers.has(key));
      }
      return talk;
    });
    if (outcome.status !== undefined) lastAnswers.set(key, now());
    if (!isLost) return outcome;
  }
}
