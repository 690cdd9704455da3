import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { formatAddress, LATE_WINDOW_MS, type WitnessConfig } from "@fencewalk/core";
import type { Ledger } from "../ledger.ts";
import { type ControlReply, type ControlRequest, MAX_ITEMS, MAX_WAIT_MS } from "../protocol.ts";
import { overloaded } from "../watch.ts";
import { Line } from "./line.ts";
import { ControlError, mistakable, restarted } from "./troubles.ts";

const MAX_PAGES = 16;
const PAUSE_MS = 500;
const FAREWELL_TIMEOUT_MS = 1000;

/** This process's session at a standalone witness. What arrives there is passed to the ledger here. */
export class RemoteWitness {
  private readonly session = randomBytes(16).toString("hex");
  private readonly line: Line;
  /** A token that two witnesses have does not show which of them answers. */
  private readonly addressToShow: string | undefined;
  private received: ControlRequest["received"];
  private isUp = false;
  private readonly unreleased = new Set<string>();
  private audits = 0;
  private followUntil = 0;
  private isFollowing = false;

  /** `addresses` are those of all the config's witnesses, and `others` are their entries. */
  constructor(
    readonly config: WitnessConfig,
    private readonly ledger: Ledger,
    private readonly addresses: readonly string[],
    others: readonly WitnessConfig[] = [],
  ) {
    const isShared = others.some(
      ({ url, token }) => url !== config.url && token?.reveal() === config.token?.reveal(),
    );
    this.addressToShow = isShared ? config.address : undefined;
    this.line = new Line(config);
  }

  /** Registers the tokens and fetches every arrival so far. Rejects with a ControlError. */
  async catchUp(tokens: readonly string[]): Promise<ControlReply> {
    const [unsent, address] = [[...tokens], this.addressToShow];
    let epoch: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages += unsent.length === 0 ? 1 : 0) {
      const reply = await this.exchange({ expect: unsent.splice(0, MAX_ITEMS), address });
      if (address && !reply.hasAddress) throw mistakable(this.config);
      // The caller sees only the last page, and an earlier one may have gone to another process.
      epoch ??= reply.bookmark.epoch;
      if (reply.bookmark.epoch !== epoch) throw restarted(this.config);
      if (unsent.length === 0 && !reply.hasMore) return reply;
    }
    const { detail, fix } = overloaded(this.config);
    throw new ControlError(detail, fix);
  }

  /** Has arrivals passed on as they come, until the late ones of the last audit have had their time. */
  beginAudit(): void {
    this.audits++;
    if (!this.isFollowing) void this.follow();
  }

  /** The release goes with the next request, and so costs the audit no round trip. */
  endAudit(tokens: readonly string[]): void {
    this.audits--;
    this.followUntil = performance.now() + LATE_WINDOW_MS;
    for (const token of tokens) this.unreleased.add(token);
  }

  async close(): Promise<void> {
    const farewell = { session: this.session, end: true } as const;
    this.followUntil = 0;
    // If it is not heard, the session expires.
    if (this.isUp) await this.line.ask(farewell, FAREWELL_TIMEOUT_MS).catch(() => {});
    this.line.close();
  }

  private async follow(): Promise<void> {
    const signal = this.line.closed;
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
    const reply = await this.line.ask({ session, received, release, ...asked }).catch((error) => {
      for (const token of release) this.unreleased.add(token);
      this.isUp = false;
      throw error;
    });
    this.isUp = true;
    for (const { token, socket, ...arrival } of reply.arrivals) {
      this.ledger.hear(Buffer.from(token), { ...arrival, socket: socket && this.outward(socket) });
    }
    this.received = reply.bookmark;
    return reply;
  }

  /** A socket as sandboxes and network.allow name it, which behind NAT is not as it was bound. */
  private outward(socket: string): string {
    const port = Number(socket.slice(socket.lastIndexOf(":") + 1));
    if (this.addresses.some((host) => formatAddress({ host, port }) === socket)) return socket;
    const host = socket.startsWith("[") ? this.config.address6 : this.config.address;
    return host ? formatAddress({ host, port }) : socket;
  }
}
