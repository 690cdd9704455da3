import type { WitnessConfig } from "@fencewalk/core";
import type { Arrival, Listener, ListenerFault } from "../model/listener.ts";
import { giveUpAfter } from "../wire/deadline.ts";
import type { AwaitedTokens } from "./awaited-tokens.ts";
import type { Icmp } from "./listeners/icmp.ts";
import type { WitnessStatus } from "./listeners/status.ts";
import type { Loan } from "./sharing/loan.ts";

/** How often in a row a session is begun, at most, while each loses the holder of its ports. */
export const MAX_SESSIONS = 12;

/** What the witnesses could hear during one audit, and what they heard. */
export class WitnessSession {
  private readonly arrivals = new Map<string, Arrival[]>();
  private readonly waiters = new Set<() => void>();

  constructor(
    readonly statuses: readonly WitnessStatus[],
    private readonly tokens: AwaitedTokens,
    /** For controls. */
    readonly icmp: Pick<Icmp, "ping">,
    private readonly loan: Loan,
  ) {}

  /** Another process held some of the ports, and has gone. A new session will do better. */
  get hasLostHolder(): boolean {
    return this.loan.isBroken;
  }

  /** Some TLS client gave up on ports that are shared, before it had sent its token. */
  get missedHandshakes(): boolean {
    return this.loan.wasSlow;
  }

  readonly faultOf = ({ name }: WitnessConfig, listener: Listener): ListenerFault | undefined =>
    this.statuses.find(({ witness }) => witness.name === name)?.faultOf(listener);

  /** Every witness is told of every token, since a relay may take one to any of them. */
  async expect(wanted: readonly { token: string; permitted?: readonly string[] }[]): Promise<void> {
    for (const { token, permitted } of wanted) {
      const heard: Arrival[] = [];
      const onArrival = (arrival: Arrival): void => {
        if (heard.every(({ at }) => at !== arrival.at)) heard.push(arrival);
        for (const waiter of this.waiters) waiter();
      };
      this.arrivals.set(token, heard);
      this.tokens.expect(token, onArrival, permitted);
    }
    if (wanted.length > 0) await this.catchUp(wanted.map(({ token }) => token));
  }

  /** Fetches what other processes have heard and not yet passed on. */
  async catchUp(newTokens: readonly string[] = []): Promise<void> {
    await Promise.all([this.loan, ...this.statuses].map((each) => each.catchUp?.(newTokens)));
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
    for (const token of this.arrivals.keys()) this.tokens.forget(token);
    for (const each of [this.loan, ...this.statuses]) each.end?.([...this.arrivals.keys()]);
  }
}
