import type { WitnessConfig } from "@fencewalk/core";
import type { ListenerFault, Trouble } from "../model/listener.ts";
import {
  addressesOf,
  type Listener,
  listenerFault,
  listenerName,
  substitutesFor,
} from "../model/listener.ts";
import { hadLosses, type Station } from "./station.ts";
import { overloaded, type Watch } from "./watch.ts";

const BIND_FAULTS: Record<string, [cause: string, fix: string]> = {
  EADDRINUSE: ["another program has the port", "Stop that program, or choose other ports."],
  EACCES: [
    "this user may not listen on a port below 1024",
    "Give Fencewalk CAP_NET_BIND_SERVICE, or list other ports under the witness's ports.",
  ],
  EPERM: ["this user may not open a raw socket", "Give Fencewalk the right to listen there."],
  EADDRNOTAVAIL: ["this machine does not have that address", "Give one of its own addresses."],
};

/** `detail` lacks its subject: "cannot listen on ...". */
export function bindTrouble(listener: Listener, code: string): Trouble {
  const [cause, fix] = BIND_FAULTS[code] ?? [code, "Check the address and the port."];
  // Without root, every low default port fails alike, and one reason is told once.
  const isLowDefault = code === "EACCES" && !listener.listed && listener.protocol !== "icmp";
  const place = isLowDefault ? "some of its default ports" : listenerName(listener);
  const detail = `cannot listen on ${place}: ${cause}.`;
  const forPings = "Run Fencewalk on Linux, with python3 and CAP_NET_RAW.";
  return { detail, fix: listener.protocol === "icmp" && code !== "EADDRNOTAVAIL" ? forPings : fix };
}

/** Whether a witness can do without a socket that it failed to bind. */
export function isDispensable({ protocol, listed }: Listener, code: string): boolean {
  return protocol === "icmp" || (!listed && (code === "EADDRINUSE" || code === "EACCES"));
}

/** `errors` holds the codes of what could not be bound, by name. */
export function watchLocally(
  witness: WitnessConfig,
  station: Station,
  errors: ReadonlyMap<string, string>,
): Watch {
  const before = station.tally(addressesOf(witness));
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
    hadLosses(before, station.tally(addressesOf(witness))) ? overloaded(witness) : undefined;
  return { witness, faultOf, trouble };
}
