import { BlockList, isIP } from "node:net";

type Environment = Readonly<Record<string, string | undefined>>;

/** A proxy would take these for its own machine. */
const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

function isInRange(address: string, range: string): boolean {
  const [, network = "", bits] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  if (!isIP(network)) return false;
  const familyOf = (each: string): "ipv4" | "ipv6" => (isIP(each) === 4 ? "ipv4" : "ipv6");
  const width = isIP(network) === 4 ? 32 : 128;
  const prefix = Number(bits ?? width);
  if (prefix > width) return false;
  const list = new BlockList();
  list.addSubnet(network, prefix, familyOf(network));
  return list.check(address, familyOf(address));
}

/** An entry is `*`, a name with its subdomains, an address or a range, with or without a port. */
function isExempt(url: URL, entry: string): boolean {
  const [, place = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  if (place === "*") return true;
  const host = withoutBrackets(url.hostname).replace(/\.$/, "");
  if (isIP(host)) return isInRange(host, withoutBrackets(place));
  return `.${host}`.endsWith(`.${place.replace(/^\*?\.|\.$/g, "")}`);
}

/**
 * The proxy that the environment names for a URL. Lower case wins, as in curl. The npm packages for
 * this know no ranges, which are common in NO_PROXY. An error never quotes the proxy's login.
 */
export function proxyFor(url: URL, environment: Environment): URL | undefined {
  const read = (name: string): string =>
    (environment[name.toLowerCase()] || environment[name] || "").trim();
  const variable = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const given = read(variable);
  const exempt =
    read("NO_PROXY")
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  if (!given || [...LOOPBACK, ...exempt].some((entry) => isExempt(url, entry))) return undefined;
  const proxy = URL.parse(given.includes("://") ? given : `http://${given}`);
  if (proxy && /^https?:$/.test(proxy.protocol)) return proxy;
  throw new Error(`${variable} is not an http or https URL`);
}
