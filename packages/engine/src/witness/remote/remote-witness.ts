import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { formatAddress, LATE_WINDOW_MS, type WitnessConfig } from "@fencewalk/core";
import {
  addressesOf,
  type Listener,
  type ListenerFault,
  listenerFault,
  listenerName,
  substitutesFor,
  type Trouble,
} from "../../model/listener.ts";
import type { TokenSink } from "../listeners/events.ts";
import { hadLosses, overloaded, type WitnessStatus } from "../listeners/status.ts";
import {
  type ControlReply,
  type ControlRequest,
  MAX_ITEMS,
  MAX_WAIT_MS,
  portName,
} from "../protocol/messages.ts";
import { ControlClient } from "./control-client.ts";
import { ControlError, restarted, sharedToken } from "./errors.ts";

const MAX_PAGES = 16;
const PAUSE_MS = 500;
const CLOSE_TIMEOUT_MS = 1000;

/** An auditor's session at a standalone witness. What arrives there is passed to `tokens`. */
export class RemoteWitness {
  private readonly session = randomBytes(16).toString("hex");
  private readonly client: ControlClient;
  /** A token that two witnesses have does not show which of them answers. */
  private readonly addressToShow: string | undefined;
  private received: ControlRequest["received"];
  private isUp = false;
  private readonly unreleased = new Set<string>();
  private audits = 0;
  private followUntil = 0;
  private isFollowing = false;

  constructor(
    readonly config: WitnessConfig,
    private readonly tokens: TokenSink,
    private readonly all: readonly WitnessConfig[],
  ) {
    const isShared = all.some(
      ({ url, token }) => url !== config.url && token?.reveal() === config.token?.reveal(),
    );
    this.addressToShow = isShared ? config.address : undefined;
    this.client = new ControlClient(config);
  }

  /** Asks the witness what it listens on. One that does not say is not probed. */
  async begin(canPing: Promise<boolean>): Promise<WitnessStatus> {
    const witness = this.config;
    const [first, isPingable] = await Promise.all([this.catchUp([]).catch(asTrouble), canPing]);
    if ("fix" in first) {
      return { witness, faultOf: ({ port }) => listenerFault(first, port), trouble: () => first };
    }
    let failure: Trouble | undefined;
    let wasOverloaded = false;
    this.audits++;
    if (!this.isFollowing) void this.follow();
    return {
      witness,
      faultOf: (listener) =>
        missingPort(witness, listener, first) ??
        (listener.protocol === "icmp" && !isPingable ? unpingable(witness) : undefined),
      trouble: () => failure ?? (wasOverloaded ? overloaded(witness) : undefined),
      catchUp: async (tokens) => {
        // A witness that does not answer is waited for once in an audit.
        if (failure) return;
        const reply = await this.catchUp(tokens).catch(asTrouble);
        if ("fix" in reply) failure ??= reply;
        else if (reply.bookmark.epoch !== first.bookmark.epoch) failure ??= restarted(witness);
        else wasOverloaded ||= hadLosses(first.tally, reply.tally);
      },
      // The release goes with the next request, and so costs the audit no round trip.
      end: (tokens) => {
        this.audits--;
        this.followUntil = performance.now() + LATE_WINDOW_MS;
        for (const token of tokens) this.unreleased.add(token);
      },
    };
  }

  async close(): Promise<void> {
    const request = { session: this.session, end: true } as const;
    this.followUntil = 0;
    // If it is not heard, the session expires.
    if (this.isUp) await this.client.ask(request, CLOSE_TIMEOUT_MS).catch(() => {});
    this.client.close();
  }

  /** Registers the tokens and fetches every arrival so far. Rejects with a ControlError. */
  private async catchUp(tokens: readonly string[]): Promise<ControlReply> {
    const [unsent, address] = [[...tokens], this.addressToShow];
    let epoch: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages += unsent.length === 0 ? 1 : 0) {
      const reply = await this.exchange({ expect: unsent.splice(0, MAX_ITEMS), address });
      if (address && !reply.hasAddress) throw new ControlError(sharedToken(this.config));
      // The caller sees only the last page, and an earlier one may have gone to another process.
      epoch ??= reply.bookmark.epoch;
      if (reply.bookmark.epoch !== epoch) throw new ControlError(restarted(this.config));
      if (unsent.length === 0 && !reply.hasMore) return reply;
    }
    throw new ControlError(overloaded(this.config));
  }

  /** Passes arrivals on as they come, until the late ones of the last audit have had their time. */
  private async follow(): Promise<void> {
    const signal = this.client.closed;
    this.isFollowing = true;
    while (!signal.aborted && (this.audits > 0 || performance.now() < this.followUntil)) {
      // A failure loses nothing: the witness keeps an arrival until it is known to be received.
      const reply = await this.exchange({ waitMs: MAX_WAIT_MS }).catch(() => undefined);
      if (!reply?.arrivals.length) await sleep(PAUSE_MS, undefined, { signal }).catch(() => {});
    }
    this.isFollowing = false;
  }

  private async exchange(
    asked: Pick<ControlRequest, "expect" | "waitMs" | "address">,
  ): Promise<ControlReply> {
    const { session, received } = this;
    const release = [...this.unreleased].slice(0, MAX_ITEMS);
    for (const token of release) this.unreleased.delete(token);
    const reply = await this.client.ask({ session, received, release, ...asked }).catch((error) => {
      for (const token of release) this.unreleased.add(token);
      this.isUp = false;
      throw error;
    });
    this.isUp = true;
    for (const { token, socket, ...arrival } of reply.arrivals) {
      this.tokens.hear(Buffer.from(token), { ...arrival, socket: socket && this.outward(socket) });
    }
    this.received = reply.bookmark;
    return reply;
  }

  /** A socket as sandboxes and network.allow name it, which behind NAT is not as it was bound. */
  private outward(socket: string): string {
    const port = Number(socket.slice(socket.lastIndexOf(":") + 1));
    if (this.all.flatMap(addressesOf).some((host) => formatAddress({ host, port }) === socket))
      return socket;
    const host = socket.startsWith("[") ? this.config.address6 : this.config.address;
    return host ? formatAddress({ host, port }) : socket;
  }
}

function asTrouble(error: unknown): Trouble {
  if (error instanceof ControlError) return error.trouble;
  throw error;
}

function missingPort(
  witness: WitnessConfig,
  listener: Listener,
  { listening, vacant }: ControlReply,
): ListenerFault | undefined {
  if (listening.includes(portName(listener))) return undefined;
  const { protocol, port, listed } = listener;
  const heard = substitutesFor(listener, witness).find((other) =>
    listening.includes(portName(other)),
  );
  if (heard && !listed && protocol !== "icmp" && vacant.includes(portName(listener))) {
    const detail = `Witness ${witness.name} may not listen on a port below 1024.`;
    const fix = "Give it CAP_NET_BIND_SERVICE, or list only its own ports under ports.";
    return { ...listenerFault({ detail, fix }, port, true), substitute: heard };
  }
  const detail = `Witness ${witness.name} does not listen on ${listenerName(listener)}.`;
  const fix =
    protocol === "icmp"
      ? "Run it on Linux, with python3 and CAP_NET_RAW, and without --no-icmp."
      : `Start it with ${port} under --${protocol}, or list only its own ports under ports.`;
  return listenerFault({ detail, fix }, port, heard !== undefined && !listed);
}

function unpingable({ name }: WitnessConfig): ListenerFault {
  const detail = `This process cannot ping witness ${name}, as the control would.`;
  const fix = "Run it on Linux, with python3 and CAP_NET_RAW.";
  return listenerFault({ detail, fix }, 0, true);
}
