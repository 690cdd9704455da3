import { ACTS_AS, type Role } from "@fencewalk/core";
import { Access, type Caller, type Service } from "@fencewalk/service";
import type { ApiContext } from "../operation.ts";
import { Problem } from "../problem.ts";
import { checkCsrf } from "./csrf.ts";
import { FailedLogins } from "./failed-logins.ts";
import { checkHost } from "./hosts.ts";
import { KEY_HEADER, SessionCookie } from "./session-cookie.ts";

const NOBODY: Caller = { name: "nobody", role: "viewer", tokenId: null };
const SEND_A_TOKEN = 'Send a token as "Authorization: Bearer ...".';
const SEND_THE_KEY = `${SEND_A_TOKEN} A session needs its key in ${KEY_HEADER}, beside its cookie.`;
const WRONG_TOKEN = "The token is not valid.";
const EXPIRED = "The token has expired. Ask an admin for another.";

function unauthorized(detail: string): Problem {
  return new Problem(401, detail, { headers: { "www-authenticate": "Bearer" } });
}

function bearerOf({ req }: ApiContext): string | undefined {
  return /^Bearer +(\S+)$/i.exec(req.header("authorization") ?? "")?.[1];
}

/** Decides who is calling, and whether they may. */
export class Gate {
  readonly access: Access;
  readonly cookie: SessionCookie;
  readonly #service: Service;
  readonly #failures = new FailedLogins();

  constructor(service: Service, configuredToken: string | undefined) {
    this.#service = service;
    this.access = new Access(service, configuredToken);
    this.cookie = new SessionCookie(service);
  }

  async admit(
    context: ApiContext,
    { role, tokenOnly }: { role: Role | "anyone"; tokenOnly?: true },
  ): Promise<Caller> {
    if (role === "anyone") return NOBODY;
    checkHost(this.#service, context);
    const token = bearerOf(context);
    if (!token && tokenOnly) throw unauthorized(SEND_A_TOKEN);
    const caller = await (token ? this.#byToken(context, token) : this.#bySession(context));
    if (ACTS_AS[caller.role].includes(role)) return caller;
    const has = `the token ${caller.name} has the role ${caller.role}`;
    throw new Problem(403, `This needs the role ${role}, and ${has}.`);
  }

  /** The token is looked at first, so that no one can lock out a valid one. */
  async #byToken(context: ApiContext, token: string): Promise<Caller> {
    const address = context.env.incoming.socket.remoteAddress ?? "";
    const caller = await this.access.callerOfToken(token);
    if (caller === "expired") throw unauthorized(EXPIRED);
    if (caller) return caller;
    const { waitMs, isFirstRefusal } = this.#failures.count(address, performance.now());
    if (waitMs === 0) throw unauthorized(WRONG_TOKEN);
    if (isFirstRefusal) this.#service.log.warn({ address }, "many wrong tokens from one address");
    const headers = { "retry-after": String(Math.ceil(waitMs / 1000)) };
    const detail = `${WRONG_TOKEN} Too many wrong ones have come from this address.`;
    throw new Problem(429, detail, { headers });
  }

  async #bySession(context: ApiContext): Promise<Caller> {
    const secret = this.cookie.secretOf(context);
    if (!secret) throw unauthorized(context.req.header("cookie") ? SEND_THE_KEY : SEND_A_TOKEN);
    checkCsrf(this.#service, context);
    const caller = await this.access.callerOfSession(secret);
    if (!caller) throw unauthorized("The session has ended. Sign in again.");
    return caller;
  }
}
