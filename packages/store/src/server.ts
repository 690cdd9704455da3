import type { Log } from "@fencewalk/core";
import { Queue, Worker } from "bullmq";
import { drizzle } from "drizzle-orm/postgres-js";
import { Redis } from "ioredis";
import type { Sql } from "postgres";
import { openPostgres, openRedis } from "./connections.ts";
import { DRIZZLE_OPTIONS } from "./database.ts";
import { checkIn, type Migration, migrate } from "./migrate.ts";
import { OUTBOX_CHANNEL } from "./outbox/signal.ts";
import { AuditQueue, QUEUE_OPTIONS, WORKER_OPTIONS } from "./queue.ts";
import { installationId } from "./records/installation.ts";
import type { Storage } from "./storage.ts";
import { createStore, withoutQuery } from "./store.ts";
import { findServerFault } from "./write-fault.ts";

export interface ServerOptions {
  databaseUrl: string;
  redisUrl: string;
  migrationsFolder: string;
  log: Log;
}

type Place = Pick<ServerOptions, "databaseUrl" | "migrationsFolder">;

function openMigrated({ databaseUrl, migrationsFolder }: Place): Promise<[Sql, Migration]> {
  return openPostgres(databaseUrl, (opened) =>
    migrate(drizzle(opened, DRIZZLE_OPTIONS), migrationsFolder).catch(withoutQuery),
  );
}

export async function migrateServer(place: Place): Promise<Migration> {
  const [client, migration] = await openMigrated(place);
  await client.end({ timeout: 5 });
  return migration;
}

export async function openServerStorage(options: ServerOptions): Promise<Storage> {
  const { redisUrl } = options;
  const [client, schema] = await openMigrated(options);
  const database = drizzle(client, DRIZZLE_OPTIONS);
  const prefix = `fencewalk:${await installationId(database).catch(withoutQuery)}`;
  const producer = await openRedis(redisUrl).catch(async (error) => {
    await client.end({ timeout: 0 });
    throw error;
  });
  const connections = [producer];
  const queue = new AuditQueue(
    {
      openQueue: (name) =>
        new Queue(name, {
          ...QUEUE_OPTIONS,
          connection: producer,
          prefix,
          skipWaitingForReady: true,
        }),
      startWorker: (name, processor, concurrency) => {
        const connection = new Redis(redisUrl, { maxRetriesPerRequest: null }).on(
          "error",
          () => {},
        );
        connections.push(connection);
        return new Worker(name, processor, {
          ...WORKER_OPTIONS,
          connection,
          prefix,
          concurrency,
        });
      },
    },
    options.log,
  );
  return {
    store: createStore(database),
    queue,
    isEmbedded: false,
    checkIn: () => checkIn(database, schema.to).catch(withoutQuery),
    findWriteFault: () => findServerFault(database),
    watchOutbox: async (wake) => {
      await client.listen(OUTBOX_CHANNEL, wake);
    },
    // Postgres has autovacuum and a checkpointer.
    maintain: () => Promise.resolve(),
    close: async () => {
      await queue.close();
      for (const connection of connections) connection.disconnect();
      await client.end({ timeout: 5 });
    },
  };
}
