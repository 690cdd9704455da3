import { unescape as decodeLeniently } from "node:querystring";
import { errorCode } from "@fencewalk/core";
import { receiverText } from "./receiver-text.ts";
import { type Answer, requestOnce } from "./request-once.ts";

const MAX_RETRY_AFTER_MS = 3_600_000;
const UNKNOWN_CA = /^UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)\w+$|^\w*SELF_SIGNED_CERT\w*$/;

export interface Outcome {
  /** `refused`: another try would fail too. `gone`: the receiver wants no more of any. */
  result: "delivered" | "failed" | "refused" | "gone";
  status?: number;
  /** Safe to store and show: it never holds the URL or a secret. */
  summary: string;
  retryAfterMs?: number;
}

export function retryAfterMs(header: string | undefined): number | undefined {
  if (!header) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : undefined;
}

function outcomeOf({ statusCode: status = 0, headers }: Answer, said: string): Outcome {
  const answer = { status, summary: said ? `HTTP ${status}: ${said}` : `HTTP ${status}` };
  if (status >= 200 && status < 300) return { result: "delivered", ...answer };
  if (status === 410) return { result: "gone", ...answer };
  return { result: "failed", ...answer, retryAfterMs: retryAfterMs(headers["retry-after"]) };
}

export function describeFailure(error: unknown): string {
  const code = errorCode(error);
  if (UNKNOWN_CA.test(code)) return `${code} (name a private CA in NODE_EXTRA_CA_CERTS)`;
  return /^[\w ]{1,60}$/.test(code) ? code : "the request failed";
}

/** One try. Should the receiver repeat one of the `secrets`, it is left out of the summary. */
export async function postJson(
  address: string,
  body: string,
  stop: AbortSignal,
  moreHeaders: Record<string, string> = {},
  secrets: readonly string[] = [],
): Promise<Outcome> {
  const headers = { "content-type": "application/json", ...moreHeaders };
  const url = new URL(address);
  const hasLogin = url.username !== "" || url.password !== "";
  const auth = hasLogin ? decodeLeniently(`${url.username}:${url.password}`) : undefined;
  url.username = "";
  url.password = "";
  const answer = await requestOnce(
    url,
    { method: "POST", headers, auth, body, signal: stop },
    (error) => (stop.aborted ? "Fencewalk was stopped" : describeFailure(error)),
  );
  if (typeof answer === "string") return { result: "failed", summary: answer };
  return outcomeOf(answer, receiverText(answer.body, new URL(address), secrets));
}
