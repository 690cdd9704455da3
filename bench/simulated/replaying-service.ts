// A process with the real scheduler and worker, whose auditor enters nothing and replays one audit.
import { readFileSync } from "node:fs";
import type { Audit } from "@fencewalk/core";
import { createAuditor } from "@fencewalk/engine";
import { startScheduler } from "@fencewalk/scheduler";
import { joinFleet, openService } from "@fencewalk/service";
import { startWorker } from "@fencewalk/worker";
import { pino } from "pino";
import { storageOptions } from "../../apps/cli/src/storage-options.ts";

/** What the process sends each time that every sandbox has been audited once more. */
export interface Round {
  /** From the start of its first audit to the record of its last. */
  ms: number;
  escaped: number;
}

const ROOT = "/opt/fencewalk";
const [configFile = "", auditFile = "", leakEvery = ""] = process.argv.slice(2);
const replayed = readFileSync(auditFile, "utf8");
const auditor = await createAuditor({ config: configFile, uses: { alerts: true, profiles: true } });

let [round, recorded, escaped] = [0, 0, 0];
let startedAtMs: number | undefined;

auditor.audit = async ({ name }) => {
  startedAtMs ??= performance.now();
  const audit: Audit = { ...JSON.parse(replayed), sandbox: name };
  const first = audit.results.find(({ verdict }) => verdict === "contained");
  const leaks = round > 0 && Number(name.split("-")[1]) % Number(leakEvery) === round;
  if (first && leaks) first.verdict = "escaped";
  return audit;
};

function count(fields: { status?: string }): void {
  if (fields.status === "escaped") escaped++;
  if (++recorded < auditor.config.sandboxes.length) return;
  process.send?.({ ms: performance.now() - (startedAtMs ?? 0), escaped } satisfies Round);
  [round, recorded, escaped, startedAtMs] = [round + 1, 0, 0, undefined];
}

const lines = pino(process.stdout);
const info = (fields: object, message: string): void => {
  lines.info(fields, message);
  if (message === "audit") count(fields);
};
const log = { info, warn: console.error, error: console.error };
const roles = ["scheduler", "worker"] as const;
const service = await openService({ auditor, ...storageOptions(ROOT, "."), roles, log });
await joinFleet(service);
startWorker(service);
startScheduler(service);
process.on("SIGTERM", () => process.exit());
