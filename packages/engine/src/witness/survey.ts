import type { WitnessConfig } from "@fencewalk/core";
import type { Trouble } from "../model/listener.ts";
import { allListeners } from "../model/listener.ts";
import type { Witnesses } from "./witnesses.ts";

export interface WitnessState {
  witness: WitnessConfig;
  trouble: Trouble | undefined;
}

/** Whether each witness listens on its ports, as an audit that began now would find. It sends no token. */
export async function surveyWitnesses(witnesses: Witnesses): Promise<WitnessState[]> {
  const { watches } = await witnesses.beginShift();
  return watches.map((watch) => {
    const faults = allListeners(watch.witness).flatMap((listener) => watch.faultOf(listener) ?? []);
    watch.end?.([]);
    return { witness: watch.witness, trouble: faults.find(({ skippable }) => !skippable) };
  });
}
