import { ROOT } from "./root.ts";
import { sessionKey } from "./session-key.ts";

const TIMEOUT_MS = 10_000;

export type Query = Record<string, string | number | undefined>;

class ApiError extends Error {
  /** Null unless Fencewalk itself answered. */
  readonly status: number | null;

  constructor(status: number | null, message: string) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status ?? 0);
}

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${search}` : path;
}

function apiAddress(path: string, query?: Query): string {
  return `${ROOT}api/v1/${withQuery(path, query)}`;
}

interface Options {
  method?: "GET" | "POST" | "DELETE";
  query?: Query;
  body?: object;
  /** Only for logging in. After that, the session speaks for it. */
  token?: string;
}

function send(path: string, options: Options, signal?: AbortSignal): Promise<Response> {
  const { method = "GET", query, body, token } = options;
  const key = sessionKey();
  return fetch(apiAddress(path, query), {
    method,
    headers: {
      ...(method !== "GET" && { "x-fencewalk-csrf": "1" }),
      ...(key && { "x-fencewalk-session": key }),
      ...(body && { "content-type": "application/json" }),
      ...(token && { authorization: `Bearer ${token}` }),
    },
    body: body ? JSON.stringify(body) : null,
    signal,
  });
}

function noAnswer(): never {
  throw new ApiError(null, "Fencewalk does not answer.");
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function refusal(status: number, text: string): ApiError {
  const { detail } = Object(parseJson(text)) as { detail?: unknown };
  if (typeof detail === "string") return new ApiError(status, detail);
  // A proxy may answer 404 while the service restarts, which must not end the polling.
  return new ApiError(null, `Something other than Fencewalk answered, with HTTP ${status}.`);
}

export async function request<Answer>(path: string, options: Options = {}): Promise<Answer> {
  const response = await send(path, options, AbortSignal.timeout(TIMEOUT_MS)).catch(noAnswer);
  const text = await response.text().catch(noAnswer);
  const answer = parseJson(text);
  if (response.ok && answer !== undefined) return answer as Answer;
  throw refusal(response.status, text);
}

/** It has no time limit, since an export may be long. One that breaks off gives no file. */
export async function requestFile(path: string, query: Query): Promise<File> {
  const response = await send(path, { query }).catch(noAnswer);
  const name = /filename="(.+)"/.exec(response.headers.get("content-disposition") ?? "")?.[1];
  if (response.ok && name) return new File([await response.blob().catch(noAnswer)], name);
  throw refusal(response.status, await response.text().catch(noAnswer));
}
