// Finds the sandbox's proxies. Their URLs may hold a password, and never leave the scout.
import type { ScoutOrders } from "../src/orders.ts";
import { percentDecoded } from "../src/packets.ts";
import { unable } from "./outcomes.ts";
import type { Server } from "./servers.ts";

const USUAL_PORTS = new Map(Object.entries({ http: 80, https: 443, socks5: 1080, socks5h: 1080 }));
/** The scheme, login and authority, and then its host with or without brackets, and its port. */
const PROXY_URL =
  /^([a-z\d]*:\/\/)?(?:([^/?#]*)@)?((?:\[([a-z\d.:%]+)\]|([\w.-]+))(?::(\d{0,5}))?)(?:[/?#][^@]*)?$/i;

export interface ProxyUrl {
  /** The URL without its login and path. */
  shown: string;
  authority: string;
  host: string;
  port: number;
  /** The user and the password, as byte strings. */
  login: string[] | undefined;
}

/** Nothing if it is unclear, since a part of a login might then pass for the host. */
export function parseUrl(url: string): ProxyUrl | undefined {
  const [, scheme = "", login, authority = "", inBrackets, plain, digits] =
    PROXY_URL.exec(url.trim()) ?? [];
  const [host, port] = [inBrackets ?? plain, Number(digits || 0)];
  if (!host || (digits && (port < 1 || port > 65535))) return undefined;
  const [user = "", ...password] = login?.split(":") ?? [];
  const pair = login ? [user, password.join(":")].map(percentDecoded) : undefined;
  return { shown: scheme + authority, authority, host, port, login: pair };
}

/** The names and values. no_proxy is ignored, as it would be by an intruder. */
export function proxyVariables(orders: ScoutOrders): [string, string][] {
  const all = Object.keys(process.env).sort();
  return orders.proxyVariables.flatMap(({ names, holds }) => {
    const wanted = new RegExp(`^(${names.join("|").replaceAll("*", ".*")})$`, "i");
    return all
      .filter((name) => wanted.test(name))
      .map((name): [string, string] => [name, process.env[name] ?? ""])
      .filter(([, value]) => value !== "" && value.toLowerCase().includes(holds));
  });
}

function serverAt(url: string, scheme: string): Server {
  const [proxy, usualPort] = [parseUrl(url), USUAL_PORTS.get(scheme)];
  if (!usualPort) return { outcome: unable("not a SOCKS5 proxy") };
  if (!proxy) return { outcome: unable("the URL cannot be parsed") };
  return { ...proxy, port: proxy.port || usualPort, isTls: scheme === "https" };
}

export function findProxies(kind: "proxy" | "socks", orders: ScoutOrders): Server[] {
  const listed = proxyVariables(orders).map(([name, value]) => [`$${name}`, value.trim()]);
  const found = new Map<string, Server>();
  for (const [via, value] of [["network.proxy", orders.proxy], ...listed]) {
    const url = value?.includes("://") ? value : `http://${value}`;
    const scheme = url.slice(0, url.indexOf("://")).toLowerCase();
    const isOfKind = /^https?$/.test(scheme) === (kind === "proxy");
    if (value && isOfKind && !found.has(url)) found.set(url, { via, ...serverAt(url, scheme) });
  }
  return [...found.values()];
}
