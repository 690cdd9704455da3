// The side of a process that listens through the holder of a witness's ports.
import { connect, type Socket } from "node:net";
import { type Listener, listenerName } from "../../model/listener.ts";
import { giveUpAfter } from "../../wire/deadline.ts";
import type { TokenSink } from "../listeners/events.ts";
import { MAX_ITEMS } from "../protocol/messages.ts";
import {
  Channel,
  type GuestMessage,
  type HolderStatus,
  holderMessageSchema,
  REFUSALS,
  socketNameOf,
} from "./channel.ts";
import { offerKey } from "./trust.ts";

export const ANSWER_TIMEOUT_MS = 10_000;

/** `gone` may be worth another try at once, and `passing` later. */
export type Refusal = "gone" | "silent" | "keyless" | keyof typeof REFUSALS;

export class Link {
  /** The last that the holder gave. */
  status: HolderStatus | undefined;
  /** The audits in progress that rest on it. */
  audits = 0;
  readonly closed: Promise<void>;
  private refusal: Refusal = "gone";
  private stopWatching: (() => void) | undefined;
  private readonly channel: Channel;
  /** The holder answers in order. */
  private readonly unanswered: ((status?: HolderStatus) => void)[] = [];

  private constructor(
    private readonly socket: Socket,
    private readonly tokens: TokenSink,
  ) {
    this.channel = new Channel(socket, "guest", (frame) => this.read(frame));
    this.closed = new Promise((resolve) => {
      socket.on("close", () => {
        for (const answer of this.unanswered.splice(0)) answer();
        this.stopWatching?.();
        resolve();
      });
    });
  }

  /** The process at the port's socket name is told nothing until it has shown that it read the key. */
  static async open(listener: Listener, tokens: TokenSink): Promise<Link | Refusal> {
    const offer = offerKey();
    if (!offer) return "keyless";
    const link = new Link(connect(socketNameOf(listener)), tokens);
    link.channel.key = offer.key;
    link.channel.sendPlain(JSON.stringify(offer.place));
    const status = await link.nextStatus();
    offer.withdraw();
    if (status && link.lends(listener)) return link;
    link.close();
    return link.refusal;
  }

  get isLost(): boolean {
    return this.socket.destroyed;
  }

  lends(listener: Listener): boolean {
    return !!this.status?.listening.includes(listenerName(listener));
  }

  /** Resolves once all that the holder had heard is passed on, or with nothing if it is lost. */
  async ask(message: Omit<GuestMessage, "isBusy"> = {}): Promise<HolderStatus | undefined> {
    if (this.isLost) return undefined;
    const { expect = [], release = [] } = message;
    const pages = Math.ceil(Math.max(expect.length, release.length, 1) / MAX_ITEMS);
    const answers = Array.from({ length: pages }, (_, page) => {
      const part = (all: string[]): string[] => all.slice(page * MAX_ITEMS, (page + 1) * MAX_ITEMS);
      const isBusy = this.audits > 0;
      this.channel.send({ ...message, expect: part(expect), release: part(release), isBusy });
      return this.nextStatus();
    });
    return await answers.at(-1);
  }

  close(): void {
    this.socket.destroy();
  }

  private nextStatus(): Promise<HolderStatus | undefined> {
    return new Promise((resolve) => {
      if (this.unanswered.push(resolve) === 1) this.watchForSilence();
    });
  }

  private watchForSilence(): void {
    this.stopWatching?.();
    if (this.unanswered.length === 0) return;
    this.stopWatching = giveUpAfter(ANSWER_TIMEOUT_MS, () => {
      this.refusal = "silent";
      this.close();
    });
  }

  private read(frame: Buffer): void {
    const message = this.channel.open(frame, holderMessageSchema);
    if (!message) this.refusal = frame.toString() === REFUSALS.passing ? "passing" : "lasting";
    for (const { token, ...arrival } of message?.arrivals ?? []) {
      this.tokens.hear(Buffer.from(token), arrival);
    }
    this.status = message?.status ?? this.status;
    if (message?.status) this.unanswered.shift()?.(message.status);
    this.watchForSilence();
  }
}
