import type { Log } from "@fencewalk/core";
import { Queue, Worker } from "bullmq";
import { drizzle } from "drizzle-orm/postgres-js";
import { newRedis, openPostgres, openRedis } from "./connections.ts";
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

/** No query of a running service is this slow, so its connection is taken for dead. */
const QUERY_TIMEOUT_S = 60;

/** On a connection of its own, since a migration may take any time. */
export async function migrateServer({ databaseUrl, migrationsFolder }: Place): Promise<Migration> {
  const [client, migration] = await openPostgres(databaseUrl, (opened) =>
    migrate(drizzle(opened, DRIZZLE_OPTIONS), migrationsFolder).catch(withoutQuery),
  );
  await client.end({ timeout: 5 });
  return migration;
}

export async function openServerStorage(options: ServerOptions): Promise<Storage> {
  const { databaseUrl, redisUrl } = options;
  const schema = await migrateServer(options);
  const [client, { database, id, isPooled }] = await openPostgres(
    databaseUrl,
    async (opened, isPooled) => {
      const database = drizzle(opened, DRIZZLE_OPTIONS);
      return { database, isPooled, id: await installationId(database).catch(withoutQuery) };
    },
    QUERY_TIMEOUT_S,
  );
  const prefix = `fencewalk:${id}`;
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
      // A write, since a replica or a server that is out of memory still answers reads.
      ping: () => producer.set(`${prefix}:ping`, "", "EX", 60),
      startWorker: (name, processor, concurrency) => {
        const connection = newRedis(redisUrl, { maxRetriesPerRequest: null }).on("error", () => {});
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
      // A pooler would give the session that listens to other clients. Workers also look every second.
      if (!isPooled) await client.listen(OUTBOX_CHANNEL, wake);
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
