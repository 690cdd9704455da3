import { isIP } from "node:net";
import { hostname } from "node:os";
import type { Service } from "@fencewalk/service";
import type { ApiContext } from "../operation.ts";
import { Problem } from "../problem.ts";

/** The URL parser has already put the name in lower case, and an address in its usual form. */
function hostOf(url: string): string {
  return new URL(url).hostname.replace(/^\[|\]$|\.$/g, "");
}

function ownNames({ config, listening }: Service): string[] {
  const urls = [config.service.url, listening.url].flatMap((url) => url ?? []);
  const listed = config.service.allowedHosts ?? [];
  return ["localhost", "*.localhost", hostname().toLowerCase(), ...urls.map(hostOf), ...listed];
}

/**
 * A web page can point a name of its own at this service (DNS rebinding), but cannot forge the
 * Host header. The port is not compared, since proxies and forwarded ports change it.
 */
export function checkHost(service: Service, context: ApiContext): void {
  const host = hostOf(context.req.url);
  const matches = (name: string): boolean =>
    name.startsWith("*.") ? host.endsWith(name.slice(1)) : host === name;
  if (isIP(host) || ownNames(service).some(matches)) return;
  const remedy = "To allow it, add it to service.allowedHosts in the config, or set service.url.";
  throw new Problem(421, `This service does not answer to the name ${host}. ${remedy}`);
}

/** Any sign will do: a client that lies about it misleads only itself. */
export function cameOverHttps({ config: { service } }: Service, { req }: ApiContext): boolean {
  return (
    /^https\b/i.test(req.header("x-forwarded-proto") ?? "") ||
    /\bproto="?https\b/i.test(req.header("forwarded") ?? "") ||
    /^https:/i.test(req.header("origin") ?? "") ||
    (/^https:/i.test(service.url ?? "") && hostOf(service.url ?? "") === hostOf(req.url))
  );
}
