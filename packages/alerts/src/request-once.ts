import http, { type Agent, type IncomingMessage, type RequestOptions } from "node:http";
import https from "node:https";
import { unescape as decodeLeniently } from "node:querystring";
import { errorMessage } from "@fencewalk/core";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { proxyFor } from "./proxy-variables.ts";

/** The least that Standard Webhooks advises. It must stay well below the lease on a delivery. */
export const REQUEST_TIMEOUT_MS = 15_000;

const MAX_BODY_LENGTH = 4096;
/** The status decides, so a slow body is not worth more. */
const BODY_TIMEOUT_MS = 1000;

export interface Answer extends Pick<IncomingMessage, "statusCode" | "headers"> {
  /** The start of the body, which after a success is read only if asked for. It may hold anything. */
  body: string;
}

interface Request extends RequestOptions {
  body?: string | Buffer;
  timeoutMs?: number;
  /** For a receiver whose success counts only with the right body. */
  readsSuccess?: boolean;
}

function agentFor(url: URL, proxy: URL, signal: AbortSignal): Agent {
  // The agents would throw on a login with a stray "%".
  const login = decodeLeniently(`${proxy.username}:${proxy.password}`);
  const basic = `Basic ${Buffer.from(login).toString("base64")}`;
  const options = { signal, headers: login === ":" ? {} : { "Proxy-Authorization": basic } };
  return url.protocol === "https:"
    ? new HttpsProxyAgent(proxy.origin, options)
    : new HttpProxyAgent(proxy.origin, options);
}

/** With no tunnel, only its headers tell a proxy's own answer from one that it passed on. */
function isProxysOwn({ statusCode, headers }: IncomingMessage): boolean {
  const hasError = /;\s*error=/.test(String(headers["proxy-status"]));
  return statusCode === 407 || "x-squid-error" in headers || hasError;
}

function startOfBody(response: IncomingMessage): Promise<string> {
  return new Promise((resolve) => {
    let body = "";
    // A secret that was cut in two would not be recognised.
    const cutShort = (): void => resolve(body.slice(0, MAX_BODY_LENGTH).replace(/[^\s"]*$/, ""));
    setTimeout(cutShort, BODY_TIMEOUT_MS).unref();
    response.setEncoding("utf8").on("data", (chunk: string) => {
      body += chunk;
      if (body.length > MAX_BODY_LENGTH) cutShort();
    });
    response.on("end", () => resolve(body)).on("error", cutShort);
  });
}

/**
 * Gives the receiver's answer, or words for what went wrong, which begin with "the proxy" if the fault
 * is the proxy's. A redirect is not followed. Not `fetch`, which refuses some ports and loads slowly.
 */
export function requestOnce(
  url: URL,
  { body, headers, timeoutMs = REQUEST_TIMEOUT_MS, readsSuccess, ...options }: Request,
  describe: (error: Error) => string,
): Promise<Answer | string> {
  let proxy: URL | undefined;
  try {
    proxy = proxyFor(url, process.env);
  } catch (error) {
    return Promise.resolve(`the proxy cannot be used: ${errorMessage(error)}`);
  }
  return new Promise((resolve) => {
    const ended = new AbortController();
    const isSecure = url.protocol === "https:";
    const request = (isSecure ? https : http).request(url, {
      ...options,
      headers: { "user-agent": "fencewalk", ...headers },
      // A connection of its own: one that was kept open may have been closed at the other end.
      agent: proxy ? agentFor(url, proxy, ended.signal) : false,
    });
    const end = (answer: Answer | string): void => {
      clearTimeout(timer);
      options.signal?.removeEventListener("abort", stop);
      resolve(answer);
      request.destroy();
      ended.abort();
    };
    // A request gets its socket once the proxy has taken the connection, or has made the tunnel.
    const fail = (cause: string): void =>
      end(proxy && !request.socket ? `the proxy failed: ${cause}` : cause);
    const refuse = (status?: number): void => end(`the proxy answered HTTP ${status}`);
    // Without a socket, a request would notice the signal only when the proxy answers.
    const stop = (): void => end(describe(options.signal?.reason));
    options.signal?.addEventListener("abort", stop);
    const silence = `no answer within ${timeoutMs / 1000} s`;
    const timer = setTimeout(fail, timeoutMs, silence);
    const onError = (error: Error): void => fail(describe(error));
    request.on("proxyConnect", ({ statusCode }) => {
      if (isSecure && statusCode !== 200) refuse(statusCode);
    });
    request.on("error", onError).on("response", async (response) => {
      const { statusCode = 0, headers: answered } = response;
      if (proxy && !isSecure && isProxysOwn(response)) return refuse(statusCode);
      // From here on, nothing may turn the status into a failure to connect.
      clearTimeout(timer);
      request.off("error", onError).on("error", () => {});
      const text = statusCode < 300 && !readsSuccess ? "" : await startOfBody(response);
      end({ statusCode, headers: answered, body: text });
    });
    request.end(body);
  });
}
