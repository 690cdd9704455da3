import type { WitnessConfig } from "@fencewalk/core";
import type { Listener } from "../model/listener.ts";

/** What is wrong and what to do about it, each as sentences. */
export interface Trouble {
  detail: string;
  fix: string;
}

export interface ListenerFault extends Trouble {
  /** A default port that something else has, or ICMP. Any other fault means that the witness is down. */
  skippable: boolean;
  port: number;
  /**
   * Set for a vacant port: a default one that the witness may not have, and that no other program
   * has. It is still tried, since a wall can show there. This port takes its control.
   */
  substitute?: Listener | undefined;
  reason: string;
}

export function listenerFault(trouble: Trouble, port = 0, skippable = false): ListenerFault {
  return { ...trouble, skippable, port, reason: `${trouble.detail} ${trouble.fix}` };
}

export function overloaded({ name }: WitnessConfig): Trouble {
  return {
    detail: `Witness ${name} was overloaded, and may have missed the token.`,
    fix: "Audit again. If it goes on, limit who may reach its ports.",
  };
}

/** One witness during one audit. */
export interface Watch {
  witness: WitnessConfig;
  faultOf(listener: Listener): ListenerFault | undefined;
  /** Why a token may have come unheard since the watch began. */
  trouble(): Trouble | undefined;
  /** For a witness elsewhere: registers the tokens, and fetches what it has heard. */
  catchUp?(newTokens: readonly string[]): Promise<void>;
  end?(tokens: readonly string[]): void;
}

/** What the witnesses could hear during one audit. */
export interface Shift {
  watches: Watch[];
  faultOf(witness: WitnessConfig, listener: Listener): ListenerFault | undefined;
}
