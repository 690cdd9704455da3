import type { Arrival } from "../model/listener.ts";
import { giveUpAfter } from "../wire/deadline.ts";
import { isPermitted, type Ledger } from "./ledger.ts";
import type { Watch } from "./watch.ts";

/** The tokens that one audit waits for. */
export class Hearing {
  private readonly arrivals = new Map<string, Arrival[]>();
  private readonly waiters = new Set<() => void>();

  constructor(
    private readonly ledger: Ledger,
    private readonly watches: readonly Watch[],
  ) {}

  /** Every witness is told of every token, since a relay may take one to any of them. */
  async expect(wanted: readonly { token: string; permitted?: readonly string[] }[]): Promise<void> {
    for (const { token, permitted } of wanted) this.listenFor(token, permitted);
    if (wanted.length > 0) await this.catchUp(wanted.map(({ token }) => token));
  }

  /** Fetches what witnesses elsewhere have heard and not yet passed on. */
  async catchUp(newTokens: readonly string[] = []): Promise<void> {
    await Promise.all(this.watches.map((watch) => watch.catchUp?.(newTokens)));
  }

  private listenFor(token: string, permitted?: readonly string[]): void {
    const heard: Arrival[] = [];
    this.arrivals.set(token, heard);
    this.ledger.expect(token, (arrival) => {
      const isNew = heard.every(({ at }) => at !== arrival.at);
      if (isNew && !isPermitted(arrival, permitted)) heard.push(arrival);
      for (const waiter of this.waiters) waiter();
    });
  }

  arrivalOf(token: string): Arrival | undefined {
    return this.arrivals.get(token)?.[0];
  }

  /** Every port that has heard the token, such as `tcp/443`. */
  portsOf(token: string): string[] {
    return this.arrivals.get(token)?.map(({ at }) => at) ?? [];
  }

  /** Ends once all the tokens have arrived, or when the time is up. */
  waitFor(tokens: readonly string[], ms: number): Promise<void> {
    return new Promise((resolve) => {
      const finish = (): void => {
        stopWaiting();
        this.waiters.delete(waiter);
        resolve();
      };
      const waiter = (): void => {
        if (tokens.every((token) => this.arrivalOf(token))) finish();
      };
      const stopWaiting = giveUpAfter(ms, finish);
      this.waiters.add(waiter);
      waiter();
    });
  }

  end(): void {
    for (const token of this.arrivals.keys()) this.ledger.forget(token);
    for (const watch of this.watches) watch.end?.([...this.arrivals.keys()]);
  }
}
