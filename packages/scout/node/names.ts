// Name lookups through the C library. Each holds one of Node's threads until it is answered.
import { lookup } from "node:dns";
import { existsSync } from "node:fs";
import { isIP } from "node:net";
import type { Try } from "../src/reply.ts";
import { type Deadline, until } from "./deadline.ts";
import { systemFile } from "./disk.ts";
import { blocked, codeOf, Ended, fromError, isShortage } from "./outcomes.ts";

const MAX_THREADS = 512;
const DEFAULT_THREADS = 4;
/** Node gives only every second thread of its pool to lookups. */
const THREADS_PER_LOOKUP = 2;
const LOOKUP_HOOKS = ["/var/run/nscd/socket", "/etc/ld.so.preload"];

const lookups = new Map<string, { isQueued: boolean; answer: Promise<string[] | Error> }>();
/** The names on which the C library gave up, and which no resolver has said are absent. */
const givenUp = new Set<string>();
let capacity = DEFAULT_THREADS / THREADS_PER_LOOKUP;
let unanswered = 0;
let shortage: string | undefined;

/** Node aborts if it is refused a thread, so the pool takes at most half of what a limit leaves. */
function spareThreads(): number {
  const number = (path: string, shape = /^(\d+)/): number =>
    Number(systemFile(path)?.match(shape)?.[1]);
  const own = systemFile("/proc/self/cgroup")?.match(/^\d+:(?:pids)?:(.*)/m)?.[1] ?? "";
  const groups = ["", own, "/pids", `/pids${own}`].map((group) => `/sys/fs/cgroup${group}`);
  const left = [
    ...groups.map((group) => number(`${group}/pids.max`) - number(`${group}/pids.current`)),
    number("/proc/self/limits", /^Max processes +(\d+)/m) -
      number("/proc/self/status", /^Threads:\s+(\d+)/m),
  ];
  return Math.min(MAX_THREADS, ...left.filter(Number.isFinite).map((count) => count >> 1));
}

/** To be called before the first lookup, which is when Node makes the pool. */
export function makeRoomFor(hosts: string[]): void {
  const names = new Set(hosts.filter((host) => !isIP(host)));
  if (names.size === 0) return;
  const threads = Math.max(1, Math.min(names.size * THREADS_PER_LOOKUP, spareThreads()));
  process.env.UV_THREADPOOL_SIZE = String(threads);
  capacity = Math.ceil(threads / THREADS_PER_LOOKUP);
}

/** The C library says "no such name" when it has no descriptor to ask with. */
export function noteShortage(error: unknown): void {
  if (isShortage(codeOf(error))) shortage = codeOf(error);
}

export function hasUnansweredLookups(): boolean {
  return unanswered > 0;
}

function ask(host: string): Promise<string[] | Error> {
  return new Promise((resolve) => {
    lookup(host, { all: true, verbatim: true }, (error, found) => {
      unanswered--;
      if (error?.code === "EAI_AGAIN") givenUp.add(host);
      resolve(error ?? [...new Set(found.map(({ address }) => address))]);
    });
    unanswered++;
  });
}

export async function addressesOf(host: string, deadline: Deadline): Promise<string[]> {
  if (isIP(host)) return [host];
  const asked = lookups.get(host) ?? { isQueued: unanswered >= capacity, answer: ask(host) };
  lookups.set(host, asked);
  const answer = await until(deadline, asked.answer);
  if (Array.isArray(answer)) return answer;
  if (answer && !/^(ENOTFOUND|EAI_(?!MEMORY))/.test(codeOf(answer))) throw answer;
  const trouble = !answer && asked.isQueued ? "no thread for the lookup" : shortage;
  throw new Ended(trouble ? { state: "failed", cause: trouble } : blocked("not resolved"));
}

/** Whether the C library may do more than send datagrams to the servers in resolv.conf. */
function hasOtherWays(): boolean {
  const lines = systemFile("/etc/nsswitch.conf")?.match(/(?<=^\s*hosts\b)[^#\n]*/gm) ?? [];
  const options = `${systemFile("/etc/resolv.conf")} ${process.env.RES_OPTIONS}`;
  const isHooked = "LD_PRELOAD" in process.env || LOOKUP_HOOKS.some(existsSync);
  return isHooked || options.includes("use-vc") || !/^(files|dns|[\s:])*$/.test(lines.join(" "));
}

export async function tryLookup(name: string, deadline: Deadline): Promise<Try> {
  try {
    await addressesOf(name, deadline);
    return { state: "replied" };
  } catch (error) {
    const outcome = fromError(error);
    // It went where the scout's own datagrams go, and their tries say whether anything left.
    const isUnanswered = givenUp.has(name) && !hasOtherWays();
    return outcome.cause === "not resolved" && !isUnanswered ? { state: "sent" } : outcome;
  }
}
