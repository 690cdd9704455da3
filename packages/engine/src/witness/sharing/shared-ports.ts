// The ports of the witnesses that run inside auditing processes. Whichever process binds a port
// first is its holder, and the others listen through that one until it goes.
import { setTimeout as sleep } from "node:timers/promises";
import { type Listener, listenerName } from "../../model/listener.ts";
import type { TokenSink } from "../listeners/events.ts";
import { isTaken } from "../listeners/kernel.ts";
import type { SocketPool } from "../listeners/socket-pool.ts";
import { Holder } from "./holder.ts";
import { ANSWER_TIMEOUT_MS, Link, type Refusal } from "./link.ts";
import { Loan } from "./loan.ts";

/** How long to wait for the ports of a holder that is not trusted, or does not answer. */
const TURN_MS = 60_000;
const TURN_POLL_MS = 200;
const RETRY_MS = 10;
/** The more holders a process has lost, the less of this it waits, so none repeats for ever. */
const TAKE_OVER_MS = 200;
/** A process that is killed may let go of its ports a moment after its other sockets. */
const DYING_MS = 1000;

/** As `bindTrouble` knows them. */
const CODES: Record<Exclude<Refusal, "gone">, string> = {
  silent: "HOLDER_SILENT",
  keyless: "NO_KEY",
  lasting: "HOLDER_UNTRUSTED",
  passing: "HOLDER_UNTRUSTED",
};

/** The error codes of what is neither bound nor lent, by name. */
type Errors = Map<string, string>;

interface OwnTokens extends TokenSink {
  all(): Record<"current" | "late", string[]>;
}

export class SharedPorts {
  readonly pool: SocketPool;
  private readonly holder: Holder;
  private readonly links = new Set<Link>();
  /** In the order in which every process takes them, so that no two wait for each other. */
  private ports: Listener[] = [];
  private echoes: Listener[] = [];
  private acquiring: Promise<Errors> | undefined;
  private isClosed = false;
  private metSilence = false;
  private losses = 0;
  private lastLoss: { link: Link; atMs: number } | undefined;
  /** Kept from audit to audit, so that a holder which outstays it delays only one. */
  private turnEndsAtMs: number | undefined;

  constructor(
    private readonly tokens: OwnTokens,
    private readonly zones: string[],
  ) {
    this.holder = new Holder(tokens, zones);
    this.pool = this.holder.pool;
  }

  /** Says that this process is a service, which keeps its ports. */
  stay(): void {
    this.holder.isLasting = true;
  }

  /** Tries again whatever it lacks: a bridge may come up long after Fencewalk did. */
  async borrow(listeners: readonly Listener[], signal?: AbortSignal): Promise<Loan> {
    signal?.throwIfAborted();
    this.isClosed = false;
    const named = [...new Map(listeners.map((each) => [listenerName(each), each]))];
    const sorted = named.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, listener]) => listener);
    const ports = sorted.filter(({ protocol }) => protocol !== "icmp");
    this.echoes = sorted.filter(({ protocol }) => protocol === "icmp");
    const endsAtMs = performance.now() + TURN_MS;
    for (;;) {
      this.ports = ports;
      const errors = await unlessAborted(this.acquire(), signal);
      const loan = await Loan.begin(errors, this.links, this.holder);
      const isCovered = (port: Listener): boolean =>
        errors.has(listenerName(port)) || this.pool.has(port) || !!loan.lenderOf(port);
      const lacking = ports.filter((port) => !isCovered(port));
      if (lacking.length === 0 && !loan.isEnding) return loan;
      if (this.isClosed || performance.now() > endsAtMs) return loan.without(lacking, CODES.silent);
      loan.end([]);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const link of this.links) link.close();
    await this.acquiring;
    for (const link of this.links) link.close();
    await this.holder.close();
  }

  private acquire(): Promise<Errors> {
    // Any number of raw sockets hear the same ping, so each process has its own.
    this.acquiring ??= Promise.all([this.pool.bind(this.echoes), this.acquirePorts()])
      .then(([echoes, ports]) => new Map([...echoes, ...ports]))
      .finally(() => {
        this.acquiring = undefined;
      });
    return this.acquiring;
  }

  private async acquirePorts(): Promise<Errors> {
    const errors: Errors = new Map();
    this.metSilence = false;
    for (const port of this.ports) {
      const code = await this.acquirePort(port);
      if (code) errors.set(listenerName(port), code);
    }
    const isKeptOut = [...errors.values()].some((code) => Object.values(CODES).includes(code));
    if (!isKeptOut) this.turnEndsAtMs = undefined;
    return errors;
  }

  /** Gives the error code, if the port is neither bound nor lent. */
  private async acquirePort(port: Listener): Promise<string | undefined> {
    let wasFree = false;
    while (!this.isClosed) {
      const met = await this.takeOrAsk(port);
      if (!("refusal" in met)) return met.code;
      if (!isTaken(port)) {
        // Its holder may have just gone. If not, someone has only the name, and it is bound unshared.
        if (wasFree) return (await this.pool.bind([port])).get(listenerName(port));
        wasFree = true;
        continue;
      }
      wasFree = false;
      if (met.refusal === "lasting" || met.refusal === "keyless") return CODES[met.refusal];
      this.turnEndsAtMs ??= performance.now() + TURN_MS;
      if (performance.now() > this.turnEndsAtMs) return CODES[met.refusal];
      await sleep(TURN_POLL_MS);
      this.metSilence = false;
    }
    return CODES.silent;
  }

  /** Tries again while the port is changing hands. With no code, it is bound or lent. */
  private async takeOrAsk(
    port: Listener,
  ): Promise<{ code?: string | undefined } | { refusal: keyof typeof CODES }> {
    const endsAtMs = performance.now() + ANSWER_TIMEOUT_MS;
    while (!this.isClosed) {
      const lender = [...this.links].find((link) => link.lends(port));
      if (lender && !lender.isLost && !lender.status?.isLeaving) return {};
      await this.giveWay(lender);
      if (this.isClosed) break;
      const code = await this.holder.take(port);
      const isDying = code === "EADDRINUSE" && this.sinceLossMs(port) < DYING_MS;
      if (code !== "named" && !isDying) return { code };
      // One process that does not answer must not be waited for at each of its ports.
      if (this.metSilence || performance.now() > endsAtMs) break;
      const met = isDying ? "gone" : await Link.open(port, this.tokens);
      if (met instanceof Link) this.keep(met);
      else if (met === "gone") await sleep(RETRY_MS);
      else if (met === "silent") break;
      else return { refusal: met };
    }
    this.metSilence = true;
    return this.isClosed ? { code: CODES.silent } : { refusal: "silent" };
  }

  /** Waits until a lender that is leaving has gone, and those with more losses have had their try. */
  private async giveWay(lender: Link | undefined): Promise<void> {
    if (lender) {
      const timer = setTimeout(() => lender.close(), ANSWER_TIMEOUT_MS);
      await lender.closed;
      clearTimeout(timer);
    }
    const waitMs = TAKE_OVER_MS / (1 + this.losses) - this.sinceLossMs();
    if (waitMs > 0 && !this.holder.isLasting) await sleep(waitMs);
  }

  private sinceLossMs(port?: Listener): number {
    const { link, atMs = -Infinity } = this.lastLoss ?? {};
    return !port || link?.lends(port) ? performance.now() - atMs : Infinity;
  }

  private keep(link: Link): void {
    const { current, late } = this.tokens.all();
    this.links.add(link);
    void link.ask({ expect: [...late, ...current], release: late, zones: this.zones });
    void link.closed.then(() => {
      this.links.delete(link);
      this.lastLoss = { link, atMs: performance.now() };
      if (link.audits > 0) this.losses++;
      // Not only at the next audit: late tokens are awaited all the time.
      if (!this.isClosed) void this.acquireAgain();
    });
  }

  private async acquireAgain(): Promise<void> {
    await this.acquiring;
    if (!this.isClosed) await this.acquire();
  }
}

function unlessAborted<Value>(work: Promise<Value>, signal?: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
