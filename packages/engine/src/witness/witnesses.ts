import type { WitnessConfig } from "@fencewalk/core";
import { addressesOf, allListeners } from "../model/listener.ts";
import type { Close } from "./ears.ts";
import { readyToPing } from "./echoes.ts";
import { Ledger } from "./ledger.ts";
import { watchLocally } from "./local-watch.ts";
import { RemoteWitness } from "./remote/remote-witness.ts";
import { watchRemotely } from "./remote/watch.ts";
import { Station } from "./station.ts";
import type { Shift } from "./watch.ts";

/** The witnesses that this process runs or consults. They serve all its audits. */
export class Witnesses {
  private readonly local: WitnessConfig[];
  private readonly remote: RemoteWitness[];
  private readonly station: Station;
  private binding: Promise<Map<string, string>> | undefined;
  private pinger: Promise<Close | undefined> | undefined;

  constructor(
    configs: readonly WitnessConfig[],
    readonly ledger = new Ledger(),
  ) {
    const addresses = configs.flatMap(addressesOf);
    this.local = configs.filter(({ url }) => !url);
    this.remote = configs
      .filter(({ url }) => url)
      .map((witness) => new RemoteWitness(witness, this.ledger, addresses, configs));
    const zones = this.local.flatMap((witness) => witness.zone ?? []);
    this.station = new Station({ ledger: this.ledger, zones });
  }

  /** Tries again whatever is not bound: a bridge may come up long after Fencewalk did. */
  async beginShift({ withRemote } = { withRemote: true }): Promise<Shift> {
    this.binding ??= this.station.bind(this.local.flatMap(allListeners)).finally(() => {
      this.binding = undefined;
    });
    const consulted = withRemote ? this.remote : [];
    const [errors, remote] = await Promise.all([
      this.binding,
      Promise.all(consulted.map((each) => watchRemotely(each, () => this.canPing()))),
    ]);
    const local = this.local.map((witness) => watchLocally(witness, this.station, errors));
    const watches = [...local, ...remote];
    return {
      watches,
      faultOf: ({ name }, listener) =>
        watches.find(({ witness }) => witness.name === name)?.faultOf(listener),
    };
  }

  async close(): Promise<void> {
    await this.binding;
    this.station.close();
    (await this.pinger)?.();
    await Promise.all(this.remote.map((each) => each.close()));
  }

  private async canPing(): Promise<boolean> {
    const forget = (): undefined => {
      this.pinger = undefined;
    };
    this.pinger ??= readyToPing(forget).catch(forget);
    return (await this.pinger) !== undefined;
  }
}
