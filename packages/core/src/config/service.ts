import type { z } from "zod";
import { complain, list, named, scalar, section } from "../document/shapes.ts";
import * as value from "./values.ts";

const MAX_LABELS = 32;
const HOUR_MS = 3_600_000;
const MAX_SPREAD_MS = 24 * HOUR_MS;
const MAX_RETENTION_MS = 3650 * 24 * HOUR_MS;
export const DEFAULT_RETENTION_MS = 7 * 24 * HOUR_MS;

const labelText = scalar("a short text", "Give one line of up to 200 characters.", (given) =>
  /^[^\p{Cc}\p{Cs}]{1,200}$/u.test(given.trim()) ? given.trim() : undefined,
);

export const labels = named(labelText).superRefine((given, context) => {
  const names = Object.keys(given);
  if (names.length > MAX_LABELS) {
    complain(context, `there are more than the limit of ${MAX_LABELS} labels`, "Remove some.");
  }
  for (const name of names.filter((each) => !/^[A-Za-z0-9][\w./-]{0,99}$/.test(each))) {
    const remedy = "Use up to 100 letters, digits, dots, dashes, slashes and underscores.";
    complain(context, "expected a label's name", remedy, [name]);
  }
});

/** Making a formatter is slow, and thousands of sandboxes share a few zones. */
const ZONES = new Map<string, string | undefined>();

export function parseZone(given: string): string | undefined {
  // An offset such as +02:00 has no summer time, and in Etc/GMT+2 its sign is the other way round.
  if (!/^[A-Za-z][\w/+-]{0,60}$/.test(given)) return undefined;
  // Abbreviations mislead: BST is taken for Bangladesh, and EST has no summer time.
  if (/^(?!UTC|GMT|[CEW]ET)[A-Z]{3}$/i.test(given)) return undefined;
  try {
    const known = new Intl.DateTimeFormat("en", { timeZone: given }).resolvedOptions().timeZone;
    return known.toLowerCase() === given.toLowerCase() ? known : given;
  } catch {
    return undefined;
  }
}

export const timezone = scalar("a time zone", "Give one such as Europe/Berlin or UTC.", (given) => {
  if (!ZONES.has(given)) ZONES.set(given, parseZone(given.trim()));
  return ZONES.get(given);
});

export const spreadMs = scalar(
  "off, or a duration of up to 24h",
  "Write off, or a number and its unit, such as 30s, 5m or 1h.",
  (given) => {
    if (/^\s*(off|false|no|none|0)\s*$/i.test(given)) return 0;
    const ms = value.parseDuration(given);
    return ms !== undefined && ms <= MAX_SPREAD_MS ? ms : undefined;
  },
);

export const blindAfter = value.count(1000, "Say how many audits in a row may fail to measure.");

const allowedHost = scalar(
  "a host's name",
  'Give one without a scheme or port, such as fencewalk.example.com or "*.example.com".',
  (given) => /^((\*\.)?[\w-]{1,63}(\.[\w-]{1,63})*)\.?$/.exec(given.trim().toLowerCase())?.[1],
);

// Neither "0" nor "6m" is taken: each could mean the opposite, and what is pruned is gone.
const retention = scalar(
  "off, or a duration from 1h to 3650d",
  "Write a number and its unit, such as 12h, 30d or 8w, or off to keep every audit.",
  (given): number | "off" | undefined => {
    if (/^\s*(off|false|forever)\s*$/i.test(given)) return "off";
    const ms = /\d\s*m\s*$/i.test(given) ? 0 : (value.parseDuration(given) ?? 0);
    return ms >= HOUR_MS && ms <= MAX_RETENTION_MS ? ms : undefined;
  },
);

export const serviceSchema = section({
  url: value.baseUrl.optional().describe("Where people reach the dashboard, for links in alerts."),
  allowedHosts: list(allowedHost)
    .optional()
    .describe(
      "More host names under which the API answers, such as `*.example.com`. It always takes an IP address, `localhost` and names under it, the machine's name, and those in `--host` and `service.url`. Ports are not compared.",
    ),
  heartbeat: value.httpUrl
    .optional()
    .describe(
      "A monitor's URL, which gets a GET about every 30 s while each pool has a worker, no audit is overdue and no alert's destination is failing. The log says why one is withheld.",
    ),
  retention: retention
    .optional()
    .describe(
      "How long audits that show no change are kept, and retired sandboxes that had no finding. Unless it is set, those are kept for 31 days, which a report needs. Default: `7d`.",
    ),
});

export type ServiceConfig = z.output<typeof serviceSchema>;
