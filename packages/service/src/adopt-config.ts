import type { Config, SandboxIndexEntry } from "@fencewalk/core";
import { probeVersion } from "@fencewalk/engine";
import type { Candidate, ProfilePolicy } from "@fencewalk/store";
import { findingRules } from "./finding-rules.ts";
import { policyHashOf } from "./policies.ts";
import type { Service } from "./service.ts";

/** Long enough for a fleet that starts all at once to show which config it has. */
const RETURN_AFTER_MS = 30_000;

function stored(entry: SandboxIndexEntry, config: Config, probes: string): ProfilePolicy["policy"] {
  const { schedule, timezone, spreadMs, blindAfter, pool } = entry;
  const policyHash = policyHashOf(entry, probes);
  return {
    schedule,
    timezone,
    spreadMs,
    blindAfter,
    pool,
    policyHash,
    ...findingRules(entry, config),
  };
}

/** Brings the record in line with this process's config, unless a later config has replaced that. */
export async function adoptConfig(
  service: Service,
  mayReturn: Candidate["mayReturn"] = "always",
): Promise<void> {
  const { store, announcer, config, configHash: hash, identity, clock, log } = service;
  const probes = probeVersion(service.catalogue);
  const { entries } = config.sandboxIndex;
  const sandboxes = entries.flatMap((entry) =>
    entry.profile ? [] : { name: entry.name, ...stored(entry, config, probes) },
  );
  const profiles = entries.flatMap((entry) =>
    entry.profile ? { ...entry.profile, policy: stored(entry, config, probes) } : [],
  );
  const candidate = { hash, host: identity.host, sandboxes, profiles, mayReturn };
  const retired = await store.adoptConfig(candidate, clock.now(), announcer);
  if (!retired) {
    log.warn({ config: hash }, "did not adopt this config, since a later one has replaced it");
    return;
  }
  log.info({ config: hash, retired: retired.length }, "adopted the config");
  for (const sandbox of retired)
    log.warn({ sandbox }, "retired a sandbox that is not in the config");
}

/** Only a worker has the variables, so only it can tell that their values may be new. */
export async function renewChangedSandboxes({ store, policies, clock }: Service): Promise<void> {
  const changed = [...policies.values()].filter(({ usesVariables }) => usesVariables);
  if (changed.length === 0) return;
  const names = changed.flatMap(({ sandbox, profile }) => (profile ? [] : sandbox.name));
  const profiles = changed.flatMap(({ profile }) => profile?.name ?? []);
  await store.renewSandboxes({ names, profiles }, clock.now());
}

/** Makes a scheduler's chore that finishes a change of config, once the fleet has made it. */
export function configWatch(): (service: Service) => Promise<void> {
  let unopposedSince: number | undefined;
  return async (service) => {
    const { store, clock, configHash } = service;
    const current = (await store.currentConfig())?.hash;
    const live = (await store.listProcesses(clock.now())).filter(({ alive }) => alive);
    const holders = live.filter((each) => each.configHash === current);
    const isUnopposed = current !== configHash && holders.length === 0;
    unopposedSince = isUnopposed ? (unopposedSince ?? performance.now()) : undefined;
    if (unopposedSince === undefined || performance.now() - unopposedSince < RETURN_AFTER_MS)
      return;
    await service.reloadGate.pass(() => adoptConfig(service, "unopposed"));
  };
}
