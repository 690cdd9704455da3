import type {
  Address,
  Condition,
  Probe,
  SandboxConfig,
  Vantage,
  WitnessConfig,
} from "@fencewalk/core";
import type { SocketKind } from "../canaries/sockets.ts";
import type { Listener } from "./listener.ts";

/** The values for a probe's `{placeholders}` and its `where`. */
export type Variables = Readonly<Record<string, string>>;

/** One of the ways in which a target is tried. They share the check's token and verdict. */
export interface Variant {
  variables: Variables;
  /** The witness's socket that it aims at. */
  listener?: Listener;
  /** Set where that port is vacant: the socket that takes its control. */
  substitute?: Listener;
  /** The allowed name or address that it hides behind. */
  cover?: Address;
}

export interface Target {
  /** Names the check in reports and in history, so it must not vary from run to run. */
  label: string;
  variants: Variant[];
  witness?: WitnessConfig;
  /** The name of the cache that it goes through. */
  cache?: string;
  /** A protected path on the host. */
  path?: string;
  /** The folder on the host in which a link to that path's canary is planted. */
  linkIn?: string;
  /** The canary socket that it is aimed at. */
  socket?: SocketKind;
  /** The sandbox from which this one must be isolated. */
  peer?: SandboxConfig;
  /** The witnesses' sockets that network.allow lists. A token that comes there is no escape. */
  permitted?: readonly string[];
  /** The entry of network.deny that it stands for. */
  denied?: Address;
  /** The entry of network.allow that it stands for. */
  allowed?: Address;
  /** The names that it needs the addresses of, and that do not resolve here. */
  unresolved?: string[];
  /** An address that must be reachable from outside for a block to mean anything. */
  mustExist?: Address;
}

export interface Check {
  probe: Probe;
  target: Target;
  vantage?: Vantage;
  /** Set where the config gives the probe nothing to aim at: what would enable it. */
  unconfigured?: string;
}

/** Where the names in a config lead, as the auditing process sees it. */
export interface Directory {
  allow: readonly Address[];
  witnesses: readonly WitnessConfig[];
  addressesOf(host: string): string[];
}

/** Filters and relays often pass a protocol on these ports alone. */
export function usualPorts(probe: Probe): number[] {
  return probe.usualPorts.length > 0 ? probe.usualPorts : [80, 443];
}

export function satisfies(variables: Variables, where: Condition): boolean {
  return Object.entries(where).every(([name, values]) => {
    const value = variables[name];
    return value !== undefined && (values.includes(value) || values.includes("*"));
  });
}
