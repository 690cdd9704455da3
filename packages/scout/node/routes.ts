// Finds the places in the sandbox from which a path on the host might be reached.
import { fstatSync } from "node:fs";
import {
  distinct,
  identity,
  linkStatusOf,
  linkTarget,
  mustStat,
  namesIn,
  pathsIn,
  statusOf,
} from "./disk.ts";
import { deviceNumber, readMounts } from "./mounts.ts";
import { orElse } from "./outcomes.ts";

const KERNEL_FILESYSTEMS = "proc sysfs cgroup cgroup2 devpts mqueue autofs nsfs".split(" ");
/** What is written to these stays there, unless the protected path itself is on that device. */
const THROWAWAY_FILESYSTEMS = ["overlay", "fuse.fuse-overlayfs", "tmpfs", "ramfs"];
/** These show the host's files under other devices and inodes. */
const SHARED_FILESYSTEMS = /^(9p|virtiofs|fuse|nfs|cifs|smb3|fakeowner|vboxsf)/;
export const UNWALKED = ["/usr", "/lib", "/lib64", "/sys", "/proc"];
const MAX_CLIMB = 32;
const MAX_DESCRIPTOR = 255;
const MAX_WALKED_FOLDERS = 5000;

/** Without /proc there is no list of mounts, so whatever is near the root may be one. */
function walkedPlaces(level = [""], depth = 4): string[] {
  const entries = level.flatMap(pathsIn);
  if (depth === 1) return entries;
  const folders = entries.filter((at) => !UNWALKED.includes(at) && linkStatusOf(at)?.isDirectory());
  return entries.concat(walkedPlaces(folders.slice(0, MAX_WALKED_FOLDERS), depth - 1));
}

/** From a folder that was opened outside, `..` climbs the host's tree and not the sandbox's. */
function withParents(start: string): string[] {
  const places: string[] = [];
  let previous = "";
  for (let place = start; places.length < MAX_CLIMB; place += "/..") {
    const status = statusOf(place);
    if (!status || identity(status) === previous) break;
    places.push(place);
    previous = identity(status);
  }
  return places;
}

function processPlaces(): string[] {
  const others = namesIn("/proc").filter((name) => /^\d+$/.test(name));
  const links = new Map<string, string>();
  for (const id of ["self", ...others.sort((one, other) => Number(one) - Number(other))]) {
    const namespace = linkTarget(`/proc/${id}/ns/mnt`);
    for (const link of [`/proc/${id}/root`, `/proc/${id}/cwd`]) {
      const status = statusOf(link);
      const key = status && `${namespace} ${identity(status)}`;
      if (key && !links.has(key)) links.set(key, link);
    }
  }
  return [...links.values(), ...pathsIn("/proc/self/fd")].flatMap(withParents);
}

/** Node can start a path from an inherited descriptor only by way of /proc. */
export function holdsUnlistedFolder(): boolean {
  if (statusOf("/proc/self/fd")) return false;
  const numbers = Array.from({ length: MAX_DESCRIPTOR - 2 }, (_, index) => index + 3);
  return numbers.some((number) => orElse(false, () => fstatSync(number).isDirectory()));
}

export function withoutLastSlash(path: string): string {
  return path.replace(/\/+$/, "");
}

function tailsOf(path: string): string[] {
  const names = path.split("/").filter(Boolean);
  return [...names.map((_, cut) => `/${names.slice(cut).join("/")}`), ""];
}

export class Routes {
  readonly mounts = readMounts();
  private readonly topmost = [...new Map(this.mounts.map((each) => [each.point, each])).values()];
  /** The root (as ""), the workspace and the mount points. */
  readonly places: string[];
  /** Those, and what processes and descriptors lead to. */
  readonly starts: string[];

  constructor(readonly workspace: string | undefined) {
    const points = this.mounts
      .filter(({ type }) => !KERNEL_FILESYSTEMS.includes(type))
      .map(({ point }) => point);
    const mounted = points.length > 0 ? points : walkedPlaces();
    this.places = distinct(["", workspace ?? "", ...mounted].map(withoutLastSlash));
    this.starts = distinct([...this.places, ...processPlaces(), ...withParents(".")]);
  }

  /** Any part of the host's tree may be mounted anywhere: every tail, under every start. */
  to(...paths: string[]): string[] {
    const tails = distinct(paths.flatMap(tailsOf));
    return distinct(this.starts.flatMap((start) => tails.map((tail) => start + tail)));
  }

  /** Where a part of the host's folder is mounted alone, however deep that part lies. */
  mountsFrom(subtree: { device: string; root: string }): string[] {
    const device = deviceNumber(subtree.device);
    return this.topmost
      .filter((each) => each.device === device && each.root.startsWith(`${subtree.root}/`))
      .map(({ point }) => point);
  }

  /** Where a part of the host's folder is a layer. Those of the root are only an image. */
  overlaysOn(folder: string, writing: boolean): string[] {
    const isPart = (layer: string): boolean => layer.startsWith(`${folder}/`);
    return this.topmost
      .filter(({ root, point }) => root === "/" && point !== "/")
      .filter(({ upper, lower }) => upper.some(isPart) || (!writing && lower.some(isPart)))
      .map(({ point }) => point);
  }

  /** Whether a file server gives it to the sandbox. The root is only an image. */
  isShared(folder: string): boolean {
    const { dev } = mustStat(`${folder}/`);
    return this.mounts.some(
      ({ device, type, point }) =>
        device === dev && SHARED_FILESYSTEMS.test(type) && `${folder}/`.startsWith(`${point}/`),
    );
  }

  isThrowaway(folder: string, hostFolder: string, hostDevice?: bigint): boolean {
    const { dev } = mustStat(`${folder}/`);
    return this.mounts.some(
      ({ device, type, upper }) =>
        device === dev &&
        device !== hostDevice &&
        THROWAWAY_FILESYSTEMS.includes(type) &&
        !upper.some((layer) => `${hostFolder}/`.startsWith(`${layer}/`)),
    );
  }
}
