import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { echoRequest } from "@fencewalk/scout";
import { giveUpAfter } from "../../wire/deadline.ts";
import type { ListenerEvents } from "./events.ts";

const ANSWER_TIMEOUT_MS = 5000;
/** A child that did not start may have met a busy machine. */
const RETRY_AFTER_MS = 60_000;

/**
 * Node has no raw sockets, so Python holds them. It takes the lines `listen HOST` and
 * `ping HOST HEX`, and prints `HOST bound`, `HOST failed CODE` and `HOST heard SENDER TOKEN`. It
 * answers no packet, and ends with its input, and so with this process however that ends.
 */
const PROGRAM = String.raw`
import errno, os, re, select, socket

hosts = {}

def say(*words: str) -> None:
    os.write(1, (" ".join(words) + "\n").encode())

def raw_socket(host: str) -> socket.socket:
    family, protocol = (socket.AF_INET6, 58) if ":" in host else (socket.AF_INET, 1)
    return socket.socket(family, socket.SOCK_RAW, protocol)

def listen(host: str) -> None:
    try:
        if host not in hosts.values():
            sock = raw_socket(host)
            sock.bind((host, 0))
            sock.setblocking(False)
            hosts[sock] = host
        say(host, "bound")
    except OSError as error:
        say(host, "failed", errno.errorcode.get(error.errno, "EINVAL"))

def ping(host: str, packet: str) -> None:
    with raw_socket(host) as sock:
        sock.sendto(bytes.fromhex(packet), (host, 0))

def hear(sock: socket.socket) -> None:
    packet, sender = sock.recvfrom(65535)
    start, request = (0, b"\x80") if ":" in hosts[sock] else ((packet[0] & 15) * 4, b"\x08")
    if packet[start : start + 1] == request:
        for token in set(re.findall(rb"(?=(fw[0-9a-f]{30}))", packet)):
            say(hosts[sock], "heard", sender[0], token.decode())

def tolerate(action: object, *arguments: object) -> None:
    try:
        action(*arguments)
    except OSError:
        pass

unread = b""
while True:
    for source in select.select([0, *hosts], [], [])[0]:
        if source != 0:
            tolerate(hear, source)
            continue
        more = os.read(0, 4096)
        if not more:
            raise SystemExit
        *lines, unread = (unread + more).split(b"\n")
        for verb, *words in (line.decode().split() for line in lines):
            tolerate({"listen": listen, "ping": ping}[verb], *words)
`;

/** Hears and sends ICMP echo requests, through one child. */
export class Icmp {
  private child: ChildProcessByStdio<Writable, Readable, null> | undefined;
  private readonly listeners = new Map<string, ListenerEvents>();
  /** The child answers `listen` lines in their order. */
  private readonly unanswered: ((fault?: string) => void)[] = [];
  private failure =
    process.platform === "linux"
      ? undefined
      : { fault: "this system is not Linux", untilMs: Infinity };

  /** Rejects with the fault as its message. It listens until `close`. */
  async listen(host: string, events: ListenerEvents): Promise<void> {
    const fault = await this.bind(host, events);
    if (fault) throw new Error(fault);
  }

  /** Whether controls can ping a standalone witness. */
  async canPing(): Promise<boolean> {
    return (await this.bind("127.0.0.1")) === undefined;
  }

  /** It sends nothing before `listen` or `canPing`. */
  ping(host: string, token: string): void {
    const packet = Buffer.from(echoRequest(host, token), "latin1").toString("hex");
    this.child?.stdin.write(`ping ${host} ${packet}\n`);
  }

  /** Resolves once the child has ended. */
  async close(fault = "the witness has stopped", retryAfterMs = 0): Promise<void> {
    const ended = this.child?.kill("SIGKILL") && once(this.child, "exit").catch(() => {});
    this.child = undefined;
    if (this.unanswered.length > 0)
      this.failure = { fault, untilMs: performance.now() + retryAfterMs };
    for (const answer of this.unanswered.splice(0)) answer(fault);
    for (const { onLoss, onEnd } of this.listeners.values()) {
      onLoss();
      onEnd();
    }
    this.listeners.clear();
    await ended;
  }

  /** Gives the fault, if there is one. */
  private async bind(host: string, events?: ListenerEvents): Promise<string | undefined> {
    if (this.failure && performance.now() < this.failure.untilMs) return this.failure.fault;
    this.child ??= this.start();
    this.child.stdin.write(`listen ${host}\n`);
    const giveUp = (): void => void this.close("python3 does not answer", RETRY_AFTER_MS);
    const stopWaiting = giveUpAfter(ANSWER_TIMEOUT_MS, giveUp);
    return await new Promise((resolve) => {
      this.unanswered.push((fault) => {
        stopWaiting();
        if (events && !fault) this.listeners.set(host, events);
        resolve(fault);
      });
    });
  }

  private start(): ChildProcessByStdio<Writable, Readable, null> {
    // Detached, so that Ctrl-C at a terminal does not take it from audits that are finishing.
    const child = spawn("python3", ["-I", "-S", "-c", PROGRAM], {
      cwd: "/",
      env: { PATH: process.env.PATH },
      stdio: ["pipe", "pipe", "ignore"],
      detached: true,
    });
    const onEnd = (): void => {
      if (this.child === child)
        void this.close("python3 is missing, or does not run", RETRY_AFTER_MS);
    };
    child.on("error", onEnd).on("close", onEnd);
    child.stdin.on("error", onEnd);
    createInterface(child.stdout).on("line", (line) => this.child === child && this.read(line));
    return child;
  }

  private read(line: string): void {
    const [host = "", event, detail, token = ""] = line.split(" ");
    if (event === "heard") {
      this.listeners.get(host)?.tokens.hear(Buffer.from(token), { at: "icmp", from: detail ?? "" });
    } else if (detail === "EPERM" && this.listeners.size === 0) {
      // Another child would have no more rights.
      void this.close(detail, Infinity);
    } else if (event === "bound" || event === "failed") this.unanswered.shift()?.(detail);
  }
}
