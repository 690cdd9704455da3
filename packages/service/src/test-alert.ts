import { type Outcome, sendTest } from "@fencewalk/alerts";
import type { AlertConfig, AlertType, Config, Diagnosis } from "@fencewalk/core";

const WHAT_TO_CHECK: Record<AlertType, string> = {
  webhook: "Check the url, and that the receiver has this secret.",
  slack: "Check the url, and that its app and channel still exist.",
  pagerduty: "Check the routing key, and the url if the account is in the EU.",
};

function fixFor(type: AlertType, { status, summary }: Outcome): string {
  if (summary.startsWith("the proxy")) return "Check the proxy, or list the host in NO_PROXY.";
  if (status === undefined) return "Check the url, and that this machine can reach it.";
  if (status < 400) return "Redirects are not followed: give the final url.";
  if (status === 429 || status >= 500) return "The receiver is busy or broken. Try again later.";
  return WHAT_TO_CHECK[type];
}

/** Sends one test message, whatever the routes say. It needs no database. */
export async function testAlert(alert: AlertConfig, config: Config): Promise<Diagnosis> {
  const subject = `${alert.name} (${alert.type})`;
  const context = { catalogue: [], serviceUrl: config.service.url };
  const { sent, resolved } = await sendTest(alert, context);
  const isLeftOpen = resolved && resolved.result !== "delivered";
  const byHand = "Resolve the test incident in PagerDuty, if there is one.";
  if (sent.result !== "delivered") {
    const fix = [fixFor(alert.type, sent), ...(isLeftOpen ? [byHand] : [])].join(" ");
    return { subject, ok: false, detail: `Not delivered: ${sent.summary}.`, fix };
  }
  if (isLeftOpen) {
    const detail = `A test incident was opened, but not resolved: ${resolved.summary}.`;
    return { subject, ok: false, detail, fix: byHand };
  }
  const detail = resolved ? "A test incident was opened and resolved" : "Delivered";
  return { subject, ok: true, detail: `${detail}: ${sent.summary}.` };
}
