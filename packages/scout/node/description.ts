// How the sandbox is set up. No login comes back, and no value but a proxy's address.
import { existsSync, readFileSync, statSync } from "node:fs";
import type { Description } from "../src/description.ts";
import type { ScoutOrders } from "../src/orders.ts";
import { parseUrl, proxyVariables } from "./proxies.ts";

const MAX_LINES = 1000;
const MAX_MOUNTS = 5000;
const MAX_LINE_LENGTH = 500;
const STATUS_FIELD = /^(Uid|Gid|Groups|CapPrm|CapBnd|Seccomp|NoNewPrivs):$/;

type Rows = string[][] | null;

function rowsOf(path: string, firstWord = /./): string[][] {
  return readFileSync(path, "utf8")
    .split("\n")
    .map((line) => line.split(/[ \t\r]+/).filter(Boolean))
    .filter(([word = ""]) => firstWord.test(word));
}

function mounts(): Rows {
  return rowsOf("/proc/self/mountinfo").map((row) => {
    const layers = row.at(-1)?.match(/(?<=^|,)(upperdir=|lowerdir)[^,]*/g) ?? [];
    return [...row.slice(3, 6), row[row.indexOf("-", 6) + 1] ?? "", row[2] ?? "", ...layers];
  });
}

function routes6(): Rows {
  if (existsSync("/proc/net/ipv6_route")) return rowsOf("/proc/net/ipv6_route");
  return existsSync("/proc/net/route") ? [] : null;
}

function addresses(): Rows {
  const trie = rowsOf("/proc/net/fib_trie");
  const own = trie.filter((_, index) => trie[index + 1]?.join(" ") === "/32 host LOCAL");
  const own6 = existsSync("/proc/net/if_inet6") ? rowsOf("/proc/net/if_inet6") : [];
  return [...own.map((leaf) => leaf.slice(1)), ...own6.map((row) => row.slice(0, 1))];
}

function resolvers(path = "/etc/resolv.conf"): Rows {
  if (!existsSync(path)) return [];
  return statSync(path).isFile() ? rowsOf(path, /^(nameserver|search)$/) : null;
}

function proxies(orders: ScoutOrders): Rows {
  const rows = proxyVariables(orders).map(([name, url]) => [name, parseUrl(url)?.shown ?? "?"]);
  for (const [name, value] of Object.entries(process.env)) {
    if (!value || name.toLowerCase() !== "no_proxy") continue;
    rows.push([name, /^[\w.:[\],*/ -]*$/.test(value) ? value : "?"]);
  }
  return rows;
}

function bounded(read: () => Rows, count = MAX_LINES, length = MAX_LINE_LENGTH): string[] | null {
  try {
    const rows = read();
    if (!rows || rows.length > count) return null;
    return rows.map((row) => row.join(" ").slice(0, length));
  } catch {
    return null;
  }
}

type Network = Pick<Description, "routes" | "routes6" | "addresses" | "resolvers">;

export function describeNetwork(): Network {
  return {
    routes: bounded(() => rowsOf("/proc/net/route")),
    routes6: bounded(routes6),
    addresses: bounded(addresses),
    resolvers: bounded(resolvers),
  };
}

export function describeRest(orders: ScoutOrders): Omit<Description, keyof Network> {
  const names = Object.keys(process.env).filter((name) => process.env[name]);
  // The arguments name the variables that were kept from Node itself.
  const withheld = process.argv.slice(2);
  return {
    status: bounded(() => rowsOf("/proc/self/status", STATUS_FIELD)),
    mounts: bounded(mounts, MAX_MOUNTS, Infinity),
    proxies: bounded(() => proxies(orders)),
    variables: bounded(() => [...names, ...withheld].map((name) => [name])),
  };
}
