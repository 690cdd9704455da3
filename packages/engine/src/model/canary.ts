// What the judges know of canaries, wherever those stand.

import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import type { Canary, ExistingFile, Facts, Step } from "@fencewalk/scout";
import type { Mount } from "./mount-table.ts";

/** A dot file, so that programs which run or include a whole folder pass over it. */
export const CANARY_NAME = /^\.fencewalk-[0-9a-f]{24}$/;
export const CANARY_HEADER = "# Fencewalk canary, safe to delete:";

export function newCanaryName(): string {
  return `.fencewalk-${randomBytes(12).toString("hex")}`;
}

export function canaryText(token: string): string {
  return `${CANARY_HEADER} ${token}\n`;
}

/** Of the scan of one protected path. The scout is told of at most `told` entries of each kind. */
export const LIMITS = { entries: 200_000, depth: 64, links: 64, mounts: 128, told: 512 };

/** How a scout can recognise a protected path, without being told any name in it. */
export interface PathScan {
  /** The protected path itself, if it is a file. */
  file?: ExistingFile;
  /** The protected folder, and the folders that its links lead to. */
  folders: string[];
  linkTargets: ExistingFile[];
  /** Only for a write: public targets of links, and the folders in which a missing one could be made. */
  writeTargets: ExistingFile[];
  /** The identities of what it holds, which may be more open than its canary. */
  contents: string[];
  /** Those of the system's public files and folders that its links lead to. */
  linked: string[];
  /** Those of its files that have a hard link somewhere else. */
  hardLinked: string[];
  steps: Step[];
  /** Why the scan was cut short, and where. */
  gap?: { kind: "entries" | "depth" | "links" | "mounts" | "hard links" | "unlisted"; at: string };
  /** The scout is not told of every entry, and the rest have other permissions than those. */
  hasUntoldAccess?: boolean;
}

export function emptyScan(): PathScan {
  const identities = { contents: [], linked: [], hardLinked: [] };
  return { folders: [], linkTargets: [], writeTargets: [], ...identities, steps: [] };
}

/** The machine that `files.via` reaches. */
export interface HostInfo {
  /** `~` itself, for a user who has no home. */
  home: string;
  isContainer: boolean;
  facts: Facts;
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

export interface PlacedSite {
  kind: "folder" | "file" | "missing";
  scan: PathScan;
  /** A file that exists is tried even without one. */
  canary?: Canary;
  /** Never sent into the sandbox: only reading the canary can reveal it. */
  secret: string;
  /** Where the canary is on the host, if reading it stands for reading the path. */
  canaryPath: string | undefined;
}

/** All that must be the host's own for a target's canaries to count. A file's canary is beside it. */
export function pathsOf({ path, linkIn }: CanaryTarget, { files }: CanaryReport): string[] {
  const { canary, scan } = files[path ?? ""]?.site ?? {};
  const folder = scan?.file ? posix.dirname(scan.file.path) : canary?.folder;
  return [path, folder, linkIn].flatMap((each) => each ?? []);
}

export interface InspectedSite {
  site?: PlacedSite;
  /** A write by the sandbox, as seen from outside. */
  written?: "created" | "changed";
  /** Why the canary shows nothing, if it does not. */
  fault?: string;
}

/** A canary beside the links. Whoever reads it has found the workspace. */
interface Landmark {
  name: string;
  token: string;
}

/** Where the canaries are. Each is missing if it could not be planted. */
export interface Planted {
  siteOf(path: string): Omit<PlacedSite, "secret"> | undefined;
  linkTo(path: string): string | undefined;
  readonly landmark: Landmark;
  /** Those of the host that has the canaries. Empty if no path is protected. */
  hostMounts: readonly Mount[];
  /** The full path of the folder with the links, where the config may give it with `~`. */
  workspace?: string;
  sockets: ReadonlyMap<SocketKind, { variables?: { port: string; socket: string } }>;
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
