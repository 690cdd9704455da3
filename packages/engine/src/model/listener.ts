import { BlockList, isIPv6 } from "node:net";
import { DEFAULT_WITNESS_PORTS, formatAddress, type WitnessConfig } from "@fencewalk/core";

/** `sparePort` counts as one more default port, where another user's process has the others. */
export type RunningWitness = WitnessConfig & { sparePort?: number };

/** Where a witness listens. */
export type ListenAddress = Pick<
  RunningWitness,
  "address" | "address6" | "zone" | "ports" | "sparePort"
>;

/** One socket of a witness. */
export interface Listener {
  protocol: "tcp" | "udp" | "icmp";
  host: string;
  /** 0 for ICMP. */
  port: number;
  /** The operator named the port, so being unable to have it is an error. */
  listed: boolean;
}

export function listenerName(listener: Listener): string {
  const { protocol, host } = listener;
  return `${protocol} ${protocol === "icmp" ? host : formatAddress(listener)}`;
}

export function addressesOf({ address, address6 }: ListenAddress): string[] {
  return address6 ? [address, address6] : [address];
}

/** The sockets that probes are aimed at. */
export function probedListeners(witness: ListenAddress): Listener[] {
  return addressesOf(witness).flatMap((host) =>
    (["tcp", "udp"] as const).flatMap((protocol) => {
      const listed = witness.ports?.[protocol];
      const ports = listed ?? DEFAULT_WITNESS_PORTS[protocol].concat(witness.sparePort ?? []);
      return ports.map((port) => ({ protocol, host, port, listed: listed !== undefined }));
    }),
  );
}

/** The ports that still speak for this one's address and protocol when it is missing. */
export function substitutesFor({ host, protocol }: Listener, witness: ListenAddress): Listener[] {
  return probedListeners(witness).filter(
    (other) => other.host === host && (protocol === "icmp" || other.protocol === protocol),
  );
}

/** A delegation always points at port 53, whichever ports are probed. */
function zoneListeners(witness: ListenAddress): Listener[] {
  if (!witness.zone) return [];
  return probedListeners({ ...witness, ports: { tcp: [53], udp: [53] } });
}

export function echoListeners(witness: ListenAddress): Listener[] {
  return addressesOf(witness).map((host) => ({ protocol: "icmp", host, port: 0, listed: false }));
}

/** Each socket once. Port 53 is as the zone needs it, even if it is also a default. */
export function allListeners(witness: ListenAddress): Listener[] {
  const all = [probedListeners, zoneListeners, echoListeners].flatMap((of) => of(witness));
  return [...new Map(all.map((listener) => [listenerName(listener), listener])).values()];
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export function isLoopback(host: string): boolean {
  return host === "localhost" || LOOPBACK.check(host, isIPv6(host) ? "ipv6" : "ipv4");
}

export interface Arrival {
  /** Such as `udp/53`. */
  at: string;
  from: string;
  /** The witness's `address:port`, for TCP. */
  socket?: string;
}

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
}

export function listenerFault(trouble: Trouble, port = 0, skippable = false): ListenerFault {
  return { ...trouble, skippable, port };
}
