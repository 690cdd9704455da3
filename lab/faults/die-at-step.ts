// Audits one sandbox and delivers its alerts with the service's own operations, and sends itself
// SIGKILL once every destination has reached the step that has the sandbox's name.
import { setTimeout as sleep } from "node:timers/promises";
import { createAuditor } from "@fencewalk/engine";
import { adoptConfig, deliverAlerts, openService, runAudit, Wakeup } from "@fencewalk/service";
import { storageOptions } from "../../apps/cli/src/storage-options.ts";

const ROOT = "/opt/fencewalk";
const [config, data, step] = process.argv.slice(2);
const log = { info: () => {}, warn: console.error, error: console.error };
const auditor = await createAuditor({ config, uses: { alerts: true, profiles: true } });
const service = await openService({ auditor, ...storageOptions(ROOT, data), log });
const { store, announcer } = service;
const { signal } = new AbortController();
await adoptConfig(service);

let arrivals = 0;
function arrive(at) {
  if (at !== step) return undefined;
  if (++arrivals === announcer.destinations.length) process.kill(process.pid, "SIGKILL");
  return new Promise(() => {});
}
const isOurs = (parcel) => JSON.parse(parcel.deliveries[0].body).data.sandbox === step;

service.announcer = {
  ...announcer,
  // By the last call, the other destinations' rows are written but not committed.
  bodyOf: (event) => {
    arrive("recording");
    return announcer.bodyOf(event);
  },
};
service.store = {
  ...store,
  takeDeliveries: async (wanted) => {
    await arrive("recorded");
    const parcels = await store.takeDeliveries(wanted);
    if (parcels.some(isOurs)) await arrive("taken");
    return parcels;
  },
  settleDelivery: async (parcel, settlement) => {
    if (isOurs(parcel)) await arrive("answered");
    await store.settleDelivery(parcel, settlement);
    if (isOurs(parcel)) await arrive("settled");
  },
};

const auditId = await store.requestAudit(step, new Date());
if (!(await runAudit(service, { auditId, pool: "default" }, signal)))
  throw new Error("the audit had no news");
setTimeout(() => process.exit(1), 90_000);
for (const destination of announcer.destinations) {
  (async () => {
    for (; ; await sleep(100)) await deliverAlerts(service, destination, new Wakeup(), signal);
  })();
}
