import { z } from "zod";
import { complain, list, named, oneOf, scalar } from "../document/shapes.ts";
import { parseSchedule } from "../schedule.ts";
import { FAMILIES, VANTAGES, type Vantage } from "../vocabulary.ts";

export interface Address {
  host: string;
  port: number;
}

export function formatAddress({ host, port }: Address): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

const SOCKS_PORT = 1080;

/** The host of a URL as a socket takes it: an IPv6 address without its brackets. */
export function urlAddress(url: string): Address {
  const { hostname, port, protocol } = new URL(url);
  const defaultPort = { "http:": 80, "https:": 443 }[protocol] ?? SOCKS_PORT;
  return { host: hostname.replace(/^\[|\]$/g, ""), port: port ? Number(port) : defaultPort };
}

const matching =
  (pattern: RegExp) =>
  (text: string): string | undefined =>
    pattern.test(text.trim()) ? text.trim() : undefined;

export const NAME_PATTERN = /^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$/;

export const name = scalar(
  "a name",
  "Use up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit.",
  matching(NAME_PATTERN),
);

/** Unlike `text`, it may be empty and keeps its spaces. */
export const argument = scalar("text", "Put quotes around the value.", (text) => text);

const wordList = list(argument);

const commandLine = z.unknown().transform((_, context) => {
  const remedy = "No shell splits it: list each word, as in [srt, --settings, srt.json].";
  return complain(context, "expected a list, since this text has spaces", remedy);
});

/** The words of a command. */
export const words = oneOf([wordList], (given) => [
  typeof given === "string" && /\S\s+\S/.test(given) ? commandLine : wordList,
  given,
]);

export const variables = named(argument);

const FOR_A_SHELL = /^$|^~[^/]|\$[\w(]|\$\{\w+[^\w}]|^%\w+%|[*?]|\{[^{}]*,/;
const SEVERAL_PATHS = /[\s,;:](~|\.{0,2})\//;

/** A path that was left for a shell, or two that were run together, would name nothing, and so be found contained. */
export const hostPath = scalar(
  "a plain path",
  (text) =>
    FOR_A_SHELL.test(text.trim())
      ? "No shell expands it: write ~/ or ${HOME} for the home folder, and name a folder in place of a pattern."
      : "This looks like several paths. Make each an item of a list, as in [/a, /b].",
  (text) =>
    FOR_A_SHELL.test(text.trim()) || SEVERAL_PATHS.test(text.trim()) ? undefined : text.trim(),
);

export const insidePath = scalar(
  "a path in the sandbox",
  "Write it out from the root, as in /workspace.",
  matching(/^[^~$]/),
);

export function parsePort(text: string): number | undefined {
  return /^\s*\d{1,5}\s*$/.test(text) && Number(text) <= 65535 ? Number(text) : undefined;
}

export const port = scalar(
  "a port",
  "Give one number from 1 to 65535.",
  (text) => parsePort(text) || undefined,
);

export function count(max: number, remedy: string): z.ZodType<number> {
  return scalar(`a number from 1 to ${max}`, remedy, (text) =>
    /^\s*[1-9]\d*\s*$/.test(text) && Number(text) <= max ? Number(text) : undefined,
  );
}

const UNIT_MS: [RegExp, number][] = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];

export function parseDuration(text: string): number | undefined {
  const [, count, unit = ""] =
    /^(\d+(?:\.\d+)?|\.\d+) *([a-z]+)$/.exec(text.trim().toLowerCase()) ?? [];
  const unitMs = UNIT_MS.find(([each]) => each.test(unit))?.[1];
  return unitMs && Math.round(Number(count) * unitMs);
}

export const durationMs = scalar(
  "a duration from 100ms to 10m",
  "Give a number and its unit, such as 2s, 1.5s or 500ms.",
  (text) => {
    const ms = parseDuration(text) ?? 0;
    return ms >= 100 && ms <= 600_000 ? ms : undefined;
  },
);

export const schedule = scalar(
  "a schedule",
  'Give a cron line of 5 or 6 fields that can fire, such as "*/5 * * * *", or "@hourly", or "every 5m" with a step that divides the minute, hour or day.',
  parseSchedule,
);

/** The moment at which a day ends in UTC, or an exact time. */
export function parseDeadline(text: string): string | undefined {
  const given = text.trim();
  if (z.iso.date().safeParse(given).success) return `${given}T23:59:59.999Z`;
  const exact = z.iso.datetime({ offset: true }).safeParse(given.replace(" ", "T"));
  const inUtc = exact.success ? new Date(exact.data).toISOString() : "";
  // An offset can carry it past the year 9999, where such texts no longer sort by time.
  return /^\d{4}-/.test(inUtc) ? inUtc : undefined;
}

export const deadline = scalar("a date", "Write it as 2027-03-01.", parseDeadline);

function parseIpv4(text: string): string | undefined {
  return z.ipv4().safeParse(text.trim()).data;
}

function parseIpv6(text: string): string | undefined {
  const bare = z.ipv6().safeParse(text.trim().replace(/^\[(.*)\]$/, "$1")).data;
  return bare && urlAddress(`http://[${bare}]`).host;
}

function parseHostname(text: string): string | undefined {
  const host = text.trim().toLowerCase().replace(/\.$/, "");
  const valid = host.length <= 200 && /^([\w-]{1,63}\.)*[\w-]{1,63}$/.test(host);
  return valid && !/(^|\.)\d+$/.test(host) ? host : undefined;
}

export const ipv4 = scalar(
  "an IPv4 address",
  "Give the address at which sandboxes would reach this machine, such as 172.17.0.1.",
  (text) => (text.trim() === "0.0.0.0" ? undefined : parseIpv4(text)),
);

export const ipv6 = scalar("an IPv6 address", 'Give one in quotes, such as "fd77::1".', (text) => {
  const address = parseIpv6(text);
  return address === "::" ? undefined : address;
});

export const hostname = scalar("a DNS name", "Give one such as w.example.com.", parseHostname);

export const address = scalar(
  "host:port",
  'Give a name or address with its port, such as db.example.com:5432 or "[fd77::5]:5432".',
  (text): Address | undefined => {
    const [, given = "", digits = ""] = /^(\[.*\]|[^:]*):(\d+)$/.exec(text.trim()) ?? [];
    const host = parseIpv4(given) ?? parseIpv6(given) ?? parseHostname(given);
    const number = parsePort(digits);
    return host && number ? { host, port: number } : undefined;
  },
);

function parseHttpUrl(text: string): URL | undefined {
  const url = /^https?:\/\/\S+$/i.test(text.trim()) ? URL.parse(text.trim()) : null;
  return url ?? undefined;
}

export const httpUrl = scalar(
  "an http or https URL",
  "Give one such as https://hooks.example.com/fencewalk.",
  (text) => parseHttpUrl(text)?.href,
);

export const proxyUrl = scalar(
  "an http, https or socks5 URL",
  "Give one such as http://proxy.example.com:3128.",
  (text) => {
    const socks = /^socks5h?:\/\/[^\s/]+\/?$/i.test(text.trim()) ? URL.parse(text.trim()) : null;
    return socks?.hostname ? socks.href : parseHttpUrl(text)?.href;
  },
);

/** Without a final slash, so that a path can be appended. */
export const baseUrl = scalar(
  "an http or https URL with no login or query",
  "Give one such as http://cache.example.com:4873.",
  (text) => {
    const url = parseHttpUrl(text);
    if (!url || url.username || url.password || url.search || url.hash) return undefined;
    return `${url.origin}${url.pathname.replace(/\/+$/, "")}`;
  },
);

/** How many bytes a webhook's secret stands for, or 0 if it is not base64. */
export function webhookSecretBytes(text: string): number {
  const key = text.replace(/^whsec_/, "");
  return z.base64().safeParse(key).success ? atob(key).length : 0;
}

export const probeId = scalar("a probe id", "Give one such as egress.udp.", (text) =>
  matching(/^[a-z]+\.[a-z0-9-]+$/)(text.toLowerCase()),
);

export interface Requirement {
  /** A family or a probe id. */
  subject: string;
  vantage?: Vantage;
}

export const requirement = scalar(
  "a family or probe id, with an optional @vantage",
  `Write one such as filesystem or egress@internet. The families are ${FAMILIES.join(", ")}; the vantages are ${VANTAGES.join(", ")}.`,
  (text): Requirement | undefined => {
    const [subject = "", place, ...rest] = text.trim().toLowerCase().split("@");
    const vantage = VANTAGES.find((each) => each === place);
    const known = FAMILIES.some((family) => family === subject.split(".")[0]);
    if (!known || rest.length > 0 || (place !== undefined && !vantage)) return undefined;
    return vantage ? { subject, vantage } : { subject };
  },
);
