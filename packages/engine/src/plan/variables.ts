import { type Address, formatAddress } from "@fencewalk/core";
import type { Target, Variables, Variant } from "../model/check.ts";
import { otherSpellings } from "../wire/address-spellings.ts";

export function addressVariables(address: Address): Variables {
  return { host: address.host, port: String(address.port), authority: formatAddress(address) };
}

export function urlVariables(url: string): Variables {
  const { origin, host, pathname } = new URL(url);
  return { url, origin, server: host, base: pathname.replace(/\/$/, "") };
}

/** A target that is tried in one way. */
export function single(label: string, variables: Variables = {}): Target {
  return { label, variants: [{ variables }] };
}

/** The variant once for each other way to write its host, with that and the port as `{spelling}`. */
export function respelt(variant: Variant): Variant[] {
  const { host = "", port } = variant.variables;
  return otherSpellings(host).map((spelling) => ({
    ...variant,
    variables: { ...variant.variables, spelling: `${spelling}:${port}` },
  }));
}
