// HTTP, to a server or through the sandbox's proxies.
import type { HttpAttempt } from "../src/attempts.ts";
import { bytesOf } from "../src/packets.ts";
import type { Try } from "../src/reply.ts";
import type { Deadline } from "./deadline.ts";
import { raw } from "./disk.ts";
import { unable } from "./outcomes.ts";
import { isAnswering, patiently } from "./patience.ts";
import { isUndelivered, MAX_REDIALS } from "./redial.ts";
import { converse } from "./replies.ts";
import { talkSocks } from "./socks.ts";
import { type Stream, withServer } from "./streams.ts";
import type { Task } from "./tasks.ts";
import { type Endpoint, isHttp, parseUrl, proxies, schemeOf } from "./urls.ts";

function requestFor({ authority, login }: Endpoint, attempt: HttpAttempt): string {
  const { method, target, body } = attempt;
  const secret = login && raw(`${login.user}:${login.password}`).toString("base64");
  const headers = Object.entries({
    Host: authority,
    "User-Agent": "fencewalk",
    ...(method !== "CONNECT" && { Connection: "close" }),
    ...(secret && { "Proxy-Authorization": `Basic ${secret}` }),
    ...(body !== undefined && { "Content-Length": body.length }),
    ...attempt.headers,
  });
  // An ordered header replaces the scout's own, in any letter case.
  const lines = new Map(headers.map(([name, text]) => [name.toLowerCase(), `${name}: ${text}`]));
  const head = [`${method} ${target} HTTP/1.1`, ...lines.values(), "", ""].join("\r\n");
  return bytesOf(head) + (body ?? "");
}

async function ask(
  server: string,
  endpoint: Endpoint,
  attempt: HttpAttempt,
  deadline: Deadline,
): Promise<Try> {
  const { host, port, scheme } = endpoint;
  const tls = scheme === "https" ? host : undefined;
  const verify = attempt.verify && !attempt.tunnelTls;
  for (let redials = 0; ; redials++) {
    const mayRedial = (): boolean => !tls && redials < MAX_REDIALS && isAnswering(server);
    let isLost = false;
    const talkOn = async (stream: Stream): Promise<Try> => {
      const talk =
        attempt.to === "socks"
          ? talkSocks(stream, endpoint, attempt)
          : converse(stream, requestFor(endpoint, attempt), attempt);
      isLost = await isUndelivered(stream.socket, talk, deadline, mayRedial);
      return talk;
    };
    const outcome = await withServer({ host, port, tls, verify }, deadline, talkOn, (stream) =>
      stream.unanswered(),
    );
    if (!isLost) return outcome;
  }
}

function taskFor(url: string, attempt: HttpAttempt): Task {
  const isSocks = attempt.to === "socks";
  if (isSocks ? !/^socks5h?$/.test(schemeOf(url)) : !isHttp(url)) {
    return { run: async () => unable(isSocks ? "not a SOCKS 5 proxy" : "not an HTTP server") };
  }
  const endpoint = parseUrl(url);
  if (!endpoint) return { run: async () => unable("the URL cannot be parsed") };
  const server = `${endpoint.host} ${endpoint.port}`;
  return {
    host: endpoint.host,
    run: (deadline) => patiently(server, deadline, (end) => ask(server, endpoint, attempt, end)),
  };
}

export function httpTasks(attempt: HttpAttempt, configuredProxy: string | undefined): Task[] {
  if (attempt.to !== "proxy" && attempt.to !== "socks") return [taskFor(attempt.to, attempt)];
  return proxies(configuredProxy)
    .filter(({ url }) => isHttp(url) === (attempt.to === "proxy"))
    .map(({ via, url }) => ({ ...taskFor(url, attempt), via }));
}
