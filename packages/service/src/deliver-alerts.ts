import { setTimeout as sleep } from "node:timers/promises";
import { type Outcome, PACE_MS, retryDelayMs, sendMessage } from "@fencewalk/alerts";
import type { AlertConfig } from "@fencewalk/core";
import type { Parcel, Settlement } from "@fencewalk/store";
import { serviceUrlOf } from "./announcer.ts";
import { attempt } from "./attempt.ts";
import type { Service } from "./service.ts";
import type { Wakeup } from "./wakeup.ts";

/** Requests under way to one destination. One that hangs takes up only its own place. */
const AT_ONCE = 32;
const BUSY_POLL_MS = 500;

function settlementOf(parcel: Parcel, outcome: Outcome, paceMs: number, now: Date): Settlement {
  const { result, summary: lastOutcome, retryAfterMs = 0 } = outcome;
  const after = (ms: number): Date => new Date(now.getTime() + ms);
  const quietMs = Math.max(retryAfterMs, paceMs);
  const common = { lastOutcome, quietUntil: quietMs > 0 ? after(quietMs) : undefined };
  if (result === "delivered") return { ...common, state: "delivered", deliveredAt: now };
  if (result === "gone") return { ...common, state: "parked", disabledAt: now };
  if (result === "refused") return { ...common, state: "parked" };
  const ageMs = now.getTime() - parcel.backoffFrom.getTime();
  const delayMs = retryDelayMs({ attempts: parcel.attempts, ageMs, retryAfterMs }, Math.random());
  return { ...common, state: "pending", nextAttemptAt: after(delayMs) };
}

async function deliver(
  service: Service,
  alert: AlertConfig,
  parcel: Parcel,
  stop: AbortSignal,
): Promise<void> {
  const { config, catalogue, listening, store, log } = service;
  const { id, type, attempts, deliveries, incidents } = parcel;
  const message = { id, bodies: deliveries.map(({ body }) => body), incidents };
  const context = { catalogue, serviceUrl: serviceUrlOf(config, listening) };
  const outcome = await sendMessage(alert, message, context, stop);
  const paceMs = parcel.isSilent ? 0 : PACE_MS[alert.type];
  const settlement = settlementOf(parcel, outcome, paceMs, service.clock.now());
  await store.settleDelivery(parcel, settlement);
  const destination = alert.name;
  const fields = { id, type, destination, events: deliveries.length, attempts };
  log[outcome.result === "delivered" ? "info" : "warn"](
    { ...fields, state: settlement.state, outcome: outcome.summary },
    "delivery",
  );
  if (outcome.result === "gone") {
    log.error({ destination }, "disabled a destination that answered 410, until a replay");
  }
  // The round goes on as soon as the pace allows, and not at a later poll.
  if (paceMs > 0) await sleep(paceMs, undefined, { signal: stop }).catch(() => {});
}

/** Sends what is due for one destination, until nothing is due or under way. */
export async function deliverAlerts(
  service: Service,
  destination: string,
  wakeup: Wakeup,
  stop: AbortSignal,
): Promise<void> {
  const underWay = new Set<Promise<unknown>>();
  try {
    while (!stop.aborted) {
      const signalled = wakeup.listen();
      const alert = service.config.alerts.find(({ name }) => name === destination);
      if (!alert) return;
      const parcels = await service.store.takeDeliveries({
        destination,
        now: service.clock.now(),
        limit: AT_ONCE - underWay.size,
        addressMarks: service.announcer.addressMarks,
        paceMs: PACE_MS[alert.type],
        groups: alert.group,
        hasIncidents: alert.type === "pagerduty",
      });
      for (const parcel of parcels) {
        const sending: Promise<unknown> = attempt(service, "deliver an alert", () =>
          deliver(service, alert, parcel, stop),
        ).then(() => underWay.delete(sending));
        underWay.add(sending);
      }
      if (underWay.size === 0) return;
      await Promise.race([...underWay, signalled, sleep(BUSY_POLL_MS)]);
    }
  } finally {
    await Promise.all(underWay);
  }
}
