import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { errorCode, type Page, plainText, UsageError } from "@fencewalk/core";
import { pageSchema } from "@fencewalk/core/views";
import type { z } from "zod";
import { configuredToken } from "../configured-token.ts";
import { Unanswered } from "../exit-codes.ts";

const SILENCE_MS = 30_000;
export const MAX_PAGE = 500;

export type Query = Record<string, string | number | boolean | undefined>;

interface Request {
  method?: "GET" | "POST" | "DELETE";
  query?: Query;
  body?: object;
}

/** The service has nothing at that path. */
export class NotFound extends UsageError {}

/** The API's address. `source` is where the text came from. */
export function baseOf(given: string, source = "--url or FENCEWALK_URL"): URL {
  const text = given.trim();
  const written = /^\w+:\/\//.test(text) ? text : `http://${text}`;
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    const remedy = `Give ${source} as in http://127.0.0.1:4600, with no login in it.`;
    throw new UsageError(`The service's address is not usable.\n  ${remedy}`);
  }
  return new URL(url.pathname.replace(/(\/api\/v1)?\/*$/, "/api/v1/"), url.origin);
}

export function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** Talks to a running service. A redirect is not followed, since the token would go with it. */
export class Client {
  private readonly base: URL;
  private readonly token: string;

  constructor(url: string) {
    this.base = baseOf(url);
    const token = configuredToken();
    if (!token) {
      const remedy =
        'Set it to the token that "fencewalk serve" showed, after #token= in its link, or one from an admin.';
      throw new UsageError(`FENCEWALK_TOKEN is not set.\n  ${remedy}`);
    }
    this.token = token;
  }

  /** The dashboard's page at a path. */
  link(path: string): string {
    return new URL(`../../${path}`, this.base).href;
  }

  /** The body of a successful answer, as it arrives. */
  async open(path: string, { method, query = {}, body }: Request = {}): Promise<IncomingMessage> {
    const url = new URL(path, this.base);
    for (const [key, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(key, String(value));
    }
    const headers = {
      authorization: `Bearer ${this.token}`,
      ...(body && { "content-type": "application/json" }),
    };
    const transport = url.protocol === "https:" ? https : http;
    const request = transport.request(url, { method, headers, timeout: SILENCE_MS });
    request.on("timeout", () => request.destroy(new Error(`silent for ${SILENCE_MS / 1000} s`)));
    const [response] = (await once(request.end(body && JSON.stringify(body)), "response").catch(
      (error) => this.giveUp(error),
    )) as [IncomingMessage];
    // The response's own stream tells of a failure from here on.
    request.on("error", () => {});
    const { statusCode = 0 } = response;
    if (statusCode >= 200 && statusCode < 300) return response;
    throw this.refusal(statusCode, await text(response).catch(() => ""));
  }

  /** Fields that the schema does not know are kept, for `--format json`. */
  async call<View>(path: string, schema: z.ZodType<View>, request?: Request): Promise<View> {
    const response = await this.open(path, request);
    const answer = parseJson(await text(response).catch((error) => this.giveUp(error)));
    if (schema.safeParse(answer).success) return answer as View;
    throw this.stranger("what this version of Fencewalk cannot read");
  }

  /** Follows the pages up to `limit` items. `next` is null if there are no more. */
  async list<Item>(
    path: string,
    item: z.ZodType<Item>,
    query: Query = {},
    limit = Infinity,
  ): Promise<Page<Item>> {
    const all: Page<Item> = { items: [], next: null };
    do {
      const paging = {
        limit: Math.min(limit - all.items.length, MAX_PAGE),
        cursor: all.next ?? undefined,
      };
      const page = await this.call(path, pageSchema(item), { query: { ...query, ...paging } });
      all.items.push(...page.items);
      all.next = page.next;
    } while (all.next !== null && all.items.length < limit);
    return all;
  }

  giveUp(error: unknown): never {
    const cause = plainText(errorCode(error));
    const remedy =
      "Check that the service is running, and give its address with --url or FENCEWALK_URL.";
    throw new Unanswered(`No whole answer came from ${this.link("")} (${cause}).\n  ${remedy}`);
  }

  private stranger(answer: string): Error {
    const remedy = "Check that --url or FENCEWALK_URL is the dashboard's own address.";
    return new Unanswered(`${this.link("")} answered with ${answer}.\n  ${remedy}`);
  }

  private refusal(status: number, body: string): Error {
    const { detail } = Object(parseJson(body)) as { detail?: unknown };
    if (typeof detail !== "string") return this.stranger(`HTTP ${status}`);
    const hint = status === 401 ? "\n  Check FENCEWALK_TOKEN." : "";
    const message = `The service answered ${status}: ${plainText(detail, 1000)}${hint}`;
    if (status === 404) return new NotFound(message);
    return status >= 500 ? new Unanswered(message) : new UsageError(message);
  }
}
