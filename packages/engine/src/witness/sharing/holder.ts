// The side of a process that has a witness's ports, and listens on them for others as well.
import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errorCode } from "@fencewalk/core";
import { parseUntrusted } from "@fencewalk/scout";
import { type Listener, listenerName } from "../../model/listener.ts";
import { newToken } from "../../model/token.ts";
import { giveUpAfter } from "../../wire/deadline.ts";
import type { TokenSink } from "../listeners/events.ts";
import { admit, SocketPool } from "../listeners/socket-pool.ts";
import { MAX_WAIT_MS } from "../protocol/messages.ts";
import { Registry } from "../standalone/registry.ts";
import type { Session } from "../standalone/session.ts";
import { Channel, guestMessageSchema, REFUSALS, socketNameOf } from "./channel.ts";
import { keyPlaceSchema, takeKey } from "./trust.ts";

const MAX_CONNECTIONS = 1000;
const KEY_TIMEOUT_MS = 10_000;
/** How long a holder that is done stays for its guests' audits. Those that need longer repeat. */
const STAY_MS = 2000;
/** Node takes one connection from a port in each turn, and lets 512 wait. */
const MAX_DRAINING_TURNS = 520;
const SIGN_OF_LIFE_MS = 1000;

interface Guest {
  id: string;
  channel: Channel;
  session: Session;
  isBusy: boolean;
  zones: readonly string[];
  /** Its messages are answered in order. */
  answered: Promise<void>;
}

export class Holder {
  readonly pool: SocketPool;
  /** It will keep its ports for good, so a process that cannot use them need not wait. */
  isLasting = false;
  /** TLS clients that left before they had sent anything inside, while it had guests. */
  abandoned = 0;
  private readonly registry = new Registry();
  /** By the names of their ports. */
  private readonly servers = new Map<string, Server>();
  private readonly connections = new Map<Socket, Guest | undefined>();
  /** Its own and its guests'. The listeners hold this very list. */
  private readonly zones: string[];
  private reads = 0;
  /** Set while it stays only for its guests. */
  private leave: (() => void) | undefined;

  constructor(
    own: TokenSink,
    private readonly ownZones: readonly string[],
  ) {
    const sinks = [own, this.registry];
    const tokens: TokenSink = {
      hear: (bytes, arrival) => {
        this.reads++;
        return sinks.map((sink) => sink.hear(bytes, arrival)).includes(true);
      },
      isAwaiting: () => sinks.some((sink) => sink.isAwaiting()),
    };
    this.zones = [...ownZones];
    const onAbandoned = (): void => {
      if (this.connections.size > 0) this.abandoned++;
    };
    this.pool = new SocketPool({ tokens, zones: this.zones, onAbandoned });
  }

  /**
   * Takes the port's socket name and then the port, so that whoever finds the port taken also finds
   * its holder. Gives the error code if it cannot bind, or "named" if another process has the name.
   */
  async take(listener: Listener): Promise<string | undefined> {
    const name = listenerName(listener);
    if (this.servers.has(name)) return undefined;
    const server = createServer((socket) => this.welcome(socket)).on("error", () => {});
    if (process.platform === "linux") {
      const fault = await once(server.listen(socketNameOf(listener)), "listening").catch(errorCode);
      if (fault === "EADDRINUSE" && !this.pool.has(listener)) return "named";
    }
    const code = (await this.pool.bind([listener])).get(name);
    if (code) server.close();
    else if (server.listening) this.servers.set(name, server);
    return code;
  }

  /** Reads all that waits at the ports. Among many audits, a token can queue for longer than its timeout. */
  async drain(): Promise<void> {
    if (this.connections.size === 0) return;
    const progress = (): number => this.reads + this.pool.accepted();
    await nextTurn();
    for (let turns = 0, before = -1; turns < MAX_DRAINING_TURNS && before !== progress(); turns++) {
      before = progress();
      await nextTurn();
    }
    // A connection's end is noted two turns after its last bytes.
    await nextTurn();
    await nextTurn();
  }

  async close(): Promise<void> {
    if (this.isNeeded()) {
      const stopWaiting = giveUpAfter(STAY_MS, () => this.leave?.());
      await new Promise<void>((resolve) => {
        const earlier = this.leave;
        this.leave = () => resolve(earlier?.());
      });
      stopWaiting();
      this.leave = undefined;
    }
    // The ports go first, so that they are free by the time that a guest learns of it.
    const closed = this.pool.close();
    for (const server of this.servers.values()) server.close();
    this.servers.clear();
    for (const [socket, guest] of this.connections) {
      if (guest) this.passOn(guest);
      socket.destroy();
    }
    await closed;
  }

  private guests(): Guest[] {
    return [...this.connections.values()].flatMap((guest) => guest ?? []);
  }

  private isNeeded(): boolean {
    return this.guests().some(({ isBusy }) => isBusy);
  }

  private welcome(socket: Socket): void {
    // Its descriptors count with those of the ports, which must not run out unnoticed.
    if (this.connections.size >= MAX_CONNECTIONS || !admit(socket)) return void socket.destroy();
    const stopWaiting = giveUpAfter(KEY_TIMEOUT_MS, () => socket.destroy());
    const channel = new Channel(socket, "holder", (frame) => {
      const guest = this.connections.get(socket);
      if (guest) return this.answer(socket, guest, frame);
      if (socket.writableEnded) return void socket.destroy();
      if (this.letIn(socket, channel, frame)) return stopWaiting();
      channel.sendPlain(this.isLasting ? REFUSALS.lasting : REFUSALS.passing);
      socket.end();
    });
    this.connections.set(socket, undefined);
    socket.on("close", () => {
      stopWaiting();
      this.registry.end(this.connections.get(socket)?.id ?? "");
      this.connections.delete(socket);
      this.noteGuests();
    });
  }

  private letIn(socket: Socket, channel: Channel, frame: Buffer): boolean {
    const place = parseUntrusted(keyPlaceSchema, frame.toString());
    const [id, key] = [newToken(), place && takeKey(place)];
    const session = key && this.registry.open(id);
    if (!session) return false;
    channel.key = key;
    const guest = { id, channel, session, isBusy: false, zones: [], answered: Promise.resolve() };
    this.connections.set(socket, guest);
    this.report(guest);
    void this.follow(socket, guest);
    return true;
  }

  private async follow(socket: Socket, guest: Guest): Promise<void> {
    // The registry forgets a session that is not opened for minutes, as in a process that was stopped.
    while (!socket.destroyed && this.registry.open(guest.id) === guest.session) {
      this.passOn(guest);
      await guest.session.wait(MAX_WAIT_MS);
    }
    socket.destroy();
  }

  private answer(socket: Socket, guest: Guest, frame: Buffer): void {
    const message = guest.channel.open(frame, guestMessageSchema);
    const { registry } = this;
    const isKept = message && registry.open(guest.id) === guest.session;
    if (!isKept || !registry.expect(guest.session, message.expect ?? []))
      return void socket.destroy();
    registry.release(guest.session, message.release ?? []);
    guest.isBusy = message.isBusy;
    guest.zones = message.zones ?? guest.zones;
    this.noteGuests();
    guest.answered = guest.answered.then(async () => {
      if (message.drains && !socket.destroyed) await this.drainFor(guest);
      if (!socket.destroyed) this.report(guest);
    });
  }

  private async drainFor({ channel }: Guest): Promise<void> {
    const timer = setInterval(() => channel.send({ arrivals: [] }), SIGN_OF_LIFE_MS);
    await this.drain();
    clearInterval(timer);
  }

  private noteGuests(): void {
    const zones = new Set([...this.ownZones, ...this.guests().flatMap((guest) => guest.zones)]);
    this.zones.splice(0, this.zones.length, ...zones);
    if (!this.isNeeded()) this.leave?.();
  }

  private passOn({ channel, session }: Guest): void {
    for (let page = session.read(); page.arrivals.length > 0; page = session.read()) {
      channel.send({ arrivals: page.arrivals });
      session.acknowledge(page.bookmark);
    }
  }

  private report(guest: Guest): void {
    const ports = this.pool.listening().filter(({ protocol }) => protocol !== "icmp");
    const tally = this.pool.tally([...new Set(ports.map(({ host }) => host))]);
    tally.dropped += guest.session.dropped;
    const [listening, { abandoned }] = [ports.map(listenerName), this];
    const status = { listening, tally, abandoned, isLeaving: !!this.leave };
    this.passOn(guest);
    guest.channel.send({ arrivals: [], status });
  }
}
