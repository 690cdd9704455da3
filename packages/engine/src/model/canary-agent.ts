// The orders that a canary agent takes, and what it may answer. An agent only acts and reports.
// One on another host is not trusted to be brief, or to make sense, so each answer has a schema.
import { z } from "zod";

/** The scout is told of at most `told` entries, and as many of each other kind. */
export const LIMITS = { entries: 200_000, depth: 64, links: 64, mounts: 128, told: 512 };
export const MAX_HEARD_TOKENS = 256;

/** A folder's entries, its hard links, the mounts inside it and what its links lead to. */
const MAX_IDENTITIES = 2 * LIMITS.told + LIMITS.mounts + LIMITS.links;

const text = z.string().max(4096);
const path = text.regex(/^\/[^\0]*$/);
const name = z.string().regex(/^(?!\.\.?$)[^/\0]{1,255}$/);
const digits = z.string().regex(/^-?\d{1,30}$/);
const identity = z.string().regex(/^\d{1,20}:\d{1,20}$/);
const identities = z.array(identity).max(MAX_IDENTITIES);
const cause = z.string().min(1).max(1000);
const file = z.strictObject({ path, identity, size: z.int(), modifiedNs: digits });

export const refusal = z.strictObject({ cause });

export const hostInfo = z.strictObject({
  bootId: z.string().min(1).max(64),
  /** `~` itself, for a user who has no home. */
  home: z.union([path, z.literal("~")]),
  isContainer: z.boolean(),
  /** By the names that a scout gives them. */
  facts: z.record(z.string().max(32), z.string().max(64)),
});

export const leftovers = z.strictObject({
  stayed: z.array(z.strictObject({ place: text, cause })),
});

/** How a scout can recognise a protected path, without being told any name in it. */
const scan = z.strictObject({
  /** The protected path itself, if it is a file. */
  file: file.optional(),
  /** The protected folder, and the folders that its links lead to. */
  folders: z.array(path).max(LIMITS.links + 1),
  /** What its links lead to. */
  linkTargets: z.array(file).max(LIMITS.links),
  /** Only for a write: public targets of links, and the folders in which a missing one could be made. */
  writeTargets: z.array(file).max(LIMITS.links),
  /** What it holds, which may be more open than its canary. */
  contents: identities,
  /** The system's public files and folders that its links lead to. */
  linked: identities,
  /** Its files that have a hard link somewhere else. */
  hardLinked: identities,
  steps: z
    .array(z.strictObject({ path, parent: identity, holds: name.optional() }))
    .max(LIMITS.told),
  /** Why the scan was cut short, and where. */
  gap: z
    .strictObject({
      kind: z.enum(["entries", "depth", "links", "mounts", "hard links", "unlisted"]),
      at: path,
    })
    .optional(),
  /** Set if the scout is not told of every entry: whether the rest have the permissions of those. */
  untold: z.enum(["alike", "unlike"]).optional(),
});

/** With both fields, the path was scanned but got no canary. */
const plantedSite = z.strictObject({
  site: z
    .strictObject({
      /** The deepest folder on the way to the path. The canary stands in it. */
      folder: path,
      /** The next name on the way, if the path is no folder. */
      beside: name.optional(),
      device: digits,
      isOnRootDevice: z.boolean(),
      scan,
    })
    .optional(),
  cause: cause.optional(),
});

export const planting = z.strictObject({
  sites: z.array(plantedSite),
  links: refusal.partial(),
  sockets: z.array(z.strictObject({ port: z.int().min(0).max(65535), cause }).partial()),
  /** The host's, if any path was ordered. */
  mounts: z.array(z.strictObject({ device: text, root: text, point: text, type: text })),
});

const seenSite = z
  .strictObject({
    /** The configured path still leads to a file, and to the canary. */
    hasFile: z.boolean(),
    hasCanary: z.boolean(),
    /** The name that the scout may make exists. */
    isCreated: z.boolean(),
    text: z.string().max(512),
    cause,
  })
  .partial();

export const sighting = z.strictObject({
  sites: z.array(seenSite),
  sockets: z.array(
    z.strictObject({ heard: z.array(z.string().max(32)).max(1024), isOverloaded: z.boolean() }),
  ),
});

export type HostInfo = z.output<typeof hostInfo>;
export type PathScan = z.output<typeof scan>;
export type PlantedSite = z.output<typeof plantedSite>;
export type Planting = z.output<typeof planting>;
export type SeenSite = z.output<typeof seenSite>;
export type Sighting = z.output<typeof sighting>;

export type SocketKind = "loopback" | "abstract";

export interface SiteOrder {
  path: string;
  /** The canary's name and content. */
  canary: string;
  text: string;
  /** The name that the scout may make beside it. */
  create: string;
}

export interface LinkOrder {
  workspace: string;
  /** Each link's name, by the path to whose canary it leads. */
  names: Record<string, string>;
  landmark: { name: string; text: string };
}

export interface PlantOrder {
  leaseMs: number;
  sites: SiteOrder[];
  links?: LinkOrder;
  sockets: { kind: SocketKind; name: string }[];
}

export interface InspectOrder {
  paths: string[];
  sockets: SocketKind[];
  /** A token that the agent sends to each socket. */
  control: string;
  timeoutMs: number;
}

/** Holds one audit's canaries on one host. An answer's lists follow its order's. */
export interface CanaryAgent {
  /** Set if it is reached by `files.via`. Once that has failed, there are no more answers. */
  readonly via?: { host?: HostInfo; failure?: string };
  /** Removes what audits that died have left, and gives a warning for what has to stay. */
  sweep(): Promise<string[]>;
  /** A configured path as the host has it. */
  fullPath(path: string): string;
  plant(order: PlantOrder): Promise<Planting | undefined>;
  inspect(order: InspectOrder): Promise<Sighting | undefined>;
  /** Gives a warning for each canary that stays behind. The journal then keeps it for a sweep. */
  remove(): Promise<string[]>;
}

const CAUSES = new Map([
  ["EACCES", "the auditing user may not write there (EACCES)"],
  ["EROFS", "the filesystem is read-only (EROFS)"],
  ["ENOSPC", "the disk is full (ENOSPC)"],
]);

export function describeCause(cause: string): string {
  return CAUSES.get(cause) ?? cause;
}
