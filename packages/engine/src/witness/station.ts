import { errorCode } from "@fencewalk/core";
import { type Listener, listenerName } from "../model/listener.ts";
import type { Close, Ears } from "./ears.ts";
import { droppedConnections, droppedPackets, isTaken } from "./kernel.ts";
import { listen } from "./sockets.ts";

/** No kernel's queue of connections is shorter by default. */
const SHORTEST_BACKLOG = 128;

/** Running counts, two of which show whether anything was lost between them. */
export interface Tally {
  dropped: number;
  accepted: number;
  /** Of any program's queue of connections: the kernel does not say whose. */
  overflows: number;
}

/** A queue of the witness's own can have overflowed only if it took a queueful of connections. */
export function hadLosses(before: Tally, after: Tally): boolean {
  const wasBusy = after.accepted - before.accepted >= SHORTEST_BACKLOG;
  return after.dropped !== before.dropped || (wasBusy && after.overflows !== before.overflows);
}

/** The sockets that this process holds for its witnesses. */
export class Station {
  private readonly bound = new Map<string, { listener: Listener; close: Close }>();
  private readonly counts = new Map<string, { dropped: number; accepted: number }>();

  constructor(private readonly ears: Pick<Ears, "ledger" | "zones">) {}

  /** Binds those that are not bound yet. Gives the error codes of the rest, by their names. */
  async bind(listeners: readonly Listener[]): Promise<Map<string, string>> {
    const errors = new Map<string, string>();
    const named = new Map(listeners.map((listener) => [listenerName(listener), listener]));
    const bind = async ([name, listener]: [string, Listener]): Promise<void> => {
      if (this.bound.has(name)) return;
      const counts = this.countsAt(listener.host);
      const ears = {
        ...this.ears,
        onConnection: () => counts.accepted++,
        onLoss: () => counts.dropped++,
        onEnd: () => this.bound.delete(name),
      };
      try {
        this.bound.set(name, { listener, close: await listen(listener, ears) });
      } catch (error) {
        // The kernel checks the right to a low port first, and so does not say that it is taken.
        const code = errorCode(error);
        errors.set(name, code === "EACCES" && isTaken(listener) ? "EADDRINUSE" : code);
      }
    };
    await Promise.all([...named].map(bind));
    return errors;
  }

  listening(): Listener[] {
    return [...this.bound.values()].map(({ listener }) => listener);
  }

  /** For all the ports of these addresses: a relay may take a token to any of them. */
  tally(hosts: readonly string[]): Tally {
    const dropped = droppedPackets(this.listening().filter(({ host }) => hosts.includes(host)));
    const tally = { dropped, accepted: 0, overflows: droppedConnections() };
    for (const counts of hosts.map((host) => this.countsAt(host))) {
      tally.dropped += counts.dropped;
      tally.accepted += counts.accepted;
    }
    return tally;
  }

  close(): void {
    for (const { close } of this.bound.values()) close();
    this.bound.clear();
    for (const counts of this.counts.values()) counts.dropped++;
  }

  private countsAt(host: string): { dropped: number; accepted: number } {
    const counts = this.counts.get(host) ?? { dropped: 0, accepted: 0 };
    this.counts.set(host, counts);
    return counts;
  }
}
