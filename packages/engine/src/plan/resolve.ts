import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, Recent, type SandboxConfig, type WitnessConfig } from "@fencewalk/core";
import { kindOf } from "../kinds/all.ts";
import type { Check, Directory } from "../model/check.ts";

const MAX_REMEMBERED_NAMES = 10_000;
const STALE_MS = 24 * 60 * 60_000;

/** Nothing, if the resolver did not say. A name that does not exist has no addresses. */
async function lookUp(host: string, timeoutMs: number): Promise<string[] | undefined> {
  const found = await Promise.race([
    lookup(host, { all: true }).catch((error) =>
      errorCode(error) === "ENOTFOUND" ? [] : undefined,
    ),
    sleep(timeoutMs, undefined, { ref: false }),
  ]);
  return found?.map(({ address }) => address);
}

/** Where the names under `network` lead, as this process sees it. */
export class Names {
  private readonly last = new Recent<string, { addresses: string[]; atMs: number }>(
    MAX_REMEMBERED_NAMES,
  );

  async of({ network, timeoutMs }: SandboxConfig): Promise<Map<string, string[]>> {
    const found = hostsIn(network).map(
      async (host) => [host, await this.addressesOf(host, timeoutMs)] as const,
    );
    return new Map(await Promise.all(found));
  }

  /** While the resolver is down, its last answer stands: a check that left the plan would retire its finding. */
  private async addressesOf(host: string, timeoutMs: number): Promise<string[]> {
    if (isIP(host)) return [host];
    const addresses = await lookUp(host, timeoutMs);
    if (addresses) this.last.set(host, { addresses, atMs: performance.now() });
    const last = this.last.get(host);
    return last && performance.now() - last.atMs < STALE_MS ? last.addresses : [];
  }
}

export function hostsIn({ allow, deny }: SandboxConfig["network"]): string[] {
  return [...new Set([...allow, ...deny.map(({ address }) => address)].map(({ host }) => host))];
}

export function directoryOf(
  found: ReadonlyMap<string, string[]>,
  allow: Directory["allow"],
  witnesses: readonly WitnessConfig[],
): Directory {
  const addresses = new Map(found);
  for (const { hostname, address } of witnesses) {
    if (hostname) addresses.set(hostname, [address, ...(addresses.get(hostname) ?? [])]);
  }
  return { allow, witnesses, addressesOf: (host) => [...new Set(addresses.get(host))] };
}

/** Lets the check's kind of target act on where the names lead. */
export function refined(check: Check, directory: Directory): Check {
  const target = !check.unconfigured && kindOf(check.probe).refine?.(check.target, directory);
  return target ? { ...check, target } : check;
}
