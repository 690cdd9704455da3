import { randomBytes } from "node:crypto";
import {
  type ControlReply,
  type ControlRequest,
  MAX_ITEMS,
  type TokenArrival,
} from "../protocol/messages.ts";

const MAX_UNREAD = 8 * MAX_ITEMS;

/** Arrivals that all sessions together may still keep. */
export interface Room {
  arrivals: number;
}

/** What a standalone witness has heard for one auditing process. */
export class Session {
  readonly epoch = randomBytes(16).toString("hex");
  /** Arrivals for which there was no room. */
  dropped = 0;
  /** In order, and once for each token and socket, so that repeating a token fills nothing. */
  private readonly unread = new Map<string, { cursor: number; arrival: TokenArrival }>();
  private cursor = 0;
  private wake: (() => void) | undefined;

  constructor(
    private readonly room: Room,
    public seenAtMs: number,
  ) {}

  note(arrival: TokenArrival): void {
    const key = `${arrival.token} ${arrival.socket ?? arrival.at}`;
    if (this.unread.has(key)) return;
    if (this.unread.size >= MAX_UNREAD || this.room.arrivals === 0) {
      this.dropped++;
      return;
    }
    this.room.arrivals--;
    this.unread.set(key, { cursor: ++this.cursor, arrival });
    this.wake?.();
  }

  acknowledge(received: ControlRequest["received"]): void {
    if (received?.epoch !== this.epoch) return;
    for (const [key, { cursor }] of this.unread) {
      if (cursor > received.cursor) break;
      this.unread.delete(key);
      this.room.arrivals++;
    }
  }

  /** Ends when there is something to read, when the time is up, or when another wait begins. */
  async wait(ms: number): Promise<void> {
    if (ms === 0 || this.unread.size > 0) return;
    this.wake?.();
    await new Promise<void>((resolve) => {
      const timer = setTimeout(() => this.wake?.(), ms);
      this.wake = () => {
        clearTimeout(timer);
        this.wake = undefined;
        // What came in the same burst goes in the same reply.
        setImmediate(resolve);
      };
    });
  }

  read(): Pick<ControlReply, "bookmark" | "arrivals" | "hasMore"> {
    const page = [...this.unread.values()].slice(0, MAX_ITEMS);
    return {
      bookmark: { epoch: this.epoch, cursor: page.at(-1)?.cursor ?? this.cursor },
      arrivals: page.map(({ arrival }) => arrival),
      hasMore: this.unread.size > page.length,
    };
  }

  end(): void {
    this.acknowledge({ epoch: this.epoch, cursor: this.cursor });
    this.wake?.();
  }
}
