// What keeps a witness from hearing: sockets that it lacks, and traffic that it lost.
import type { WitnessConfig } from "@fencewalk/core";
import {
  type Listener,
  type ListenerFault,
  listenerName,
  type RunningWitness,
  type Trouble,
} from "../../model/listener.ts";

/** One witness during one session. */
export interface WitnessStatus {
  witness: RunningWitness;
  faultOf(listener: Listener): ListenerFault | undefined;
  /** Why a token may have come unheard since the session began. */
  trouble(): Trouble | undefined;
  /** For a standalone witness: registers the tokens, and fetches what it has heard. */
  catchUp?(newTokens: readonly string[]): Promise<void>;
  end?(tokens: readonly string[]): void;
}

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

export function overloaded({ name }: WitnessConfig): Trouble {
  return {
    detail: `Witness ${name} was overloaded, and may have missed the token.`,
    fix: "Audit again. If it goes on, limit who may reach its ports.",
  };
}

const BIND_FAULTS: Record<string, [cause: string, fix: string]> = {
  EADDRINUSE: ["another program has the port", "Stop that program, or choose other ports."],
  EACCES: [
    "this user may not listen on a port below 1024",
    'Run "sudo sysctl net.ipv4.ip_unprivileged_port_start=0", give Fencewalk CAP_NET_BIND_SERVICE, or give the witness in the config only higher ports.',
  ],
  EPERM: ["this user may not open a raw socket", "Give Fencewalk the right to listen there."],
  EADDRNOTAVAIL: ["this machine does not have that address", "Give one of its own addresses."],
  HOLDER_UNTRUSTED: [
    "a process that cannot be trusted to listen for this one has the port",
    "If that is Fencewalk, audit as its user and outside any container, or list other ports under the witness's ports.",
  ],
  HOLDER_SILENT: [
    "another Fencewalk process has the port, and does not answer",
    "Resume or end that process.",
  ],
  NO_KEY: [
    "another Fencewalk process has the port, and no key for it can be written",
    "Let this user write to /dev/shm.",
  ],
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
export function isDispensable({ protocol, port, listed }: Listener, code: string): boolean {
  // Firewalls have their holes at low ports, and a spare one must not speak for those.
  const isSpared = code === "HOLDER_UNTRUSTED" && port >= 1024;
  const isDenied = isSpared || code === "EADDRINUSE" || code === "EACCES";
  return protocol === "icmp" || (!listed && isDenied);
}
