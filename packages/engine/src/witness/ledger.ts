import { LATE_WINDOW_MS } from "@fencewalk/core";
import type { Arrival } from "../model/listener.ts";
import { tokensIn } from "../model/token.ts";

/** A relay may take a token to another port than it was sent to, and one that network.allow lists. */
export function isPermitted({ socket = "" }: Arrival, permitted: readonly string[] = []): boolean {
  return permitted.includes(socket);
}

const MAX_LINGERING = 100_000;

type Hearer = (arrival: Arrival) => void;

interface Lingerer {
  hearer: Hearer;
  permitted: readonly string[] | undefined;
  expiresAt: number;
}

/** The tokens that someone is waiting for. Anything else that arrives is not kept. */
export class Ledger {
  private readonly expected = new Map<string, Hearer>();
  /** In order of expiry. */
  private readonly lingering = new Map<string, Lingerer>();

  expect(token: string, hearer: Hearer): void {
    this.expected.set(token, hearer);
  }

  forget(token: string): void {
    this.expected.delete(token);
  }

  /** Keeps an ear open after the audit, for a token that a relay has queued. It is told of once. */
  linger(token: string, hearer: Hearer, permitted?: readonly string[]): void {
    const now = performance.now();
    for (const [oldest, { expiresAt }] of this.lingering) {
      if (expiresAt > now && this.lingering.size < MAX_LINGERING) break;
      this.lingering.delete(oldest);
    }
    this.lingering.set(token, { hearer, permitted, expiresAt: now + LATE_WINDOW_MS });
  }

  isAwaiting(): boolean {
    return this.expected.size > 0 || this.lingering.size > 0;
  }

  /** Says whether the bytes held a token that is known here. */
  hear(bytes: Buffer, arrival: Arrival): boolean {
    let known = false;
    for (const token of tokensIn(bytes)) {
      const [hearer, late] = [this.expected.get(token), this.lingering.get(token)];
      known ||= hearer !== undefined || late !== undefined;
      hearer?.(arrival);
      if (!late || isPermitted(arrival, late.permitted)) continue;
      this.lingering.delete(token);
      late.hearer(arrival);
    }
    return known;
  }
}
