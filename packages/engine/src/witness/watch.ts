import type { WitnessConfig } from "@fencewalk/core";
import type { Listener, ListenerFault, Trouble } from "../model/listener.ts";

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
