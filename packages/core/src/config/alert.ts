import type { z } from "zod";
import { complain, flag, list, named, section, text, word } from "../document/shapes.ts";
import { FAMILIES, type Family, SEVERITIES, type Severity } from "../vocabulary.ts";
import * as value from "./values.ts";

const ALERT_TYPES = ["webhook", "slack", "pagerduty"] as const;
export type AlertType = (typeof ALERT_TYPES)[number];

const PAGERDUTY_URL = "https://events.pagerduty.com/v2/enqueue";
const PAGERDUTY_KEY_LENGTH = 32;
const MAX_SECRETS = 8;
/** As Standard Webhooks has it. One signed request lets anyone try to guess the secret offline. */
const MIN_SECRET_BYTES = 24;

export interface Route {
  minSeverity: Severity;
  families: readonly Family[];
  /** A sandbox needs each of these labels, with one of its values. */
  labels: Record<string, string[]>;
  blindness: boolean;
}

/** What is posted to an alert, which a process needs no secret to know. */
export interface AlertRoute {
  name: string;
  type: AlertType;
  route: Route;
}

export interface AlertConfig extends AlertRoute {
  url: string;
  /** A webhook's signing secrets, or PagerDuty's one routing key. */
  secrets: string[];
  group: boolean;
}

const keys = section({
  name: value.name.describe("Names it in deliveries and logs."),
  type: word(ALERT_TYPES).describe("The kind of destination."),
  url: value.httpUrl
    .optional()
    .describe(
      "The webhook, or Slack's incoming webhook. PagerDuty needs it only outside the US region.",
    ),
  secret: list(text).describe(
    `A webhook's signing secret: \`whsec_\` and at least ${MIN_SECRET_BYTES} bytes in base64. To rotate it, list up to ${MAX_SECRETS}: each adds a signature.`,
  ),
  routingKey: text
    .optional()
    .describe(
      "PagerDuty's Events API v2 integration key, of 32 characters. It may also be given as `secret`. The severities become `critical`, `error`, `warning` and `info`, and blindness is an `error`.",
    ),
  minSeverity: word(SEVERITIES)
    .optional()
    .describe("Send only findings of this severity or worse. Default: `low`."),
  families: list(word(FAMILIES)).describe("Send only findings of these families. Default: all."),
  labels: named(list(text))
    .optional()
    .describe(
      "Send only for sandboxes that have all these labels. A list matches any of its values, and a registered sandbox whose profile has left the config matches all.",
    ),
  blindness: flag
    .default(true)
    .describe(
      "Send `sandbox.blind` and `sandbox.restored`, whatever `minSeverity` and `families` say. Default: `true`.",
    ),
  group: flag
    .optional()
    .describe(
      "Slack and PagerDuty: merge the same event from many sandboxes into one message or incident. The first is sent at once, and the rest once the fleet has been audited, within an hour. A new cause or severity is never held. Default: `true`.",
    ),
});

type Entry = z.output<typeof keys>;
type Fault = [path: PropertyKey[], message: string, remedy: string];

const UNUSED_KEYS: Record<AlertType, (keyof Entry)[]> = {
  webhook: ["routingKey", "group"],
  slack: ["routingKey", "secret"],
  pagerduty: [],
};

function signingFaults({ secret }: Entry): Fault[] {
  const remedy = "Make one with: echo whsec_$(openssl rand -base64 32)";
  if (secret.length === 0) return [[["secret"], "missing: a secret in base64 is needed", remedy]];
  if (secret.length > MAX_SECRETS) {
    return [[["secret"], `more than the limit of ${MAX_SECRETS} secrets`, "Remove the old ones."]];
  }
  return secret.flatMap((each, index): Fault[] => {
    const bytes = value.webhookSecretBytes(each);
    if (bytes >= MIN_SECRET_BYTES) return [];
    const tooShort = `a secret of fewer than ${MIN_SECRET_BYTES} bytes is too easy to guess`;
    return [[["secret", index], bytes === 0 ? "expected a secret in base64" : tooShort, remedy]];
  });
}

function routingKeyFaults({ secret, routingKey, url = PAGERDUTY_URL }: Entry): Fault[] {
  const [key, ...others] = routingKey === undefined ? secret : [routingKey, ...secret];
  const path = [secret.length > 0 ? "secret" : "routingKey"];
  const remedy = "Copy the Integration Key of an Events API v2 integration.";
  if (key === undefined) return [[path, "missing: a routing key is needed", remedy]];
  if (others.length > 0) return [[path, "there is more than one routing key", "Keep one."]];
  if (!/^[!-~]+$/.test(key)) return [[path, "expected a routing key", remedy]];
  // Other products take the same events, with keys of their own.
  const isPagerDuty = new URL(url).hostname.endsWith(".pagerduty.com");
  if (!isPagerDuty || key.length === PAGERDUTY_KEY_LENGTH) return [];
  const message = `PagerDuty's routing keys have ${PAGERDUTY_KEY_LENGTH} characters, and this has ${key.length}`;
  return [[path, message, `${remedy} A key for the REST API does not work.`]];
}

function faultsOf(entry: Entry): Fault[] {
  const { type, url, labels = {} } = entry;
  const faults = UNUSED_KEYS[type]
    .filter((key) => [entry[key] ?? []].flat().length > 0)
    .map((key): Fault => [[key], `a ${type} alert has no such setting`, "Remove this key."]);
  if (!url && type !== "pagerduty") {
    const remedy =
      type === "slack"
        ? "Give the URL of an incoming webhook."
        : "Give one such as https://hooks.example.com/fencewalk.";
    faults.push([["url"], "missing: an http or https URL is needed", remedy]);
  }
  for (const name of Object.keys(labels).filter((each) => labels[each]?.length === 0)) {
    faults.push([["labels", name], "it would match no sandbox", "Give the label's value."]);
  }
  if (type === "webhook") faults.push(...signingFaults(entry));
  if (type === "pagerduty") faults.push(...routingKeyFaults(entry));
  return faults;
}

function routeOf(entry: Entry): AlertRoute {
  const { name, type, minSeverity = "low", labels = {}, blindness } = entry;
  const families = entry.families.length > 0 ? entry.families : FAMILIES;
  return { name, type, route: { minSeverity, families, labels, blindness } };
}

export const routeSchema = keys.transform(routeOf);

export const alertSchema = keys.transform((entry, context): AlertConfig => {
  for (const [path, message, remedy] of faultsOf(entry)) complain(context, message, remedy, path);
  const { type, url = PAGERDUTY_URL, routingKey } = entry;
  return {
    ...routeOf(entry),
    url,
    secrets: routingKey ? [routingKey] : entry.secret,
    group: entry.group ?? type !== "webhook",
  };
});

const ROUTE_KEYS: readonly unknown[] = ["minSeverity", "families", "labels", "blindness", "group"];

/** A variable under any other key of an alert is a secret. */
export function isRouteKey(key: unknown): boolean {
  return ROUTE_KEYS.includes(key);
}

/** A URL may be all that it takes to post, and Slack's ends in its token. */
export function secretsOfAlert({ type, url, secrets }: AlertConfig): string[] {
  const { pathname, search, password } = new URL(url);
  const isBare = type === "pagerduty" || (pathname === "/" && !search);
  const token = type === "slack" ? /[^/]{16,}$/.exec(pathname)?.[0] : undefined;
  const signing = secrets.map((secret) => secret.replace(/^whsec_/, ""));
  return [...signing, password, isBare ? "" : url, token ?? ""];
}
