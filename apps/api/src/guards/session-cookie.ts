import { SESSION_MS, type Service, sessionSecret } from "@fencewalk/service";
import { getCookie } from "hono/cookie";
import type { ApiContext } from "../operation.ts";
import { cameOverHttps } from "./hosts.ts";

export const KEY_HEADER = "x-fencewalk-session";

export class SessionCookie {
  readonly #service: Service;

  constructor(service: Service) {
    this.#service = service;
  }

  /** Cookies ignore ports, so two services on one host would overwrite a cookie of one name. */
  name(): string {
    return `fencewalk_session_${this.#service.installationId.slice(0, 8)}`;
  }

  /** The session's secret, if the request has both the cookie and the key. */
  secretOf(context: ApiContext): string | undefined {
    const key = context.req.header(KEY_HEADER);
    const cookie = key && getCookie(context, this.name());
    return key && cookie ? sessionSecret({ cookie, key }) : undefined;
  }

  /**
   * An empty value removes it. Without a Path it goes to the folder of /api/v1/session as the
   * browser sees it, which is right under any prefix. Hono's setCookie would add "Path=/".
   */
  write(context: ApiContext, value: string): void {
    const parts = [`${this.name()}=${value}`, `Max-Age=${value ? SESSION_MS / 1000 : 0}`];
    const secure = cameOverHttps(this.#service, context) ? ["Secure"] : [];
    context.header("set-cookie", [...parts, "HttpOnly", "SameSite=Strict", ...secure].join("; "));
  }
}
