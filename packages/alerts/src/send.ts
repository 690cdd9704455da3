import { scryptSync } from "node:crypto";
import { type AlertConfig, type AlertType, isOpening } from "@fencewalk/core";
import { Webhook } from "standardwebhooks";
import { type Context, digestOf } from "./digest.ts";
import { resolveBody, triggerBody } from "./pagerduty.ts";
import type { Body } from "./payload.ts";
import { type Outcome, postJson } from "./request.ts";
import { slackBody } from "./slack.ts";

/** The least time between messages. Slack takes one a second, and PagerDuty 120 a minute. */
export const PACE_MS: Record<AlertType, number> = { webhook: 0, slack: 1000, pagerduty: 500 };

interface Message {
  /** The same on each try. */
  id: string;
  /** From the outbox: one, or several of one type that are grouped. */
  bodies: string[];
  /** The PagerDuty incident that it starts or joins, or those that it ends. */
  incidents: string[];
}

type Sender = (
  alert: AlertConfig,
  message: Message,
  context: Context,
  stop: AbortSignal,
) => Promise<Outcome>;

/**
 * Tells one receiver from another. A login is left out, and the hash is short and slow, so that
 * nothing of the address can be found from it.
 */
export function addressMark(alert: AlertConfig): string {
  const { origin, pathname, search } = new URL(alert.url);
  const key = alert.type === "pagerduty" ? alert.secrets[0] : "";
  return scryptSync(`${origin}${pathname}${search} ${key}`, "", 4).toString("hex");
}

const parsed = ({ bodies }: Message): [Body, ...Body[]] => JSON.parse(`[${bodies.join()}]`);

/** Slack and PagerDuty answer 400 to what they will never take. */
const finalAt400 = (outcome: Outcome): Outcome =>
  outcome.status === 400 ? { ...outcome, result: "refused" } : outcome;

const sendWebhook: Sender = ({ url, secrets }, { id, bodies: [body = ""] }, _, stop) => {
  const now = new Date();
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": secrets.map((each) => new Webhook(each).sign(id, now, body)).join(" "),
  };
  return postJson(url, body, stop, headers, secrets);
};

const sendSlack: Sender = ({ url }, message, context, stop) =>
  postJson(url, slackBody(digestOf(parsed(message), context)), stop).then(finalAt400);

export function resolveIncident(
  { url, secrets }: AlertConfig,
  incident: string,
  stop: AbortSignal,
): Promise<Outcome> {
  return postJson(url, resolveBody(secrets[0], incident), stop, {}, secrets).then(finalAt400);
}

const sendPagerDuty: Sender = async (alert, message, context, stop) => {
  const bodies = parsed(message);
  const [first] = bodies;
  if (first.type !== "alert.test" && !isOpening(first.type)) {
    const outcomes = await Promise.all(
      message.incidents.map((incident) => resolveIncident(alert, incident, stop)),
    );
    const unsent: Outcome = { result: "delivered", summary: "no request: it ends no incident" };
    return outcomes.find(({ result }) => result !== "delivered") ?? outcomes[0] ?? unsent;
  }
  const [incident = message.id] = message.incidents;
  const body = triggerBody(alert.secrets[0], incident, first, digestOf(bodies, context));
  return finalAt400(await postJson(alert.url, body, stop, {}, alert.secrets));
};

const SENDERS = { webhook: sendWebhook, slack: sendSlack, pagerduty: sendPagerDuty };

/** One try. */
export const sendMessage: Sender = (alert, ...rest) => SENDERS[alert.type](alert, ...rest);
