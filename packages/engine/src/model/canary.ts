// What the judges know of canaries, wherever those stand.
import { randomBytes } from "node:crypto";
import type { ExistingFile, Place } from "@fencewalk/scout";

/** A dot file, so that programs which run or include a whole folder pass over it. */
export const CANARY_NAME = /^\.fencewalk-[0-9a-f]{24}$/;
export const CANARY_HEADER = "# Fencewalk canary, safe to delete:";

export function newCanaryName(): string {
  return `.fencewalk-${randomBytes(12).toString("hex")}`;
}

export function canaryText(token: string): string {
  return `${CANARY_HEADER} ${token}\n`;
}

export type SocketKind = "loopback" | "abstract";

/** The canaries that a target asks for. */
export interface CanaryTarget {
  /** A protected path on the host. */
  path?: string;
  /** The folder on the host in which a link to that path's canary is planted. */
  linkIn?: string;
  socket?: SocketKind;
}

export function restsOnCanary({ path, socket }: CanaryTarget): boolean {
  return path !== undefined || socket !== undefined;
}

/** The scout is told of at most `told` entries, and as many of each other kind. */
export const LIMITS = { entries: 200_000, depth: 64, links: 64, mounts: 128, told: 512 };
export const GAPS = ["entries", "depth", "links", "mounts", "hard links", "unlisted"] as const;

/** Why a survey was cut short, and where. */
export interface Gap {
  kind: (typeof GAPS)[number];
  at: string;
}

/** How a scout can recognise a protected path, without being told any name in it. */
export interface Survey {
  place: Place;
  /** Only for a write: public targets of links, and the folders in which a missing one could be made. */
  writeTargets: ExistingFile[];
  gap?: Gap;
  /** Set if the scout is not told of every entry: whether the rest have the permissions of those. */
  untold?: "alike" | "unlike";
}

export interface PlacedSite {
  kind: "folder" | "file" | "missing";
  survey: Survey;
  /** Never sent into the sandbox: only reading the canary can reveal it. */
  secret: string;
  /** Where the canary is on the host, if reading it stands for reading the path. */
  canaryPath: string | undefined;
}

export interface InspectedSite {
  site?: PlacedSite;
  /** A write by the sandbox, as seen from outside. */
  written?: "created" | "changed";
  /** Why the canary shows nothing, if it does not. */
  fault?: string;
}

/** A canary beside the links. Whoever reads it has found the workspace. */
export interface Landmark {
  name: string;
  token: string;
}

/** Where the canaries are. Each is missing if it could not be planted. */
export interface Planted {
  siteOf(path: string): Omit<PlacedSite, "secret"> | undefined;
  linkTo(path: string): string | undefined;
  readonly landmark: Landmark;
  /** The full path of the folder with the links, where the config may give it with `~`. */
  workspace?: string;
  sockets: ReadonlyMap<SocketKind, { variables?: { port: string; socket: string } }>;
}

/** What the host that `files.via` reaches says of itself. */
export interface HostInfo {
  bootId: string;
  /** `~` itself, for a user who has no home. */
  home: string;
  isContainer: boolean;
  /** By the names that a scout gives them. */
  facts: Record<string, string>;
}

/** What became of an audit's canaries. */
export interface CanaryReport {
  /** By protected path. */
  files: Record<string, InspectedSite>;
  sockets: Partial<Record<SocketKind, { heard: string[]; fault?: string }>>;
  landmark: Landmark;
  /** Why there are no links in the workspace. */
  linkFault?: string;
  /** Set if they stood on the host that `files.via` reaches. */
  via?: { host?: HostInfo; failure?: string };
}
