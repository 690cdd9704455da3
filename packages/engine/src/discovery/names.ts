import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, type SandboxConfig, type WitnessConfig } from "@fencewalk/core";
import QuickLRU from "quick-lru";
import type { Directory } from "../model/check.ts";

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

export function hostsIn({ allow, deny }: SandboxConfig["network"]): string[] {
  return [...new Set([...allow, ...deny.map(({ address }) => address)].map(({ host }) => host))];
}

/** Where the names under `network` lead, as this process sees it. They are looked up for each audit. */
export class Names {
  /** While the resolver is down, its last answer stands: a check that left the plan would retire its finding. */
  private readonly last = new QuickLRU<string, string[]>({
    maxSize: MAX_REMEMBERED_NAMES,
    maxAge: STALE_MS,
  });

  async directoryOf(
    { network, timeoutMs }: SandboxConfig,
    witnesses: readonly WitnessConfig[],
  ): Promise<Directory> {
    const found = hostsIn(network).map(async (host) => {
      const fresh = isIP(host) ? [host] : await lookUp(host, timeoutMs);
      if (fresh) this.last.set(host, fresh);
      return [host, fresh ?? this.last.get(host) ?? []] as const;
    });
    const addresses = new Map(await Promise.all(found));
    for (const { hostname, address } of witnesses) {
      if (hostname) addresses.set(hostname, [address, ...(addresses.get(hostname) ?? [])]);
    }
    const addressesOf = (host: string): string[] => [...new Set(addresses.get(host))];
    return { allow: network.allow, witnesses, addressesOf };
  }
}
