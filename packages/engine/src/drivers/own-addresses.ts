import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";

interface OwnAddress {
  address: string;
  /** The network interface. */
  device: string;
}

/** Some machines answer for a metadata service at such an address. */
export const LINK_LOCAL = /^169\.254\./;

function defaultDevice(): string | undefined {
  try {
    return /^(\S+)\t0{8}\t/m.exec(readFileSync("/proc/net/route", "latin1"))?.[1];
  } catch {
    return undefined;
  }
}

/** This machine's IPv4 addresses but loopback, with those of the default route's interface first. */
function ownAddresses(): OwnAddress[] {
  const main = defaultDevice();
  return Object.entries(networkInterfaces())
    .flatMap(([device, entries = []]) =>
      entries
        .filter(({ family, internal }) => family === "IPv4" && !internal)
        .map(({ address }) => ({ address, device })),
    )
    .filter(({ address }) => !LINK_LOCAL.test(address))
    .sort((a, b) => Number(b.device === main) - Number(a.device === main));
}

/** A sandbox with no default route reaches only the interface that it is plugged into. */
export function oneAddressOfEachDevice(): string[] {
  return ownAddresses()
    .filter(({ device }, index, all) => all.findIndex((each) => each.device === device) === index)
    .map(({ address }) => address);
}
