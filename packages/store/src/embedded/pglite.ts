// PGlite, with two things that it lacks: a real fsync, and an end when its Postgres ends.
import fs from "node:fs";
import { join } from "node:path";
import { type Extension, PGlite } from "@electric-sql/pglite";
import { errorMessage } from "@fencewalk/core";
import { syncPath } from "./sync-path.ts";

/** The system caches the files anyway, and the default would hold 100 MB more from the start. */
export const LEAN_PARAMETERS = [...PGlite.defaultStartParams, "-c", "shared_buffers=32MB"];

const START_PARAMETERS = [
  // `-F` turns fsync off. The default sync method is a call that Emscripten ignores.
  ...LEAN_PARAMETERS.filter((parameter) => parameter !== "-F"),
  ...["-c", "fsync=on", "-c", "wal_sync_method=fsync"],
  // After a crash this timer would repeat for good, and keep the process from exiting.
  ...["-c", "log_startup_progress_interval=0"],
];

/** The status with which Postgres leaves its main loop after an ordinary SQL error. */
const SQL_ERROR_STATUS = 100;

/** What PGlite calls for a query. It swallows errors of the first, but not those of `stackRestore`. */
const ENTRY_POINTS = [
  "_PostgresMainLoopOnce",
  "_PostgresMainLongJmp",
  "_PostgresSendReadyForQueryIfNecessary",
  "_pgl_pq_flush",
  "stackRestore",
] as const;

interface Stream {
  nfd?: number;
  node: unknown;
}

type Emscripten = Record<(typeof ENTRY_POINTS)[number], (...words: unknown[]) => unknown> & {
  FS: { streams: (Stream | null)[]; close(stream: Stream): void };
  NODEFS: {
    realPath(node: unknown): string;
    stream_ops: { fsync?: (stream: Stream) => number };
  };
};

/** Emscripten's filesystem has no fsync, and reports success. A failure here stops Postgres. */
function giveRealFsync({ NODEFS }: Emscripten): void {
  NODEFS.stream_ops.fsync = (stream) => {
    if (stream.nfd === undefined) syncPath(NODEFS.realPath(stream.node));
    else fs.fsyncSync(stream.nfd);
    return 0;
  };
}

function closeFiles({ FS }: Emscripten): void {
  for (const stream of FS.streams) if (stream?.nfd !== undefined) FS.close(stream);
}

/**
 * Postgres aborts when it cannot write its log or a checkpoint. PGlite ignores that, and goes on
 * calling it: it then spins, or answers from a broken state. Here every later call throws instead.
 */
function failAfterStop(emscripten: Emscripten, stop: (thrown: unknown) => Error): void {
  let stopped: Error | undefined;
  for (const name of ENTRY_POINTS) {
    const enter = emscripten[name];
    emscripten[name] = (...words) => {
      if (stopped) throw stopped;
      try {
        return enter(...words);
      } catch (thrown) {
        if ((thrown as { status?: number })?.status === SQL_ERROR_STATUS) throw thrown;
        stopped = stop(thrown);
        throw stopped;
      }
    };
  }
}

/** Calls `onStop` if Postgres stops by itself. Its files are then closed, and it may be opened again. */
export async function openDurablePglite(
  folder: string,
  onStop?: (error: Error) => void,
): Promise<PGlite> {
  let emscripten: Emscripten | undefined;
  let fatalMessage: string | undefined;
  let stopped: Error | undefined;
  const stop = (thrown: unknown): Error => {
    if (stopped) return stopped;
    stopped = new Error(fatalMessage ?? errorMessage(thrown));
    if (emscripten) closeFiles(emscripten);
    onStop?.(stopped);
    return stopped;
  };
  const onStderr = (line: string): boolean => {
    fatalMessage ??= /^[^[]*\[\d+\] (?:FATAL|PANIC): +(.*)/.exec(line)?.[1];
    return false;
  };
  const beforeStart = (given: Emscripten): void => {
    emscripten = given;
    giveRealFsync(given);
    failAfterStop(given, stop);
  };
  // Only an extension is given the module before Postgres starts, and so before it recovers.
  const durability: Extension = {
    name: "durability",
    setup: async (_, options) => ({ emscriptenOpts: { ...options, postRun: [beforeStart] } }),
  };
  const options = { startParams: START_PARAMETERS, onStderr, extensions: { durability } };
  try {
    // Where the files have gone, as with their disk, PGlite would make an empty database.
    fs.accessSync(join(folder, "PG_VERSION"));
    return await PGlite.create(folder, options);
  } catch (thrown) {
    throw stop(thrown);
  }
}
