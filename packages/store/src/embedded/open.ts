import { setImmediate as yieldToTimers } from "node:timers/promises";
import type { Log } from "@fencewalk/core";
import { createPostgresBackend, Queue, runMigrations, Worker } from "bullmq";
import { checkIn, migrate } from "../migrate.ts";
import { OUTBOX_CHANNEL } from "../outbox/signal.ts";
import { AuditQueue, QUEUE_OPTIONS, WORKER_OPTIONS } from "../queue.ts";
import type { Storage } from "../storage.ts";
import { createStore, withoutQuery } from "../store.ts";
import { explained, refusalOf } from "./disk.ts";
import { claimFolder } from "./lock.ts";
import { PglitePool } from "./pool.ts";
import { EmbeddedPostgres } from "./postgres.ts";

export interface EmbeddedOptions {
  dataFolder: string;
  migrationsFolder: string;
  /** The file from which a new folder gets its database. */
  blankDatabase: string;
  log: Log;
}

async function openQueue(postgres: EmbeddedPostgres, log: Log): Promise<AuditQueue> {
  const connection = new PglitePool(postgres);
  // Its BEGIN and COMMIT are separate calls, so nothing else may be using the session yet.
  await runMigrations(connection);
  await postgres.configure("set search_path to bullmq");
  return new AuditQueue(
    {
      openQueue: (name) => new Queue(name, { ...QUEUE_OPTIONS, connection }, createPostgresBackend),
      startWorker: (name, processor, concurrency) =>
        new Worker(
          name,
          processor,
          { ...WORKER_OPTIONS, connection, concurrency },
          createPostgresBackend,
        ),
    },
    log,
  );
}

export async function openEmbeddedStorage(options: EmbeddedOptions): Promise<Storage> {
  const { dataFolder } = options;
  const unlock = claimFolder(dataFolder);
  let opened: EmbeddedPostgres | undefined;
  try {
    const postgres = await EmbeddedPostgres.open(dataFolder, options.blankDatabase);
    opened = postgres;
    const fault = await postgres.findFault();
    if (fault) throw refusalOf(fault);
    const { database } = postgres;
    const schema = await migrate(database, options.migrationsFolder).catch(withoutQuery);
    const queue = await openQueue(postgres, options.log);
    return {
      // PGlite answers without touching the event loop, so an export would hold up every audit.
      store: createStore(database, yieldToTimers),
      queue,
      isEmbedded: true,
      checkIn: () => checkIn(database, schema.to).catch(withoutQuery),
      findWriteFault: () => postgres.findFault(),
      watchOutbox: async (wake) => {
        postgres.on("notification", (channel) => channel === OUTBOX_CHANNEL && wake());
        await postgres.configure(`listen ${OUTBOX_CHANNEL}`);
      },
      // PGlite has no background processes: nothing else frees dead rows or old log segments.
      maintain: async () => {
        await postgres.exec("vacuum (analyze)");
        await postgres.exec("checkpoint");
      },
      close: async () => {
        await queue.close();
        await postgres.close();
        unlock();
      },
    };
  } catch (error) {
    await opened?.close();
    unlock();
    throw explained(dataFolder, error);
  }
}
