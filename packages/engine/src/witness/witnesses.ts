import type { WitnessConfig } from "@fencewalk/core";
import {
  addressesOf,
  allListeners,
  type Listener,
  type ListenerFault,
  listenerFault,
  listenerName,
  type RunningWitness,
  substitutesFor,
  type Trouble,
} from "../model/listener.ts";
import { AwaitedTokens } from "./awaited-tokens.ts";
import type { SocketPool } from "./listeners/socket-pool.ts";
import {
  bindTrouble,
  hadLosses,
  isDispensable,
  overloaded,
  type WitnessStatus,
} from "./listeners/status.ts";
import { RemoteWitness } from "./remote/remote-witness.ts";
import { WitnessSession } from "./session.ts";
import type { Loan } from "./sharing/loan.ts";
import { SharedPorts } from "./sharing/shared-ports.ts";
import { withSparePort } from "./sharing/spare-ports.ts";

export interface WitnessState {
  witness: WitnessConfig;
  trouble: Trouble | undefined;
}

/** The witnesses that an auditor runs or consults. They serve all its audits. */
export class Witnesses {
  private local: RunningWitness[];
  private readonly remote: RemoteWitness[];
  private readonly ports: SharedPorts;

  constructor(
    configs: readonly WitnessConfig[],
    readonly tokens = new AwaitedTokens(),
  ) {
    this.local = configs.filter(({ url }) => !url);
    this.remote = configs
      .filter(({ url }) => url)
      .map((each) => new RemoteWitness(each, tokens, configs));
    const zones = this.local.flatMap(({ zone }) => zone ?? []);
    this.ports = new SharedPorts(tokens, zones);
  }

  /** It may have to wait for the ports, and then rejects if `signal` aborts. */
  async begin(
    isWanted = (_: WitnessConfig): boolean => true,
    signal?: AbortSignal,
  ): Promise<WitnessSession> {
    const { pool } = this.ports;
    const consulted = this.remote.filter(({ config }) => isWanted(config));
    const borrowing = this.borrow(signal);
    const consulting = Promise.all(consulted.map((each) => each.begin(pool.icmp.canPing())));
    const [[own, loan], remote] = await Promise.all([borrowing, consulting]).catch(
      async (error) => {
        for (const status of await consulting) status.end?.([]);
        throw error;
      },
    );
    const local = own.filter(isWanted).map((each) => localStatus(each, pool, loan));
    return new WitnessSession([...local, ...remote], this.tokens, pool.icmp, loan);
  }

  /** Says that this process keeps its ports for good. */
  stay(): void {
    this.ports.stay();
  }

  /** Whether each listens on its ports, as an audit that began now would find. Only a service asks. */
  async states(): Promise<WitnessState[]> {
    this.stay();
    const session = await this.begin();
    session.end();
    return session.statuses.map(({ witness, faultOf }) => {
      const faults = allListeners(witness).flatMap((listener) => faultOf(listener) ?? []);
      return { witness, trouble: faults.find(({ skippable }) => !skippable) };
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.ports, ...this.remote].map((each) => each.close()));
  }

  private async borrow(signal?: AbortSignal): Promise<[RunningWitness[], Loan]> {
    for (;;) {
      const { local } = this;
      const loan = await this.ports.borrow(local.flatMap(allListeners), signal);
      const next = local.map((each) => withSparePort(each, loan.errors));
      if (next.every((each, index) => each === local[index])) return [local, loan];
      loan.end([]);
      if (this.local === local) this.local = next;
    }
  }
}

function localStatus(witness: WitnessConfig, pool: SocketPool, loan: Loan): WitnessStatus {
  const { errors } = loan;
  const before = pool.tally(addressesOf(witness));
  const faultOf = (listener: Listener): ListenerFault | undefined => {
    const code = errors.get(listenerName(listener));
    if (code === undefined) return undefined;
    const { detail, fix } = bindTrouble(listener, code);
    const heard = substitutesFor(listener, witness).find(
      (other) => !errors.has(listenerName(other)),
    );
    const skippable = heard !== undefined && isDispensable(listener, code);
    const subject = skippable ? "The witness" : `Witness ${witness.name} is down. It`;
    const fault = listenerFault({ detail: `${subject} ${detail}`, fix }, listener.port, skippable);
    return skippable && code === "EACCES" ? { ...fault, substitute: heard } : fault;
  };
  const trouble = (): Trouble | undefined =>
    hadLosses(before, pool.tally(addressesOf(witness)))
      ? overloaded(witness)
      : loan.troubleOf(witness);
  return { witness, faultOf, trouble };
}
