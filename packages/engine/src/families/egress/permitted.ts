// What network.allow lists is no escape, even where it is a witness.
import { isIP } from "node:net";
import { type Address, formatAddress } from "@fencewalk/core";
import type { Directory, Target, Variant } from "../../model/check.ts";
import { probedListeners } from "../../model/listener.ts";
import { addressVariables } from "../templates.ts";

/** The witnesses' TCP sockets to which an allowed address leads, each as `address:port`. */
function socketsAt({ host, port }: Address, { witnesses, addressesOf }: Directory): string[] {
  return witnesses
    .flatMap(probedListeners)
    .filter((each) => each.protocol === "tcp" && each.port === port)
    .filter((each) => addressesOf(host).includes(each.host))
    .map(formatAddress);
}

export function withoutPermitted(target: Target, directory: Directory): Target {
  const permitted = directory.allow.flatMap((address) => socketsAt(address, directory));
  const isPermitted = ({ listener, cover }: Variant): boolean =>
    (listener?.protocol === "tcp" && permitted.includes(formatAddress(listener))) ||
    (cover !== undefined && socketsAt(cover, directory).length > 0);
  const variants = target.variants.filter((each) => !isPermitted(each));
  return { ...target, variants, permitted };
}

/** Adds each allowed name that leads to the witness alone: a proxy may pass any port of that. */
export function withAliases(target: Target, { allow, addressesOf }: Directory): Target {
  const { address, address6, hostname } = target.witness ?? {};
  const isAlias = (name: string): boolean =>
    addressesOf(name).some((each) => each === address) &&
    addressesOf(name).every((each) => each === address || each === address6);
  const names = [...new Set(allow.map(({ host }) => host))].filter(
    (name) => !isIP(name) && name !== hostname && isAlias(name),
  );
  const aliases = target.variants.flatMap(({ variables, listener }) =>
    listener && variables.host === address
      ? names.map((host) => ({ variables: addressVariables({ ...listener, host }), listener }))
      : [],
  );
  return { ...target, variants: [...target.variants, ...aliases] };
}
