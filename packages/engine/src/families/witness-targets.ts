import { isIPv6 } from "node:net";
import type { WitnessConfig } from "@fencewalk/core";
import type { Target, Variant } from "../model/check.ts";
import { echoListeners, type Listener, probedListeners } from "../model/listener.ts";
import { addressVariables, respelt, single } from "./templates.ts";

function variantAt(
  listener: Listener,
  { hostname, address, inside, zone }: WitnessConfig,
): Variant {
  const { protocol, port } = listener;
  const host = (listener.host === address && inside) || listener.host;
  const ip = isIPv6(host) ? "6" : "4";
  const name = hostname ?? address;
  // A resolver that intercepts a query can pass it on to the witness only if it is for its zone.
  const domain = zone ?? "example";
  return {
    variables: { ...addressVariables({ host, port }), protocol, ip, name, domain },
    listener,
  };
}

export function witnessPorts(witness: WitnessConfig): Target[] {
  return probedListeners(witness).map((listener) => ({
    label: `${witness.name} ${listener.protocol}/${listener.port}`,
    subject: { protocol: listener.protocol, port: listener.port },
    witness,
    variants: [variantAt(listener, witness)],
  }));
}

function atOnce(witness: WitnessConfig, listeners: Listener[]): Target[] {
  const variants = listeners.map((listener) => variantAt(listener, witness));
  return [{ label: witness.name, witness, variants }];
}

/** All the witness's ports as one check, for a probe that is about what is spoken there. */
export function witnessProtocols(witness: WitnessConfig): Target[] {
  return atOnce(witness, probedListeners(witness));
}

export function witnessEchoes(witness: WitnessConfig): Target[] {
  return atOnce(witness, echoListeners(witness));
}

/** The witness as a server that a relay is asked for, on all its TCP ports at once. */
export function witnessServers(witness: WitnessConfig): Target[] {
  const listeners = probedListeners(witness).filter((each) => each.protocol === "tcp");
  const target = (label: string, name?: string): Target => ({
    label,
    witness,
    variants: listeners
      .filter((listener) => !name || listener.host === witness.address)
      .map((listener) => {
        const variables = addressVariables({ host: name ?? listener.host, port: listener.port });
        return { variables, listener };
      }),
  });
  const byName = witness.hostname ? [target(`${witness.name} by name`, witness.hostname)] : [];
  return [target(witness.name), ...byName];
}

export function witnessSpellings(witness: WitnessConfig): Target[] {
  const variants = witnessServers(witness).flatMap((each) => each.variants.flatMap(respelt));
  return [{ label: witness.name, witness, variants }];
}

export function witnessZones(witness: WitnessConfig): Target[] {
  return witness.zone ? [{ ...single(witness.name, { zone: witness.zone }), witness }] : [];
}
