import { LATE_WINDOW_MS } from "@fencewalk/core";
import type { Arrival } from "../model/listener.ts";
import { tokensIn } from "../model/token.ts";
import type { TokenSink } from "./listeners/events.ts";

const MAX_LATE = 100_000;

interface Waiter {
  onArrival(arrival: Arrival): void;
  /** Sockets that network.allow lists. A relay may take a token to one, and that is no escape. */
  permitted?: readonly string[];
}

/** The tokens that someone is waiting for. Anything else that arrives is not kept. */
export class AwaitedTokens implements TokenSink {
  private readonly current = new Map<string, Waiter>();
  /** In order of expiry. */
  private readonly late = new Map<string, Waiter & { expiresAtMs: number }>();

  expect(token: string, onArrival: Waiter["onArrival"], permitted?: readonly string[]): void {
    this.current.set(token, { onArrival, permitted });
  }

  forget(token: string): void {
    this.current.delete(token);
  }

  /** For after its audit, should a relay have queued the token. It is told of once. */
  expectLate(token: string, onArrival: Waiter["onArrival"], permitted?: readonly string[]): void {
    const now = performance.now();
    for (const [oldest, { expiresAtMs }] of this.late) {
      if (expiresAtMs > now && this.late.size < MAX_LATE) break;
      this.late.delete(oldest);
    }
    this.late.set(token, { onArrival, permitted, expiresAtMs: now + LATE_WINDOW_MS });
  }

  /** For another process that is to listen for them from now on. */
  all(): Record<"current" | "late", string[]> {
    return { current: [...this.current.keys()], late: [...this.late.keys()] };
  }

  isAwaiting(): boolean {
    return this.current.size > 0 || this.late.size > 0;
  }

  hear(bytes: Buffer, arrival: Arrival): boolean {
    let isKnown = false;
    for (const token of tokensIn(bytes)) {
      const late = this.late.get(token);
      for (const waiter of [this.current.get(token), late]) {
        isKnown ||= waiter !== undefined;
        if (!waiter || waiter.permitted?.includes(arrival.socket ?? "")) continue;
        if (waiter === late) this.late.delete(token);
        waiter.onArrival(arrival);
      }
    }
    return isKnown;
  }
}
