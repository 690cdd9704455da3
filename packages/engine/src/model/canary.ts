// What the judges know of canaries, wherever those stand.
import { randomBytes } from "node:crypto";
import type { Canary } from "@fencewalk/scout";
import type { HostInfo, PathScan, SocketKind } from "./canary-agent.ts";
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
