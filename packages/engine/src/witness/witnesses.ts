import type { WitnessConfig } from "@fencewalk/core";
import {
  addressesOf,
  allListeners,
  type Listener,
  type ListenerFault,
  listenerFault,
  listenerName,
  substitutesFor,
  type Trouble,
} from "../model/listener.ts";
import { AwaitedTokens } from "./awaited-tokens.ts";
import { SocketPool } from "./listeners/socket-pool.ts";
import {
  bindTrouble,
  hadLosses,
  isDispensable,
  overloaded,
  type WitnessStatus,
} from "./listeners/status.ts";
import { RemoteWitness } from "./remote/remote-witness.ts";
import { WitnessSession } from "./session.ts";

export interface WitnessState {
  witness: WitnessConfig;
  trouble: Trouble | undefined;
}

/** The witnesses that an auditor runs or consults. They serve all its audits. */
export class Witnesses {
  private readonly local: WitnessConfig[];
  private readonly remote: RemoteWitness[];
  private readonly pool: SocketPool;
  private binding: Promise<Map<string, string>> | undefined;

  constructor(
    configs: readonly WitnessConfig[],
    readonly tokens = new AwaitedTokens(),
  ) {
    this.local = configs.filter(({ url }) => !url);
    this.remote = configs
      .filter(({ url }) => url)
      .map((each) => new RemoteWitness(each, tokens, configs));
    this.pool = new SocketPool({ tokens, zones: this.local.flatMap(({ zone }) => zone ?? []) });
  }

  /** Tries again whatever is not bound: a bridge may come up long after Fencewalk did. */
  async begin(isWanted = (_: WitnessConfig): boolean => true): Promise<WitnessSession> {
    const { pool, tokens } = this;
    this.binding ??= pool.bind(this.local.flatMap(allListeners)).finally(() => {
      this.binding = undefined;
    });
    const consulted = this.remote.filter(({ config }) => isWanted(config));
    const [errors, remote] = await Promise.all([
      this.binding,
      Promise.all(consulted.map((each) => each.begin(pool.icmp.canPing()))),
    ]);
    const local = this.local.filter(isWanted).map((each) => localStatus(each, pool, errors));
    return new WitnessSession([...local, ...remote], tokens, pool.icmp);
  }

  /** Whether each listens on its ports, as an audit that began now would find. */
  async states(): Promise<WitnessState[]> {
    const session = await this.begin();
    session.end();
    return session.statuses.map(({ witness, faultOf }) => {
      const faults = allListeners(witness).flatMap((listener) => faultOf(listener) ?? []);
      return { witness, trouble: faults.find(({ skippable }) => !skippable) };
    });
  }

  async close(): Promise<void> {
    await this.binding;
    await Promise.all([this.pool, ...this.remote].map((each) => each.close()));
  }
}

/** `errors` holds the codes of what could not be bound, by name. */
function localStatus(
  witness: WitnessConfig,
  pool: SocketPool,
  errors: ReadonlyMap<string, string>,
): WitnessStatus {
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
    hadLosses(before, pool.tally(addressesOf(witness))) ? overloaded(witness) : undefined;
  return { witness, faultOf, trouble };
}
