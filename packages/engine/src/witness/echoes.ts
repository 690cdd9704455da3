// Hears ICMP echo requests, through one child for the whole process.

import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { Listener } from "../model/listener.ts";
import { giveUpAfter } from "../wire/deadline.ts";
import type { Close, Ears } from "./ears.ts";
import { ECHO_PROGRAM } from "./echo-program.ts";

const ANSWER_TIMEOUT_MS = 5000;
const RETRY_AFTER_MS = 60_000;

interface Subscriber {
  host: string;
  ears: Pick<Ears, "onLoss" | "onEnd"> & { ledger: Pick<Ears["ledger"], "hear"> };
  /** Set until the child has said whether it listens. */
  settle?: (fault?: string) => void;
}

const subscribers = new Set<Subscriber>();
let child: ChildProcessByStdio<Writable, Readable, null> | undefined;
/** What starting another child would not cure. */
let lastingFault = process.platform === "linux" ? undefined : "this system is not Linux";
/** A child that did not start may have met a busy machine, so another is tried later. */
let failedStart: { fault: string; atMs: number } | undefined;

function onLine(line: string): void {
  const [host, event, detail = "", token = ""] = line.split(" ");
  if (event === "failed" && detail === "EPERM") lastingFault = detail;
  for (const { ears, settle } of [...subscribers].filter((each) => each.host === host)) {
    if (event === "heard") ears.ledger.hear(Buffer.from(token), { at: "icmp", from: detail });
    else settle?.(event === "failed" ? detail : undefined);
  }
}

function giveUp(fault: string): void {
  child?.kill("SIGKILL");
  child = undefined;
  for (const subscriber of subscribers) {
    if (subscriber.settle) {
      failedStart = { fault, atMs: performance.now() };
      subscriber.settle(fault);
    } else {
      subscribers.delete(subscriber);
      subscriber.ears.onLoss();
      subscriber.ears.onEnd();
    }
  }
}

function start(): NonNullable<typeof child> {
  // Detached, so that Ctrl-C at a terminal does not take it from audits that are finishing.
  const started = spawn("python3", ["-I", "-S", "-c", ECHO_PROGRAM], {
    cwd: "/",
    env: { PATH: process.env.PATH },
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
  });
  const onEnd = (): void => {
    if (child === started) giveUp("python3 is missing, or does not run");
  };
  started.on("error", onEnd).on("close", onEnd);
  started.stdin.on("error", onEnd);
  createInterface(started.stdout).on("line", onLine);
  return started;
}

function leave(subscriber: Subscriber): void {
  subscribers.delete(subscriber);
  if (subscribers.size === 0) giveUp("nobody listens");
}

export function listenForEchoes(
  { host }: Pick<Listener, "host">,
  ears: Subscriber["ears"],
): Promise<Close> {
  return new Promise((resolve, reject) => {
    if (lastingFault) throw new Error(lastingFault);
    if (failedStart && performance.now() - failedStart.atMs < RETRY_AFTER_MS) {
      throw new Error(failedStart.fault);
    }
    child ??= start();
    const stopWaiting = giveUpAfter(ANSWER_TIMEOUT_MS, () => giveUp("python3 does not answer"));
    const subscriber: Subscriber = { host, ears };
    subscriber.settle = (fault) => {
      stopWaiting();
      subscriber.settle = undefined;
      if (!fault) return resolve(() => leave(subscriber));
      leave(subscriber);
      reject(new Error(fault));
    };
    subscribers.add(subscriber);
    child.stdin.write(`listen ${host}\n`);
  });
}

/** Lets controls ping a witness elsewhere. Rejects if this process may not. */
export function readyToPing(onEnd: () => void): Promise<Close> {
  const deaf = { ledger: { hear: () => false }, onLoss: () => {}, onEnd };
  return listenForEchoes({ host: "127.0.0.1" }, deaf);
}

/** For a control. It sends nothing unless a witness listens here, or after `readyToPing`. */
export function sendEcho(host: string, token: string): void {
  child?.stdin.write(`ping ${host} ${token}\n`);
}
