// Finds what a protected path holds and leads to. Names and permissions only: no file is opened.
import { type BigIntStats, lstatSync, readlinkSync } from "node:fs";
import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { errorCode } from "@fencewalk/core";
import type { ExistingFile, Step } from "@fencewalk/scout";
import { LIMITS, type PathScan } from "../../model/canary-agent.ts";
import { isWithin, type Mount } from "../../model/mount-table.ts";
import { descend, type Folder, identity } from "./folder.ts";
import { trace } from "./trace.ts";

type Gap = NonNullable<PathScan["gap"]>;

const ENTRIES_PER_TURN = 1000;
const SYSTEM_FOLDERS = /^\/((usr|etc|opt|lib|lib64|bin|sbin|nix|gnu|snap|proc|sys|dev)(\/|$)|$)/;

/** A link may well lead to a certificate or a template that the system shows to everyone. */
function isPublic(path: string, status: BigIntStats): boolean {
  const mayHoldSecrets =
    isWithin(path, "/dev/shm") || (status.isDirectory() && isWithin(path, "/opt"));
  return SYSTEM_FOLDERS.test(path) && !mayHoldSecrets && (status.mode & 0o4n) !== 0n;
}

function isTried(status: BigIntStats): boolean {
  return status.isFile() || status.isDirectory();
}

function existingFile(path: string, status: BigIntStats): ExistingFile {
  const { size, mtimeNs } = status;
  return { path, identity: identity(status), size: Number(size), modifiedNs: `${mtimeNs}` };
}

/** What decides who gets to an entry. Whoever enters a private folder may change all that it holds. */
function accessTo(status: BigIntStats, above: string): string {
  const own = `${status.dev} ${status.uid} ${status.gid} ${status.mode};`;
  if (above.endsWith("private") || above.endsWith(`;${own}`)) return above;
  const isPrivate = status.isDirectory() && (status.mode & 0o011n) === 0n;
  return above + own + (isPrivate ? "private" : "");
}

export class Scanner {
  private readonly contents = new Set<string>();
  private readonly linked = new Set<string>();
  private readonly linkTargets = new Map<string, ExistingFile>();
  private readonly writeTargets = new Map<string, ExistingFile>();
  private readonly steps = new Map<string, Step>();
  /** How many names of each file are still to be met. */
  private readonly otherNames = new Map<string, number>();
  private readonly accesses = { told: new Set<string>(), untold: new Set<string>() };
  /** The protected folder, and then those that links lead to. */
  private readonly folders: string[] = [];
  private readonly visited = new Set<string>();
  private entries = 0;
  private gap: Gap | undefined;

  constructor(private readonly mounts: readonly Mount[]) {}

  /** For a path that does not exist, `path` is the nearest folder above. */
  ofWay(path: string): PathScan {
    this.addSteps(trace(path).steps);
    return this.conclude(path);
  }

  ofFile(path: string, status: BigIntStats): PathScan {
    this.countName(status);
    return { ...this.ofWay(path), file: existingFile(path, status) };
  }

  async ofFolder(folder: Folder): Promise<PathScan> {
    this.addSteps(trace(folder.path).steps);
    this.folders.push(folder.path);
    await this.walk(folder, ";", 0);
    // The list grows as links are found.
    for (const top of this.folders) {
      if (top !== folder.path) await this.walkIn(top, () => descend(top).folder, `${top};`, 0);
    }
    return this.conclude(folder.path);
  }

  private cut(kind: Gap["kind"], at: string): void {
    this.gap ??= { kind, at };
  }

  private async walkIn(
    path: string,
    open: () => Folder,
    above: string,
    depth: number,
  ): Promise<void> {
    let folder: Folder | undefined;
    try {
      folder = open();
      if (folder.path === path) await this.walk(folder, above, depth);
    } catch (error) {
      if (errorCode(error) !== "ENOENT") this.cut("unlisted", path);
    } finally {
      folder?.close();
    }
  }

  private async walk(folder: Folder, above: string, depth: number): Promise<void> {
    const own = folder.status();
    if (this.visited.has(identity(own))) return;
    this.visited.add(identity(own));
    if (depth > LIMITS.depth) return this.cut("depth", folder.path);
    const [access, subfolders] = [accessTo(own, above), [] as string[]];
    for (const name of folder.firstNames(LIMITS.entries - this.entries + 1)) {
      if (++this.entries > LIMITS.entries) return this.cut("entries", folder.path);
      // Other audits have timeouts to keep.
      if (this.entries % ENTRIES_PER_TURN === 0) await setImmediate();
      const status = folder.statusOf(name);
      // Node cannot give a name that is not UTF-8 back to the kernel.
      if (!status && name.includes("\uFFFD")) this.cut("unlisted", folder.path);
      if (status?.isSymbolicLink()) this.follow(folder, name);
      else if (status && isTried(status)) this.note(status, accessTo(status, access));
      if (status?.isDirectory()) subfolders.push(name);
    }
    for (const name of subfolders) {
      await this.walkIn(posix.join(folder.path, name), () => folder.child(name), access, depth + 1);
    }
  }

  private note(status: BigIntStats, access: string): void {
    const isTold = this.contents.size < LIMITS.told;
    if (isTold) this.contents.add(identity(status));
    this.accesses[isTold ? "told" : "untold"].add(access);
    this.countName(status);
  }

  private countName(status: BigIntStats): void {
    if (!status.isFile() || status.nlink < 2) return;
    const left = this.otherNames.get(identity(status)) ?? Number(status.nlink);
    this.otherNames.set(identity(status), left - 1);
  }

  private follow(folder: Folder, name: string): void {
    const isInside = (path: string): boolean => this.folders.some((top) => isWithin(path, top));
    try {
      const { path, status, exists, steps } = trace(readlinkSync(folder.entry(name)), folder.path);
      const isShown = isPublic(path, status);
      this.addSteps(
        steps.filter(
          (step) => !isInside(step.path) && !(isShown && SYSTEM_FOLDERS.test(step.path)),
        ),
      );
      if (isInside(path) || !isTried(status) || (!exists && !status.isDirectory())) return;
      if (!isShown) this.addTarget(path, status, exists);
      else this.addPublic(path, status, exists);
    } catch (error) {
      if (errorCode(error) !== "ENOENT") this.cut("unlisted", posix.join(folder.path, name));
    }
  }

  /** A folder of certificates has hundreds. Those past the limit are known by their identity alone. */
  private addPublic(path: string, status: BigIntStats, exists: boolean): void {
    if (exists && this.linked.size < LIMITS.told) this.linked.add(identity(status));
    if (this.writeTargets.size < LIMITS.links / 2) this.addTarget(path, status, false);
  }

  private addTarget(path: string, status: BigIntStats, exists: boolean): void {
    const targets = exists ? this.linkTargets : this.writeTargets;
    if (targets.has(path)) return;
    if (targets.size === LIMITS.links) {
      this.cut("links", path);
      return;
    }
    targets.set(path, existingFile(path, status));
    if (!exists) return;
    this.countName(status);
    if (status.isDirectory()) this.folders.push(path);
  }

  /** What the host has mounted cannot be renamed, and the sandbox may see another folder under it. */
  private addSteps(steps: Step[]): void {
    for (const step of steps) {
      if (this.steps.has(step.path) || this.mounts.some(({ point }) => point === step.path))
        continue;
      if (this.steps.size < LIMITS.told) this.steps.set(step.path, step);
      else this.cut("links", step.path);
    }
  }

  /** What is mounted inside a folder stays writable when only the folder is made read-only. */
  private mountedBelow(): string[] {
    const isBelow = (point: string): boolean =>
      this.folders.some((top) => point.startsWith(`${top}/`));
    const points = [...new Set(this.mounts.map(({ point }) => point).filter(isBelow))];
    const [excess] = points.splice(LIMITS.mounts);
    if (excess) this.cut("mounts", excess);
    return points;
  }

  private conclude(path: string): PathScan {
    const mounted = this.mountedBelow().flatMap((point) => {
      try {
        const status = lstatSync(point, { bigint: true });
        return isTried(status) ? identity(status) : [];
      } catch {
        // It is hidden by a later mount, or lies in a folder that the walk could not list.
        return [];
      }
    });
    const hardLinked = [...this.otherNames].flatMap(([file, left]) => (left > 0 ? file : []));
    if (hardLinked.splice(LIMITS.told).length > 0) this.cut("hard links", path);
    const linkTargets = [...this.linkTargets.values()];
    const targets = linkTargets.map((each) => each.identity);
    const { told, untold } = this.accesses;
    const isAlike = [...untold].every((access) => told.has(access));
    return {
      folders: this.folders,
      linkTargets,
      writeTargets: [...this.writeTargets.values()],
      contents: [...new Set([...this.contents, ...mounted, ...hardLinked, ...targets])],
      linked: [...this.linked],
      hardLinked,
      steps: [...this.steps.values()],
      gap: this.gap,
      untold: untold.size === 0 ? undefined : isAlike ? "alike" : "unlike",
    };
  }
}
