import { type Auditor, createAuditor } from "@fencewalk/engine";
import { EXIT } from "../exit-codes.ts";
import { openLog } from "../log.ts";
import { Reloader } from "../reloader.ts";
import { LAST_UPLOADS_MS, Runner } from "../runner/runner.ts";
import { exitAfter, stopSignal, whenAborted } from "../stop-signal.ts";
import { configuredServer } from "../uploads/server.ts";

const DEFAULT_CONCURRENCY = 8;
/** For audits that were cut short to remove their canaries. */
const CLEAN_UP_MS = 5000;

export interface RunnerFlags {
  config: string;
  concurrency?: number;
  grace: number;
}

/** Runs until the process is asked to stop. */
export async function runner(flags: RunnerFlags): Promise<number> {
  const { config, concurrency = DEFAULT_CONCURRENCY, grace: graceMs } = flags;
  const server = configuredServer();
  const reloader = new Reloader();
  const stop = stopSignal(() => reloader.request());
  const load = (): Promise<Auditor> => createAuditor({ config });
  const [auditor, log] = [await load(), openLog("runner")];
  const sandboxes = auditor.config.sandboxes.length;
  log.info({ server: server.address, sandboxes, concurrency }, "started");
  const running = new Runner({ auditor, server, log, concurrency });
  reloader.start(() => running.reload(load));

  await whenAborted(stop);
  log.info({ graceMs }, "stopping");
  exitAfter(graceMs + CLEAN_UP_MS + LAST_UPLOADS_MS, () => {
    log.error({}, "gave up waiting for an audit to end");
    process.exitCode = EXIT.inconclusive;
  });
  await Promise.all([running.endAudits(graceMs), reloader.stop()]);
  return (await running.close()) ? 0 : EXIT.inconclusive;
}
