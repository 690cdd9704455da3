import { randomBytes } from "node:crypto";
import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll } from "vitest";
import { findProgram } from "../../../scripts/set-up.mjs";
import { run } from "../run.ts";
import { assertSealed } from "../seal.ts";
import { AS_SERVICE, type Daemon, freePort, startDaemon } from "./daemon.ts";
import { scratchFolder } from "./scratch.ts";
import { kept } from "./stage-set.ts";

/** As the build makes it, for a test that opens embedded storage in its own process. */
export const BLANK_DATABASE = "packages/store/dist/blank-database.gz";

function postgresProgram(name: string): string {
  return join(dirname(realpathSync(findProgram("initdb") ?? "initdb")), name);
}

export function sqlOn(url: string, statement: string): string {
  return run(postgresProgram("psql"), ["-XAtq", url, "-c", statement]).trim();
}

export function dumpOf(url: string): string {
  return run(postgresProgram("pg_dump"), ["--data-only", url]);
}

/** With its schema, for `loadDump`. The lines that only a recent psql knows are left out. */
export function wholeDumpOf(url: string): string {
  return run(postgresProgram("pg_dump"), ["--no-owner", url]).replace(/^\\(un)?restrict .*$/gm, "");
}

export function loadDump(url: string, file: string): void {
  run(postgresProgram("psql"), ["-Xq1", "-v", "ON_ERROR_STOP=1", url, "-f", file]);
}

/** Says whether it did: only some suites are given one, by scripts/blank-server.mjs. */
function copyBlankServer(folder: string): boolean {
  const archive = process.env.LAB_BLANK_SERVER;
  if (!archive) return false;
  mkdirSync(folder, { mode: 0o700 });
  run("tar", ["-xf", archive, "--no-same-owner", "-C", folder]);
  return true;
}

let server: string | undefined;

/** It accepts connections a moment before it accepts queries. */
async function untilItAnswers(): Promise<void> {
  for (let tries = 0; ; tries++) {
    try {
      sqlOn(`${server}/postgres`, "select 1");
      return;
    } catch (error) {
      if (tries === 300) throw error;
      await sleep(100);
    }
  }
}

/** Gives a test file a server, for `newDatabase`. It stops as in a crash, with no checkpoint. */
export async function usePostgres(): Promise<Daemon & { start(): Promise<void> }> {
  assertSealed();
  const [folder, port] = [join(scratchFolder(), "data"), freePort()];
  const [unshare = "", ...mapping] = AS_SERVICE;
  const initdb = [postgresProgram("initdb"), "-U", "lab", "--auth=trust", "--no-sync", folder];
  if (!copyBlankServer(folder)) run(unshare, [...mapping, ...initdb]);
  const command = [
    ...AS_SERVICE,
    postgresProgram("postgres"),
    "-D",
    folder,
    "-p",
    `${port}`,
    "-k",
    "",
  ];
  server = `postgres://lab:made-up-password@127.0.0.1:${port}`;
  let daemon: Daemon;
  const start = async (): Promise<void> => {
    daemon = await startDaemon(command, "127.0.0.1", port, "SIGQUIT");
    await untilItAnswers();
  };
  const stop = (): Promise<void> => daemon.stop();
  await start();
  afterAll(stop);
  return { start, stop };
}

export function newDatabase(): string {
  const name = `test_${randomBytes(6).toString("hex")}`;
  sqlOn(`${server}/postgres`, `create database ${name}`);
  return `${server}/${name}`;
}

/** Ends its connections and refuses new ones, while the server goes on for other tests. */
export function closeDatabase(url: string): void {
  const name = new URL(url).pathname.slice(1);
  sqlOn(`${server}/postgres`, `alter database ${name} allow_connections false`);
  const ending = `select pg_terminate_backend(pid) from pg_stat_activity where datname = '${name}'`;
  sqlOn(`${server}/postgres`, ending);
}

export async function startRedis(
  wantedPort?: number,
): Promise<Daemon & { url: string; port: number }> {
  const port = wantedPort ?? freePort();
  // Fixtures are frozen under faketime, with which Redis does not start.
  const program = ["env", "-u", "LD_PRELOAD", "redis-server"];
  const command = [...program, "--bind", "127.0.0.1", "--port", `${port}`, "--save", ""];
  return {
    ...(await startDaemon(command, "127.0.0.1", port)),
    url: `redis://127.0.0.1:${port}`,
    port,
  };
}

/** The variables for a service with a new database and a Redis of its own. */
export async function newServers(
  keep = kept,
): Promise<{ DATABASE_URL: string; REDIS_URL: string }> {
  return { DATABASE_URL: newDatabase(), REDIS_URL: (await keep(startRedis())).url };
}
