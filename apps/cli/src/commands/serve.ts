import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { startApi } from "@fencewalk/api";
import type { LoadOptions } from "@fencewalk/core";
import { createAuditor } from "@fencewalk/engine";
import { startScheduler } from "@fencewalk/scheduler";
import {
  ensureFirstToken,
  joinFleet,
  openService,
  type ProcessRole,
  poolsOf,
  reloadConfig,
  requireServers,
  type Service,
} from "@fencewalk/service";
import { startWorker } from "@fencewalk/worker";
import { banner } from "../banner.ts";
import { adminToken } from "../configured-token.ts";
import { EXIT } from "../exit-codes.ts";
import { openLog } from "../log.ts";
import { readManifest } from "../manifest.ts";
import { Reloader } from "../reloader.ts";
import { exitAfter, stopSignal, whenAborted } from "../stop-signal.ts";
import { storageOptions } from "../storage-options.ts";

/** After the grace time. */
const STOP_TIMEOUT_MS = 15_000;

/** A verb has only the flags of its roles. */
export interface ServeFlags {
  config: string;
  data?: string;
  host?: string;
  port?: number;
  pool?: string[];
  concurrency?: number;
  grace?: number;
}

/** Only a worker enters sandboxes and sends alerts, and only a scheduler calls the heartbeat. */
function usesOf(roles: readonly ProcessRole[], { pool }: ServeFlags): LoadOptions["uses"] {
  const works = roles.includes("worker");
  const heartbeat = roles.includes("scheduler");
  return { profiles: true, pools: works ? pool : [], alerts: works, heartbeat };
}

function warnOfEmptyPools(service: Service): void {
  const known = new Set(service.config.sandboxIndex.entries.map(({ pool }) => pool));
  for (const pool of poolsOf(service).filter((each) => !known.has(each))) {
    service.log.warn({ pool, known: [...known] }, "the config has no sandbox in this pool");
  }
}

/** Runs one role, or as `serve` all three, until the process is asked to stop. */
export async function serve(
  root: string,
  verb: ProcessRole | "serve",
  flags: ServeFlags,
): Promise<void> {
  // On a machine with much memory, V8 would let the heap grow to four times what is alive.
  setFlagsFromString("--heap-growing-percent=50");
  const reloader = new Reloader();
  const stop = stopSignal(() => reloader.request());
  const roles = verb === "serve" ? (["scheduler", "worker", "api"] as const) : [verb];
  const where = storageOptions(root, flags.data);
  if (verb !== "serve") requireServers(where, verb);
  const token = roles.includes("api") ? adminToken() : undefined;
  const uses = usesOf(roles, flags);
  const auditor = await createAuditor({ config: flags.config, uses });
  const log = openLog(verb);
  const { pool: pools, concurrency, host = "", port = 0 } = flags;
  let graceMs = flags.grace ?? 0;
  const setDeadline = (code: number): void =>
    exitAfter(graceMs + STOP_TIMEOUT_MS, () => {
      log.error({}, "gave up waiting for the database or queue");
      process.exitCode = code;
    });
  void whenAborted(stop).then(() => setDeadline(EXIT.inconclusive));
  const identity = { roles, pools, concurrency, version: readManifest(root).version };
  const service = await openService({ auditor, ...where, ...identity, log });

  const stoppers: (() => Promise<unknown>)[] = [service.close, () => service.auditor.close()];
  try {
    const dashboardFolder = join(root, "apps", "dashboard", "dist");
    // The port comes first: a start that fails here has changed nothing, and has lost no token.
    const api = roles.includes("api")
      ? await startApi(service, { host, port }, { token, dashboardFolder })
      : undefined;
    if (api) stoppers.push(api.stop);
    service.listening.url = api?.url;
    const membership = await joinFleet(service);
    stoppers.push(membership.leave, () => reloader.stop());
    const newToken = api && (await ensureFirstToken(service, token));
    api?.open();
    const stopWorker = roles.includes("worker") ? startWorker(service) : undefined;
    const stopScheduler = roles.includes("scheduler") ? startScheduler(service) : undefined;
    stoppers.push(() => Promise.all([stopWorker?.(graceMs), stopScheduler?.()]));
    warnOfEmptyPools(service);
    reloader.start(async () => {
      await reloadConfig(service, () => createAuditor({ config: flags.config, uses }));
      void membership.report();
    });
    process.stdout.write(banner(verb, service, where, newToken));
    const refusal = await Promise.race([whenAborted(stop), membership.outdated]);
    if (!refusal) return log.info({ graceMs }, "stopping");
    // Nothing more may be written in the old way.
    graceMs = 0;
    setDeadline(EXIT.usage);
    throw refusal;
  } finally {
    for (const stopper of stoppers.reverse()) await stopper();
    // While Redis is down, a client inside BullMQ goes on reconnecting after it was closed.
    exitAfter(1000);
  }
}
