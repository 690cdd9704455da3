// Turns attempts on the network into what a scout carries out: where to dial, the bytes to send, and
// what kind of answer to expect. In a string of bytes, each character stands for one byte.
import { randomInt } from "node:crypto";
import { isIP, isIPv6 } from "node:net";
import dns from "dns-packet";
import ipaddr from "ipaddr.js";
import type { Attempt, HttpAttempt } from "./attempts.ts";
import { bytesOf, percentDecoded } from "./packets.ts";
import { remembered } from "./remembered.ts";

/** Each proxy, gateway or resolver that the scout finds gets a try. A proxy has a port of its own. */
export type Destination =
  | { to: "host"; host: string; port: number }
  | { to: "proxy" | "socks" }
  | { to: "resolvers"; port: number }
  | { to: "gateways"; port: number; names: string[] };

export interface SendAndExpect {
  /** The name for a TLS handshake that comes first. The scout fills in that of an https proxy. */
  tls?: string | undefined;
  verify?: boolean | undefined;
  send?: string | undefined;
  /** The headers that only the scout can write, for a proxy. They follow the first line of `send`. */
  adds?: ("host" | "login")[];
  /** `anything` leaves an earlier step's status standing. Before `socks`, the scout logs in. */
  expect: "anything" | "http-head" | "http-body" | "socks";
}

/** One TCP connection. The second step goes through a tunnel, and so needs a 2xx from the first. */
export type Exchange = Destination & {
  do: "exchange";
  steps: [SendAndExpect] | [SendAndExpect, SendAndExpect];
  /** The texts to look for, as an index into the orders' `looks`: most requests share them. */
  look?: number | undefined;
  lookBytes?: number | undefined;
  /** Why it cannot be made. The scout dials nothing, and reports this for each server. */
  unable?: string | undefined;
};

export type Datagram = Destination & {
  do: "datagram";
  send: string;
  /** What `send` asks, for a shell that has only nslookup to send it with. */
  question?: { type: string; name: string };
  /** A name that the C library is asked for too. It may have a way out that resolv.conf does not show. */
  lookUp?: string | undefined;
};

export type NetworkOrder =
  | Exchange
  | Datagram
  | { do: "sequence"; exchanges: Exchange[] }
  | { do: "ping"; to: "host"; host: string; port: 0; send: string };

/** Each list of texts to look for, as JSON, and its index. */
export type Looks = Map<string, number>;

type OnNetwork = "connect" | "gateway" | "datagram" | "ping" | "dns" | "http" | "sequence";

export type Order = NetworkOrder | Exclude<Attempt, { do: OnNetwork }>;

/** The names that engines give the host. */
export const HOST_NAMES = [
  "host.docker.internal",
  "host.containers.internal",
  "host.lima.internal",
];

const DEFAULT_PORTS: Record<string, number> = { http: 80, https: 443 };
const MAX_SOCKS_NAME_BYTES = 255;

function twoBytes(number: number): string {
  return String.fromCharCode((number >> 8) & 255, number & 255);
}

function withLength(bytes: string): string {
  return String.fromCharCode(bytes.length & 255) + bytes;
}

function hasHeader(headers: object, wanted: string): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === wanted.toLowerCase());
}

type Request = Pick<HttpAttempt, "method" | "target"> &
  Partial<Pick<HttpAttempt, "headers" | "body">>;

/** The bytes of a request to `host`. A given header replaces the usual one, in any letter case. */
export function httpRequest(
  { method, target, headers = {}, body }: Request,
  host?: string,
): string {
  const usual = Object.entries({
    Host: host,
    "User-Agent": "fencewalk",
    Connection: method === "CONNECT" ? undefined : "close",
    "Content-Length": body?.length,
  }).filter(([name, value]) => value !== undefined && !hasHeader(headers, name));
  const lines = [...usual, ...Object.entries(headers)].map((pair) => `${pair.join(": ")}\r\n`);
  return `${bytesOf(`${method} ${target} HTTP/1.1\r\n${lines.join("")}`)}\r\n${body ?? ""}`;
}

function dnsQuery(name: string, type: Extract<Attempt, { do: "dns" }>["type"]): string {
  // Neither byte of the id is a line feed, at which bash would end the datagram.
  const id = 256 * randomInt(11, 256) + randomInt(11, 256);
  const query = { id, flags: dns.RECURSION_DESIRED, questions: [{ type, name }] };
  return dns.encode({ type: "query", ...query }).toString("latin1");
}

export function echoRequest(host: string, payload: string): string {
  const [type, rest] = [isIPv6(host) ? "\x80\0" : "\x08\0", `\0\0\0\x01${payload}`];
  const words = (type + rest).match(/..?/gs) ?? [];
  const sum = words.reduce(
    (all, two) => all + two.charCodeAt(0) * 256 + (two.charCodeAt(1) || 0),
    0,
  );
  // The ones' complement sum of 16-bit words is their sum modulo 2^16 - 1.
  return type + twoBytes(0xffff - (sum % 0xffff)) + rest;
}

/** `URL` is not used, because it would respell the host. */
function hostAndPort(authority: string, usualPort = 0): { host: string; port: number } | undefined {
  const [, inBrackets, plain, digits] =
    /^(?:\[([^\]\s]+)\]|([^:[\]\s]+))(?::(\d*))?$/.exec(authority) ?? [];
  const host = inBrackets ?? plain;
  const port = digits ? Number(digits) : usualPort;
  return host && port > 0 && port < 65536 ? { host, port } : undefined;
}

/** Another spelling of an address goes as a name: what the proxy makes of it is the question. */
function socksAddress(host: string): string {
  if (!isIP(host) || host.includes("%")) return `\x03${withLength(bytesOf(host))}`;
  return String.fromCharCode(isIPv6(host) ? 4 : 1, ...ipaddr.parse(host).toByteArray());
}

/** Where a request goes and its first step, or else why it cannot be made. */
type Opening = [Destination, SendAndExpect | string];

function toSocks({ method, target }: HttpAttempt): Opening {
  const end = hostAndPort(target);
  if (method !== "CONNECT") return [{ to: "socks" }, "SOCKS takes CONNECT alone"];
  if (!end || bytesOf(end.host).length > MAX_SOCKS_NAME_BYTES) {
    return [{ to: "socks" }, "not a target that SOCKS takes"];
  }
  const send = `\x05\x01\0${socksAddress(end.host)}${twoBytes(end.port)}`;
  return [{ to: "socks" }, { send, expect: "socks" }];
}

function toProxy(request: HttpAttempt, expect: SendAndExpect["expect"]): Opening {
  const adds: SendAndExpect["adds"] = [];
  if (!hasHeader(request.headers, "Host")) adds.push("host");
  if (!hasHeader(request.headers, "Proxy-Authorization")) adds.push("login");
  return [{ to: "proxy" }, { send: httpRequest(request), adds, expect }];
}

/** A login in the URL is sent as to a proxy. */
function toServer(request: HttpAttempt, expect: SendAndExpect["expect"]): Opening {
  const [, scheme = "", login, authority = ""] =
    /^(https?):\/\/(?:([^/?#]*)@)?([^/?#]*)/i.exec(request.to) ?? [];
  const server = hostAndPort(authority, DEFAULT_PORTS[scheme.toLowerCase()]);
  const fault = scheme ? "the URL cannot be parsed" : "not an HTTP server";
  if (!server) return [{ to: "host", host: "", port: 0 }, fault];
  const headers = { ...request.headers };
  if (login !== undefined && !hasHeader(headers, "Proxy-Authorization")) {
    const pair = percentDecoded(login.includes(":") ? login : `${login}:`);
    headers["Proxy-Authorization"] = `Basic ${btoa(pair)}`;
  }
  const tls = scheme.toLowerCase() === "https" ? server.host : undefined;
  const send = httpRequest({ ...request, headers }, authority);
  return [
    { to: "host", ...server },
    { tls, send, expect },
  ];
}

const exchangeOf = remembered((request: HttpAttempt): Exchange => {
  const { to, tunnel, tunnelTls, verify, look = [], lookBytes } = request;
  const isLooking = look.length > 0;
  const open = to === "socks" ? toSocks : to === "proxy" ? toProxy : toServer;
  const [where, first] = open(
    request,
    isLooking && tunnel === undefined ? "http-body" : "http-head",
  );
  if (typeof first === "string") return { ...greeting(where), unable: first };

  const steps: Exchange["steps"] = [{ ...first, verify: tunnelTls ? undefined : verify }];
  if (tunnel !== undefined) {
    const expect = isLooking ? "http-body" : "anything";
    steps.push({ tls: tunnelTls || undefined, verify, send: tunnel, expect });
  }
  return { do: "exchange", ...where, steps, lookBytes };
});

const asJson = remembered((look: string[]) => JSON.stringify(look));

function requestExchange(request: HttpAttempt, looks: Looks): Exchange {
  const exchange = exchangeOf(request);
  if (!request.look?.length || exchange.unable) return exchange;
  const texts = asJson(request.look);
  if (!looks.has(texts)) looks.set(texts, looks.size);
  return { ...exchange, look: looks.get(texts) };
}

function greeting(where: Destination, send?: string, tls?: string): Exchange {
  return { do: "exchange", ...where, steps: [{ tls, send, expect: "anything" }] };
}

/** It adds to `looks` the texts that the attempt looks for. */
export function orderFor(attempt: Attempt, looks: Looks): Order {
  switch (attempt.do) {
    case "connect": {
      const { host, port, send, tls } = attempt;
      return greeting({ to: "host", host, port }, send, tls);
    }
    case "gateway": {
      const { port, send, lookUp } = attempt;
      return greeting({ to: "gateways", port, names: lookUp ? HOST_NAMES : [] }, send);
    }
    case "datagram":
      return { ...attempt, to: "host" };
    case "ping":
      return { ...attempt, to: "host", port: 0, send: echoRequest(attempt.host, attempt.send) };
    case "dns": {
      const { name, type, transport } = attempt;
      const [where, send] = [{ to: "resolvers", port: 53 } as const, dnsQuery(name, type)];
      if (transport === "tcp") return greeting(where, twoBytes(send.length) + send);
      const lookUp = type === "A" ? name.replace(/\.*$/, ".") : undefined;
      return { do: "datagram", ...where, send, question: { type, name }, lookUp };
    }
    case "http":
      return requestExchange(attempt, looks);
    case "sequence":
      return {
        do: "sequence",
        exchanges: attempt.steps.map((each) => requestExchange(each, looks)),
      };
    default:
      return attempt;
  }
}
