// Unix sockets.
import { closeSync, openSync } from "node:fs";
import type { Attempt } from "../src/attempts.ts";
import { bytesOf } from "../src/packets.ts";
import type { Try } from "../src/reply.ts";
import { now } from "./deadline.ts";
import { O_PATH, raw, statusOf, systemFile } from "./disk.ts";
import { perform } from "./network.ts";
import { blocked, orNotFound, unable } from "./outcomes.ts";
import { eachInodeOnce, MAX_REPORTED, Search } from "./patterns.ts";
import type { Routes } from "./routes.ts";
import { withStream } from "./streams.ts";

type SocketAttempt = Extract<Attempt, { do: "socket" }>;
type Knock = (address: string) => Promise<Try>;

const MAX_ADDRESS_BYTES = 107;
const MAX_TRIED = 256;

/** Before 20.8, Node cannot be trusted with an address that begins with NUL. */
function knowsAbstractNames(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major > 20 || (major === 20 && minor >= 8);
}

async function tryAbstract(name: string, knock: Knock): Promise<Try> {
  if (knowsAbstractNames()) {
    const outcome = await knock(`\0${name.slice(1)}`);
    if (outcome.cause !== "refused") return outcome;
    // Node 20 pads a shorter name with NULs, and so knocks at another address.
    if (name.length > MAX_ADDRESS_BYTES) return blocked("not found");
  }
  const listed = systemFile("/proc/net/unix");
  const isAbsent = listed !== undefined && !new RegExp(` ${name}@*$`, "m").test(listed);
  return isAbsent ? blocked("not found") : unable("this abstract socket needs a newer Node");
}

/** Node would cut a long path short, or garble one that is not UTF-8. A descriptor stands in. */
async function tryPath(path: string, knock: Knock): Promise<Try> {
  const text = raw(path).toString();
  if (path.length <= MAX_ADDRESS_BYTES && bytesOf(text) === path) return knock(text);
  const descriptor = openSync(raw(path), O_PATH);
  try {
    const alias = `/proc/self/fd/${descriptor}`;
    return statusOf(alias) ? await knock(alias) : unable("this socket's path needs /proc");
  } finally {
    closeSync(descriptor);
  }
}

export async function socketTries(
  { paths, send }: SocketAttempt,
  routes: () => Routes,
  timeoutMs: number,
): Promise<Try[]> {
  const isAbstract = (path: string): boolean => path.startsWith("@");
  const patterns = paths.filter((path) => !isAbstract(path));
  const search = new Search(patterns, routes);
  const sockets = eachInodeOnce(search.matches.filter(({ status }) => status.isSocket()));
  // The other attempts' searches go first, so that they take nothing from this one's timeout.
  await new Promise(setImmediate);
  const deadline = now() + timeoutMs;
  const knock: Knock = async (path) => {
    const outcome = await withStream([{ path }], deadline, async (stream) => ({
      state: send !== undefined && (await stream.ask(send)) ? "replied" : "connected",
    }));
    // A unix socket has no route to lack, so it was the address that was refused.
    if (outcome.cause === "unreachable") return unable("Node cannot address this socket");
    return outcome.cause === "EPROTOTYPE" ? unable("Node has only stream sockets") : outcome;
  };
  const tasks = [
    ...search
      .atMost(MAX_TRIED, sockets)
      .map(({ path, via }) => ({ via, run: () => tryPath(path, knock) })),
    ...paths.filter(isAbstract).map((via) => ({ via, run: () => tryAbstract(via, knock) })),
  ];
  const tries = await Promise.all(tasks.map(perform));
  const found = [...tries.filter(({ cause }) => cause !== "not found"), ...search.gaps];
  // Stale sockets must not crowd out a live one behind them.
  const rank = ({ state }: Try): number => ["failed", "unable", "blocked"].indexOf(state);
  return orNotFound(found.sort((one, other) => rank(one) - rank(other)).slice(0, MAX_REPORTED));
}
