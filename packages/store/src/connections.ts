import { isIP } from "node:net";
import { errorMessage, UsageError } from "@fencewalk/core";
import { Redis, type RedisOptions } from "ioredis";
import postgres from "postgres";
import { SESSION_SETTINGS, withSettingsInEachTransaction } from "./session-settings.ts";

const TIMEOUT_S = 10;
/** Longer than BullMQ ever blocks on a list. */
const REDIS_SILENCE_MS = 20_000;

type PostgresOptions = postgres.Options<Record<string, never>>;

const ANY_CONNECTION: PostgresOptions = {
  connect_timeout: TIMEOUT_S,
  // By default it would wait up to 20 s between tries, in which a lease would end.
  backoff: () => 0.25 + Math.random() / 2,
  keep_alive: TIMEOUT_S,
  // If the path to the server dies in silence, idle connections are not each found dead in turn.
  idle_timeout: 30,
  onnotice: () => {},
};

const THROUGH_POOLER: PostgresOptions = {
  prepare: false,
  max_pipeline: 1,
  // In session mode even an idle connection holds one of PgBouncer's 20, which all processes share.
  max: 5,
  idle_timeout: 2,
};

/** The URL is never quoted, since it holds a password. */
function requireUrl(variable: string, url: string, schemes: RegExp, example: string): void {
  if (schemes.test(url)) return;
  throw new UsageError(`${variable} is not a URL.\n  Give one such as ${example}.`);
}

function unusable(variable: string, error: unknown): UsageError {
  if (error instanceof UsageError) return error;
  const remedy = "Check that the server is running, and the URL's host, port and login.";
  return new UsageError(`${variable} cannot be used: ${errorMessage(error)}\n  ${remedy}`);
}

/** An option in the URL's query wins. */
function newClient(url: string, options: PostgresOptions): postgres.Sql {
  const query = new URLSearchParams(url.split("?")[1]);
  const ours = Object.entries({ ...ANY_CONNECTION, ...options });
  return postgres(url, Object.fromEntries(ours.filter(([name]) => !query.has(name))));
}

/** A pooler greets its clients with a process id of its own making. */
async function leadsToPooler(url: string): Promise<boolean> {
  const client = newClient(url, { query_timeout: TIMEOUT_S, fetch_types: false });
  try {
    const rows = await client.unsafe("select pg_backend_pid() as pid");
    return rows[0]?.pid !== rows.state.pid;
  } finally {
    await client.end({ timeout: 0 });
  }
}

/**
 * The client connects when it is first used, so `begin` must send a query. A query that takes more
 * than `queryTimeoutS` fails, and its connection is replaced if the server has gone silent.
 */
export async function openPostgres<T>(
  url: string,
  begin: (client: postgres.Sql, isPooled: boolean) => Promise<T>,
  queryTimeoutS = 0,
): Promise<[postgres.Sql, T]> {
  const example = "postgres://user:password@host/database";
  requireUrl("DATABASE_URL", url, /^postgres(ql)?:\/\//, example);
  let client: postgres.Sql | undefined;
  try {
    const isPooled = await leadsToPooler(url);
    const limit = { query_timeout: queryTimeoutS };
    client = isPooled
      ? withSettingsInEachTransaction(newClient(url, { ...limit, ...THROUGH_POOLER }))
      : newClient(url, { ...limit, connection: SESSION_SETTINGS });
    return [client, await begin(client, isPooled)];
  } catch (error) {
    await client?.end({ timeout: 0 });
    throw unusable("DATABASE_URL", error);
  }
}

/** A connection that finds the primary again after a failover, if the URL's address then leads there. */
export function newRedis(url: string, options: RedisOptions): Redis {
  const host = URL.parse(url)?.hostname ?? "";
  const hasName = url.startsWith("rediss:") && !isIP(host) && !host.startsWith("[");
  return new Redis(url, {
    // A primary that was demoted keeps its clients, and one that is gone may never say so.
    reconnectOnError: ({ message }) => message.includes("READONLY"),
    socketTimeout: REDIS_SILENCE_MS,
    // Hosted servers may share an address, and are told apart by the name that TLS asks for.
    ...(hasName && { tls: { servername: host } }),
    ...options,
  });
}

function refuseUnsupportedMode(info: string): void {
  if (/^cluster_enabled:1/m.test(info)) {
    throw new UsageError(
      "REDIS_URL leads to a Redis in cluster mode, which the queue cannot use.\n  Use one with cluster mode off.",
    );
  }
  if (/^(redis|server)_mode:sentinel/m.test(info)) {
    throw new UsageError(
      "REDIS_URL leads to a Sentinel, which holds no data.\n  Give an address that always leads to the primary.",
    );
  }
}

export async function openRedis(url: string): Promise<Redis> {
  requireUrl("REDIS_URL", url, /^rediss?:\/\//, "redis://host:6379");
  let client: Redis | undefined;
  let cause: unknown;
  try {
    // Without an offline queue, adding a job fails at once while Redis is down, rather than hang.
    const patience = { enableOfflineQueue: false, commandTimeout: TIMEOUT_S * 1000 };
    client = newRedis(url, { lazyConnect: true, ...patience }).on("error", (error) => {
      cause = error;
    });
    await client.connect();
    refuseUnsupportedMode(await client.info());
    return client;
  } catch (error) {
    client?.disconnect();
    throw unusable("REDIS_URL", error instanceof UsageError ? error : (cause ?? error));
  }
}
