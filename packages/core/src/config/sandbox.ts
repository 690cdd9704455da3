import { posix } from "node:path";
import { DEFAULT_BLIND_AFTER } from "../blindness.ts";
import { DEFAULT_RESOLVE_AFTER } from "../findings.ts";
import { DEFAULT_SCHEDULE } from "../schedule.ts";
import { DEFAULT_POOL, FAMILIES, type Family } from "../vocabulary.ts";
import { type CacheConfig, cacheTimeoutMs } from "./cache.ts";
import { type DriverConfig, resolveDriver } from "./driver.ts";
import type { DriverEntry } from "./driver-schema.ts";
import { farPath, leavesThisMachine } from "./far-files.ts";
import { absolute, type Folders } from "./folders.ts";
import type { Acceptance, MetadataConfig, SandboxEntry, Settings } from "./schema.ts";
import type { Address, Requirement } from "./values.ts";

const DEFAULT_TIMEOUT_MS = 2000;
const DEFAULT_SPREAD_MS = 5 * 60_000;

/** When a sandbox is audited, by whom, and what becomes of its findings. */
export interface ScheduleSettings {
  schedule: string;
  timezone: string;
  /** The most by which its audits are put off, so that a fleet does not start at once. */
  spreadMs: number;
  blindAfter: number;
  pool: string;
  labels: Record<string, string>;
  accept: Acceptance[];
  /** How many contained audits in a row resolve a finding. */
  resolveAfter: number;
}

/** A sandbox with its profile and the defaults applied, and every path absolute or in a far host's `~`. */
export interface SandboxConfig extends ScheduleSettings {
  name: string;
  driver: DriverConfig;
  /** How many instances are audited. Unset for a selector that is audited whole. */
  sample?: number;
  watch?: true;
  twin?: DriverConfig;
  runtime: NonNullable<Settings["runtime"]>;
  boundary: NonNullable<Settings["boundary"]>;
  host?: Settings["host"];
  require: Requirement[];
  timeoutMs: number;
  families: Family[];
  network: { proxy?: string; allow: Address[]; deny: { address: Address; control: boolean }[] };
  files: {
    workspace?: { host: string; inside: string };
    secret: string[];
    readOnly: string[];
    /** Unset unless the config says what is meant to be shared, which may be nothing. */
    shared?: string[];
    /** The secret paths that are given `control: false`. */
    mayBeAbsent?: string[];
    /** The paths that are written with `~`, where sudo has made that root's home. */
    inRootsHome?: string[];
    /** Reaches the host that the paths are on, if that is not this machine. */
    via?: DriverConfig;
  };
  metadata: MetadataConfig[];
  /** The config has `metadata: []`, and does not merely leave it out. */
  hasNoMetadata?: true;
  caches: CacheConfig[];
  /** Names of sandboxes, or `self`. */
  isolatedFrom: string[];
  /** Those sandboxes, without peers of their own. */
  peers: SandboxConfig[];
}

export function resolveScheduleSettings(
  own: Settings,
  profile: Settings | undefined,
): ScheduleSettings {
  return {
    schedule: own.schedule ?? profile?.schedule ?? DEFAULT_SCHEDULE,
    timezone: own.timezone ?? profile?.timezone ?? "UTC",
    spreadMs: own.spread ?? profile?.spread ?? DEFAULT_SPREAD_MS,
    blindAfter: own.blindAfter ?? profile?.blindAfter ?? DEFAULT_BLIND_AFTER,
    pool: own.pool ?? profile?.pool ?? DEFAULT_POOL,
    labels: { ...profile?.labels, ...own.labels },
    accept: [...own.accept, ...(profile?.accept ?? [])],
    resolveAfter: own.resolveAfter ?? profile?.resolveAfter ?? DEFAULT_RESOLVE_AFTER,
  };
}

/** The sandbox's own keys win over its profile's; accept, deny and path lists add up. */
export function resolveSandbox(
  own: SandboxEntry,
  profile: Settings | undefined,
  driver: DriverEntry,
  folders: Folders,
): SandboxConfig {
  const either = <T>(pick: (settings: Settings) => T | undefined): T | undefined =>
    pick(own) ?? (profile && pick(profile));
  const both = <T>(pick: (settings: Settings) => T[] | undefined): T[] => [
    ...(pick(own) ?? []),
    ...((profile && pick(profile)) ?? []),
  ];
  const via = either((each) => each.files?.via);
  const host = either((each) => each.host);
  const onHost = (path: string): string =>
    via || (leavesThisMachine({ driver, host }) && path.startsWith("~"))
      ? farPath(path)
      : absolute(path, folders);
  const paths = (written: string[]): string[] => [...new Set(written.map(onHost))];
  const secrets = both((each) => each.files?.secret);
  const [secret, readOnly] = [
    secrets.map(({ path }) => path),
    both((each) => each.files?.readOnly),
  ];
  const mayBeAbsent = paths(secrets.flatMap(({ path, control }) => (control ? [] : path)));
  const inRootsHome = paths(
    [...secret, ...readOnly].filter((path) => folders.sudoUser && /^~(\/|$)/.test(path)),
  ).filter((path) => path.startsWith("/"));
  const control = either((each) => each.control);
  const workspace = either((each) => each.files?.workspace);
  return {
    name: own.name,
    driver: resolveDriver(
      driver,
      folders,
      either((each) => each.target),
    ),
    sample: either((each) => each.sample) ?? (driver.selector ? undefined : 1),
    ...(either((each) => each.watch) && { watch: true as const }),
    twin: control && resolveDriver(control.driver, folders, control.target),
    ...resolveScheduleSettings(own, profile),
    runtime: either((each) => each.runtime) ?? "auto",
    boundary: either((each) => each.boundary) ?? "container",
    ...(host && { host }),
    require: either((each) => each.require) ?? [],
    timeoutMs:
      either((each) => each.timeout) ??
      cacheTimeoutMs(either((each) => each.caches)) ??
      DEFAULT_TIMEOUT_MS,
    families: either((each) => each.families) ?? [...FAMILIES],
    network: {
      proxy: either((each) => each.network?.proxy),
      allow: either((each) => each.network?.allow) ?? [],
      deny: both((each) => each.network?.deny),
    },
    files: {
      workspace: workspace && {
        host: onHost(workspace.host),
        inside: posix.resolve("/", workspace.inside),
      },
      secret: paths(secret),
      readOnly: paths(readOnly),
      ...(either((each) => each.files?.shared) && {
        shared: paths(both((each) => each.files?.shared)),
      }),
      ...(mayBeAbsent.length > 0 && { mayBeAbsent }),
      ...(inRootsHome.length > 0 && { inRootsHome }),
      via: via && resolveDriver(via, folders),
    },
    metadata: either((each) => each.metadata) ?? [],
    ...(either((each) => each.metadata)?.length === 0 && { hasNoMetadata: true as const }),
    caches: either((each) => each.caches) ?? [],
    // A profile that a group shares lists the whole group.
    isolatedFrom: [
      ...new Set(own.isolatedFrom ?? profile?.isolatedFrom?.filter((name) => name !== own.name)),
    ],
    peers: [],
  };
}
