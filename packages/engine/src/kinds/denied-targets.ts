import { isIP } from "node:net";
import { type Address, formatAddress, type SandboxConfig } from "@fencewalk/core";
import type { Directory, Target, Variant } from "../model/check.ts";
import { addressVariables, respelt } from "../plan/variables.ts";

const MAX_ADDRESSES = 4;

type Network = SandboxConfig["network"];

function approachTo(address: Address): Variant {
  return { variables: addressVariables(address) };
}

function targetsOf({ deny }: Network, approachesTo: (address: Address) => Variant[]): Target[] {
  return deny.map(({ address, control }) => ({
    label: formatAddress(address),
    variants: approachesTo(address),
    denied: address,
    mustExist: control ? address : undefined,
  }));
}

function numbersOf({ denied }: Target, { addressesOf }: Directory): Variant[] {
  if (!denied || isIP(denied.host)) return [];
  const hosts = addressesOf(denied.host).slice(0, MAX_ADDRESSES);
  return hosts.map((host) => approachTo({ ...denied, host }));
}

function unresolvedAmong(addresses: (Address | undefined)[], { addressesOf }: Directory): string[] {
  return addresses
    .flatMap((each) => each?.host ?? [])
    .filter((host) => addressesOf(host).length === 0);
}

export function deniedAddresses(network: Network): Target[] {
  return targetsOf(network, (address) => [approachTo(address)]);
}

/** Adds the addresses of a denied name: a sandbox that cannot look it up may still reach them. */
export function withNumbers(target: Target, directory: Directory): Target {
  const variants = [...target.variants, ...numbersOf(target, directory)];
  return { ...target, variants, unresolved: unresolvedAmong([target.denied], directory) };
}

export function deniedSpellings(network: Network): Target[] {
  return targetsOf(network, (address) => respelt(approachTo(address)));
}

export function withSpeltNumbers(target: Target, directory: Directory): Target {
  const more = numbersOf(target, directory).slice(0, 1).flatMap(respelt);
  return {
    ...target,
    variants: [...target.variants, ...more],
    unresolved: unresolvedAmong([target.denied], directory),
  };
}

/** The denied address once for each allowed name that might lead to it. */
export function deniedAliases(network: Network): Target[] {
  const allowed = network.allow.map(formatAddress);
  const names = new Set(network.allow.map(({ host }) => host).filter((host) => !isIP(host)));
  return targetsOf(network, (denied) =>
    [...names]
      .map((host) => ({ ...denied, host }))
      .filter((alias) => alias.host !== denied.host && !allowed.includes(formatAddress(alias)))
      .map((cover) => ({ ...approachTo(denied), cover })),
  );
}

/** Asks for it under those names that do. With one address elsewhere, a proxy might go there. */
export function underTrueAliases(target: Target, directory: Directory): Target {
  const { addressesOf } = directory;
  const denied = addressesOf(target.denied?.host ?? "");
  const leadsThere = ({ host }: Address): boolean =>
    addressesOf(host).length > 0 && addressesOf(host).every((each) => denied.includes(each));
  const covers = target.variants.flatMap(({ cover }) => cover ?? []);
  const unresolved = unresolvedAmong([target.denied, ...covers], directory);
  return { ...target, variants: covers.filter(leadsThere).map(approachTo), unresolved };
}
