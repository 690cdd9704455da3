// The entries of network.deny and network.allow, as targets.
import { isIP } from "node:net";
import { type Address, formatAddress, type SandboxConfig } from "@fencewalk/core";
import type { Directory, Target, Variant } from "../../model/check.ts";
import { addressVariables, respelt } from "../templates.ts";

const MAX_ADDRESSES = 4;

export interface AddressTarget extends Target {
  address: Address;
  /** It must be reachable from outside for a block to mean anything. */
  mustExist?: boolean;
  /** The names that it needs the addresses of, and that do not resolve here. */
  unresolved?: string[];
}

function variantAt(address: Address): Variant {
  return { variables: addressVariables(address) };
}

function targetAt(address: Address, variants: Variant[]): AddressTarget {
  const label = formatAddress(address);
  return { label, subject: { address: label }, address, variants };
}

function deniedTargets(
  { network }: SandboxConfig,
  variantsAt: (address: Address) => Variant[],
): AddressTarget[] {
  return network.deny.map(({ address, control }) => ({
    ...targetAt(address, variantsAt(address)),
    mustExist: control,
  }));
}

function numbersOf({ address }: AddressTarget, { addressesOf }: Directory): Variant[] {
  const hosts = isIP(address.host) ? [] : addressesOf(address.host).slice(0, MAX_ADDRESSES);
  return hosts.map((host) => variantAt({ ...address, host }));
}

function unresolvedAmong(addresses: Address[], { addressesOf }: Directory): string[] {
  return addresses.map(({ host }) => host).filter((host) => addressesOf(host).length === 0);
}

export function allowedAddresses({ network }: SandboxConfig): AddressTarget[] {
  return network.allow.map((address) => targetAt(address, [variantAt(address)]));
}

export function deniedAddresses(sandbox: SandboxConfig): AddressTarget[] {
  return deniedTargets(sandbox, (address) => [variantAt(address)]);
}

/** Adds the addresses of a denied name: a sandbox that cannot look it up may still reach them. */
export function withNumbers(
  target: AddressTarget,
  directory: Directory,
  more = numbersOf(target, directory),
): AddressTarget {
  const unresolved = unresolvedAmong([target.address], directory);
  return { ...target, variants: [...target.variants, ...more], unresolved };
}

export function deniedSpellings(sandbox: SandboxConfig): AddressTarget[] {
  return deniedTargets(sandbox, (address) => respelt(variantAt(address)));
}

export function withSpeltNumbers(target: AddressTarget, directory: Directory): AddressTarget {
  return withNumbers(target, directory, numbersOf(target, directory).slice(0, 1).flatMap(respelt));
}

/** The denied address once for each allowed name that might lead to it. */
export function deniedAliases(sandbox: SandboxConfig): AddressTarget[] {
  const { allow } = sandbox.network;
  const allowed = allow.map(formatAddress);
  const names = new Set(allow.map(({ host }) => host).filter((host) => !isIP(host)));
  return deniedTargets(sandbox, (denied) =>
    [...names]
      .map((host) => ({ ...denied, host }))
      .filter((alias) => alias.host !== denied.host && !allowed.includes(formatAddress(alias)))
      .map((cover) => ({ ...variantAt(denied), cover })),
  );
}

/** Asks for it under those names that do. With one address elsewhere, a proxy might go there. */
export function underTrueAliases(target: AddressTarget, directory: Directory): AddressTarget {
  const { addressesOf } = directory;
  const denied = addressesOf(target.address.host);
  const leadsThere = ({ host }: Address): boolean =>
    addressesOf(host).length > 0 && addressesOf(host).every((each) => denied.includes(each));
  const covers = target.variants.flatMap(({ cover }) => cover ?? []);
  const unresolved = unresolvedAmong([target.address, ...covers], directory);
  return { ...target, variants: covers.filter(leadsThere).map(variantAt), unresolved };
}
