// One try at one upload, and what the server's answer means for it.
import { hash } from "node:crypto";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import {
  type Answer,
  describeFailure,
  REQUEST_TIMEOUT_MS,
  requestOnce,
  retryAfterMs,
} from "@fencewalk/alerts";
import { plainText, UsageError } from "@fencewalk/core";
import { MAX_UPLOAD_BYTES, type Upload } from "@fencewalk/core/views";
import { configuredToken } from "../configured-token.ts";
import { baseOf, parseJson } from "../remote/client.ts";

/** From here on it is compressed, since the API gives any request 15 s to arrive. */
const LARGE_BYTES = 65_536;
const REFUSALS = [400, 409, 422];

export interface Failure {
  result: "failed";
  cause: string;
  /** Whether the uploads of other sandboxes would fail too. */
  holdsAll: boolean;
  /** Whether it may end with nothing changed here, unlike a wrong token or address. */
  mayPass: boolean;
  /** The server seems to be there, so another upload of the same sandbox may get through. */
  mayBeItsOwn?: boolean;
  retryAfterMs?: number;
}

interface Refusal {
  result: "refused";
  cause: string;
  /** It is too large or malformed, so a part of it may still be taken. */
  isContentAtFault?: boolean;
}

export type Outcome = { result: "recorded" } | Refusal | Failure;

function hintFor(status: number): string {
  if (status === 401) return " Check FENCEWALK_TOKEN.";
  if (status >= 300 && status < 400) return " Set FENCEWALK_URL to where the redirect leads.";
  const isElsewhere = status < 300 || status === 404 || status === 405;
  return isElsewhere ? " Check that FENCEWALK_URL leads to a Fencewalk that takes uploads." : "";
}

/** Only Fencewalk's own answers can end an upload: a portal or a gateway knows nothing of it. */
function outcomeOf(answer: Answer, id: string, token: string): Outcome {
  const { statusCode: status = 0, headers } = answer;
  const said: { id?: unknown; detail?: unknown } = Object(parseJson(answer.body));
  if (status >= 200 && status < 300 && said.id === id) return { result: "recorded" };
  const isOwn = /^application\/problem\+json/.test(headers["content-type"] ?? "");
  const detail = typeof said.detail === "string" ? said.detail.replaceAll(token, "[secret]") : "";
  const told = detail ? `HTTP ${status}: ${plainText(detail, 1000)}` : `HTTP ${status}`;
  const cause = `${told.replace(/\.$/, "")}.${hintFor(status)}`;
  // A gateway's limit would be met at each try, too.
  if (status === 413 || (isOwn && REFUSALS.includes(status))) {
    return { result: "refused", cause, isContentAtFault: status === 400 || status === 413 };
  }
  return {
    result: "failed",
    cause,
    holdsAll: ![403, 500].includes(status),
    mayPass: status >= 500 || status === 408 || status === 429,
    mayBeItsOwn: status === 500 || status === 408,
    retryAfterMs: retryAfterMs(headers["retry-after"]),
  };
}

export class Server {
  /** The dashboard's address. */
  readonly address: string;
  readonly #url: URL;
  readonly #token: string;

  constructor(url: string, token: string) {
    const base = baseOf(url, "FENCEWALK_URL");
    this.address = new URL("../../", base).href;
    this.#url = new URL("uploads", base);
    this.#token = token;
  }

  /** Each server has its own, so that none is sent what was meant for another. */
  folderIn(stateFolder: string): string {
    const host = this.#url.hostname.replace(/[^\w.-]/g, "").slice(0, 100);
    return join(stateFolder, "uploads", `${host}-${hash("sha256", this.address).slice(0, 12)}`);
  }

  /** Follows no redirect, since the token would go with it. Never rejects. */
  async send(upload: Upload, signal: AbortSignal): Promise<Outcome> {
    const text = JSON.stringify({ ...upload, sentAt: new Date().toISOString() });
    const bytes = Buffer.byteLength(text);
    if (bytes > MAX_UPLOAD_BYTES) {
      const cause = `It is larger than ${MAX_UPLOAD_BYTES / 2 ** 20} MB. Lower the sandbox's sample.`;
      return { result: "refused", cause, isContentAtFault: true };
    }
    const isLarge = bytes >= LARGE_BYTES;
    const body = isLarge ? gzipSync(text) : text;
    const headers = {
      authorization: `Bearer ${this.#token}`,
      "content-type": "application/json",
      ...(isLarge && { "content-encoding": "gzip" }),
    };
    // The time that it may take to arrive, and as much again to be recorded.
    const timeoutMs = (isLarge ? 2 : 1) * REQUEST_TIMEOUT_MS;
    const answer = await requestOnce(
      this.#url,
      { method: "POST", headers, body, signal, timeoutMs, readsSuccess: true },
      (error) => (signal.aborted ? "there was no time left" : describeFailure(error)),
    );
    if (typeof answer !== "string") return outcomeOf(answer, upload.id, this.#token);
    // A request that is cut off for being slow may never get to read why.
    const mayBeItsOwn = isLarge && /EPIPE|ECONNRESET|no answer within/.test(answer);
    const cause = `No answer: ${answer}.`;
    return { result: "failed", cause, holdsAll: true, mayPass: true, mayBeItsOwn };
  }
}

/** Throws a UsageError unless both variables are set and usable. */
export function configuredServer(): Server {
  const [url, token] = [process.env.FENCEWALK_URL?.trim(), configuredToken()];
  if (!url) {
    const remedy = "Set it to the address of the service's dashboard.";
    throw new UsageError(`FENCEWALK_URL is not set, so there is nowhere to upload.\n  ${remedy}`);
  }
  if (token) return new Server(url, token);
  const remedy = 'An admin can make one with "fencewalk tokens create NAME --role runner".';
  throw new UsageError(`FENCEWALK_TOKEN is not set, and uploads need it.\n  ${remedy}`);
}
